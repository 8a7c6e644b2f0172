"""Testing a student's program: inputs for it, and running it."""
