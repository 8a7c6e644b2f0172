"""The public classes and functions, in one module for each job."""
