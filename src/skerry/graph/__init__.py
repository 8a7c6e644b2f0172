"""Graph algorithms and the link set, which the jobs share."""
