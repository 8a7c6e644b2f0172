"""Skerry beside its strongest peers. Run `make bench`, or `make bench ONLY=earth`."""
