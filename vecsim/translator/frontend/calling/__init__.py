"""Calls: of the user's functions, of their specialisations, and of the library."""
