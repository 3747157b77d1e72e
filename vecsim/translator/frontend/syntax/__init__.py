"""Walks the syntax tree, and hands each operation on values to the other rooms."""
