"""Bridging the loose pieces of a stencil."""
