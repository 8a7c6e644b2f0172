"""Readers and writers, one module a format. They take and give plain data."""
