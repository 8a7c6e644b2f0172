"""Connected-component labelling of a map, a strip of rows at a time."""
