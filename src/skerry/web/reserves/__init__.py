"""The Reserves view."""
