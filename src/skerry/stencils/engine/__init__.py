"""Stencils: bridges that hold a sheet's loose pieces, and the outlines to cut."""
