"""Lines, polygons and graphs as files."""
