"""Reading the artwork of a stencil, and writing its outlines."""
