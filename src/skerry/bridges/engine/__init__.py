"""Three routes that find candidate bridges, and the carved map."""
