"""The job of `connect`: three routes that find candidate bridges, and the carved map."""
