"""Bridges at any angle."""
