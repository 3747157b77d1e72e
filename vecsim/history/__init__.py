"""The ring of rows about finished games, and its totals."""
