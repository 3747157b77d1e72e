"""Finds the user's Python, parses it, and tells when it has changed."""
