"""Boards as text and as pictures, in the looks that a game's header declares."""
