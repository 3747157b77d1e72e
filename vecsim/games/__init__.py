"""The built-in games, one file each: a header or a Python class."""
