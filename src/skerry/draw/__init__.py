"""Pictures, for the terminal and for Matplotlib. They take plain data."""
