"""Bridges along one row or one column."""
