"""Polygons as polygons: their measures, their contacts, and how they lie on a grid."""
