"""What a map is: its grid, its values, its land, its lengths and its costs."""
