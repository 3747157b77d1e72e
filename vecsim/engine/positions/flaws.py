"""Refuses the impossible positions of the built-in games in Python.

Such a game may have a static method `flaws`, which takes the fields of many positions and is not compiled.
A user's class is never asked, even one that extends a built-in game, since its rules may allow more.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import games
from vecsim.engine.positions.fields import impossible
from vecsim.game import Flaws, Game


def check(game: Game, read: Callable[[], Mapping[str, NDArray[Any]]], rows: NDArray[np.int64]) -> None:
    """Raises for the first of the rows that has a flaw, and names the first flaw that it has."""
    if not (len(rows) and type(game).__module__.startswith(f"{games.__name__}.")):
        return
    fields = read()
    flaws: Flaws = {
        f"`{name}` must be finite": ~np.isfinite(values)
        for name, values in fields.items()
        if values.dtype.kind == "f"
    }
    if own := getattr(game, "flaws", None):
        flaws |= own(**fields)
    first = {reason: int(found.argmax()) // found[0].size for reason, found in flaws.items() if found.any()}
    if first:
        reason = min(first, key=first.__getitem__)
        raise impossible(rows, first[reason], reason)
