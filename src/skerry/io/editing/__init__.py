"""Changing some cells of a map's own file, and nothing else in it."""
