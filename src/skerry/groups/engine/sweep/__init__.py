"""The `sweep` engine, which never visits a group. It suits any size on a narrow grid or graph."""
