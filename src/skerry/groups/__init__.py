"""Connected groups of cells that meet a rule."""
