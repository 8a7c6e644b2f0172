"""Joining a map's islands with bridges."""
