"""Reserves and their alternatives as files."""
