"""From a caller's sources and options to a checked problem."""
