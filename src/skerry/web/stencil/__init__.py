"""Making a stencil, and moving its bridges."""
