"""A table of levels is a uint8 array (count, height, width). A cell is the sum of what is in it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecsim.game import Flaws

FLOOR, GOAL, BOX, PLAYER, WALL = 0, 1, 2, 4, 8
SYMBOLS = {" ": FLOOR, ".": GOAL, "$": BOX, "*": BOX | GOAL, "@": PLAYER, "+": PLAYER | GOAL, "#": WALL}
CELLS = sorted(SYMBOLS.values())
MOST_CELLS = 16_372  # with three ints, a level then fills the 16 KB that a game's state may have

Table = NDArray[np.uint8]


def of(levels: ArrayLike) -> Table:
    """Returns a checked copy of a user's array."""
    array = np.asarray(levels)
    if array.dtype.kind not in "iu":
        raise TypeError(f"levels must be None, a path or an array of integers, not of {array.dtype}")
    if array.ndim != 3 or array.size == 0:
        raise ValueError(f"levels must have shape (count, height, width), with no 0, not {array.shape}")
    if (is_unknown := ~np.isin(array, CELLS)).any():
        index = np.argwhere(is_unknown)[0].tolist()
        raise ValueError(f"levels{index} must be one of {CELLS}, not {array[tuple(index)]}")
    return sealed(array.astype(np.uint8), lambda index: f"levels[{index}]")


def sealed(levels: Table, source: Callable[[int], str]) -> Table:
    """Turns all that lies outside the walls into wall. An unplayable level is refused by its `source`."""
    found = flaws(levels) | {"has no box to push onto a goal": count(levels == BOX) == 0}
    if (is_bad := np.any(list(found.values()), axis=0)).any():
        bad = int(is_bad.argmax())
        raise ValueError(f"{source(bad)}: the level {next(flaw for flaw in found if found[flaw][bad])}")
    return np.where(_outside(levels != WALL), np.uint8(WALL), levels)


def flaws(levels: Table) -> Flaws:
    """A flaw's numbers are those of the first level that has it."""
    outside = levels * _outside(levels != WALL)
    players, boxes, goals = (count(levels & thing) for thing in (PLAYER, BOX, GOAL))
    uneven = np.argmax(boxes != goals)
    return {
        "is not walled in": count(outside & PLAYER) > 0,
        f"has {players[np.argmax(players != 1)]} players, and needs one": players != 1,
        "has a box or a goal outside its walls": count((outside == BOX) | (outside == GOAL)) > 0,
        f"needs as many boxes as goals, and has {boxes[uneven]} and {goals[uneven]}": boxes != goals,
    }


def count(cells: NDArray[Any]) -> NDArray[np.intp]:
    counts: NDArray[np.intp] = np.count_nonzero(cells, axis=(1, 2))
    return counts


def _outside(is_open: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Finds the open cells from which the edge can be reached."""
    outside = is_open.copy()
    outside[:, 1:-1, 1:-1] = False
    growing = np.flatnonzero(outside.any(axis=(1, 2)))
    while len(growing):
        before = outside[growing]
        beside = before[:, :-2, 1:-1] | before[:, 2:, 1:-1] | before[:, 1:-1, :-2] | before[:, 1:-1, 2:]
        new = beside & is_open[growing, 1:-1, 1:-1] & ~before[:, 1:-1, 1:-1]
        outside[growing, 1:-1, 1:-1] |= new
        growing = growing[new.any(axis=(1, 2))]
    return outside
