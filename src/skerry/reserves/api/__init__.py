"""The public names of reserves."""
