"""Sokoban's tables of levels: what they hold, and reading and generating them."""
