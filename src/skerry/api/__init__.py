"""The public classes and functions: they check arguments and call the layers below."""
