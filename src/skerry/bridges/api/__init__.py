"""The public functions and results."""
