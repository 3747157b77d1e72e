"""Functions that are simplest to write in plain Python, which is translated like the user's own.

Importing this registers them.
"""

from vecsim.translator.library.prelude import containers, grids, maths, numeric, random, searching, sequences

__all__ = ["containers", "grids", "maths", "numeric", "random", "searching", "sequences"]
