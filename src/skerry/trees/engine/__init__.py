"""The fewest cells that join a map's islands."""
