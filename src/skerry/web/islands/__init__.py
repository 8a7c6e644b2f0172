"""Painting islands, and seeing them joined."""
