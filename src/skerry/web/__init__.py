"""The page in the browser: a second front end on the library."""
