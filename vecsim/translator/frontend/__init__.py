"""Interprets Python's syntax, on the values at hand."""
