"""Functions that are simplest to write in plain Python, which is translated like the user's own.

Importing this registers them. An error that Python would not raise starts with "compiled rules".
"""

from vecsim.translator.library.prelude import (
    arena,
    containers,
    environments,
    generators,
    grids,
    iterators,
    labels,
    maths,
    numeric,
    ordering,
    random,
    searching,
    sequences,
    totals,
)

__all__ = [
    "arena",
    "containers",
    "environments",
    "generators",
    "grids",
    "iterators",
    "labels",
    "maths",
    "numeric",
    "ordering",
    "random",
    "searching",
    "sequences",
    "totals",
]
