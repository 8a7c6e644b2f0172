"""From results to files and text."""
