"""Counting and choosing groups and districts."""
