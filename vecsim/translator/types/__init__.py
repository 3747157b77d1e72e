"""The types of the numbers that are known only at run time."""
