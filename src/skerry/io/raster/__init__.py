"""Maps as rasters, images and NumPy files."""
