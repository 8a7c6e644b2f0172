"""Bridges that follow the cheapest path over a cost surface."""
