"""Habitat patches, their links, and how much each matters."""
