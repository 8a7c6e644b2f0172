"""Steiner trees: the cheapest cells or edges that join all islands or terminals."""
