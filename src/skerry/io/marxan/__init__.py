"""Marxan's `input.dat` and its tables, read as Marxan 4 reads them."""
