"""Names for the columns and rows of a board, and for the actions that stand for them.

A game chooses its kind with `HINT(coordinates, "cells")`:

    cells     `a1` is at the top left. One further action is `pass`.
    points    The same as in Go: there is no column i, and row 1 is at the bottom.
    columns   `a` is on the left. Several actions for each column are `a0`, `b0` ... `a1`.
    squares   Row 1 is at the bottom. The game writes its moves in UCI, and has the field `fen`.
"""

import itertools
import math
import string
from typing import NamedTuple

from vecsim import checks
from vecsim.compiler.header import Header

KINDS = ("cells", "points", "columns", "squares")


class Axes(NamedTuple):
    columns: list[str]  # from the left
    rows: list[str]  # from the top


def kind_of(game: Header) -> str | None:
    declared = game.hints.get("coordinates")
    return checks.one_of(f"the coordinates of {game.name}", declared[0], KINDS) if declared else None


def axes(kind: str, shape: tuple[int, ...]) -> Axes:
    """As in a spreadsheet, `aa` follows `z`."""
    height, width = math.prod(shape[:-1]), math.prod(shape[-1:])
    letters = string.ascii_lowercase.replace("i", "") if kind == "points" else string.ascii_lowercase
    words = ("".join(word) for size in itertools.count(1) for word in itertools.product(letters, repeat=size))
    rows = {"cells": range(1, height + 1), "columns": range(0)}.get(kind, range(height, 0, -1))
    return Axes(list(itertools.islice(words, width)), list(map(str, rows)))


def names(kind: str, shape: tuple[int, ...], actions: int) -> list[str]:
    """There are none if the actions do not fit the board."""
    columns, rows = axes(kind, shape)
    if kind == "columns":
        ways = actions // len(columns)
        found = columns if ways == 1 else [f"{column}{way}" for way in range(ways) for column in columns]
    else:
        found = [*(column + row for row in rows for column in columns), "pass"]
        found = found[:-1] if len(found) > actions else found
    return found if len(found) == actions else []
