"""The public names of stencils."""
