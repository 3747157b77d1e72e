"""Functions that are simplest to write in plain Python, which is translated like the user's own.

Importing this registers them.
"""

from vecsim.compiler.python.prelude import numeric, random, sequences

__all__ = ["numeric", "random", "sequences"]
