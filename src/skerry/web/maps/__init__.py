"""Joining or ranking the land of a user's own file."""
