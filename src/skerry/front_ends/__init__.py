"""The little that the command line and the page need beside the public names."""
