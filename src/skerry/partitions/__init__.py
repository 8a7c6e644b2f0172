"""Dividing a whole map into connected parts."""
