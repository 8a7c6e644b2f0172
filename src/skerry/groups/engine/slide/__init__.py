"""The `slide` engine, which tries each shape everywhere at once. It suits huge grids."""
