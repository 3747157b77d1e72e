"""The generators of NumPy and of Python, draw for draw, and the streams that stand in for the global ones."""

from vecsim.translator.library.prelude.generators import legacy, modern, python, shared

__all__ = ["legacy", "modern", "python", "shared"]
