"""Connectivity indices, and how much each patch and link adds to them."""
