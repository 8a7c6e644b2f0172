"""From a result to its files, pictures and text."""
