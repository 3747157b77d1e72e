"""The symmetries that a game declares, as permutations."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.compiler.header import Header

Order = NDArray[np.int64]


class Symmetry(NamedTuple):
    """`board.reshape(-1)[cells]` is the transformed board, and `policy[actions]` its policy or mask."""

    cells: Order
    actions: Order


_MOVES: dict[str, Callable[[Order], Order]] = {
    "mirror": lambda grid: grid[..., ::-1],
    "flip": lambda grid: grid[..., ::-1, :],
    "half_turn": lambda grid: grid[..., ::-1, ::-1],
    "transpose": lambda grid: grid.swapaxes(-1, -2),
}
_COMPASS = np.array([[-1, 0, -1], [3, -1, 1], [-1, 2, -1]])  # up, right, down and left, around a cell
_MOST = 1024


def of(game: Header, shape: tuple[int, ...], actions: int) -> list[Symmetry]:
    """Returns all that follow from those declared, for cells of that shape. The identity is first."""
    declared, (kind, *_) = game.hints.get("symmetries", ()), game.hints.get("action_kind") or ["cells"]
    owner = f"the symmetries of {game.name}"
    if not isinstance(declared, list | tuple):
        raise TypeError(f'{owner} must be a tuple, such as ("mirror",), with the comma')
    identity = Symmetry(np.arange(math.prod(shape)), np.arange(actions))
    made = [
        _named(owner, each, kind, shape, actions) if isinstance(each, str) else _given(owner, each, identity)
        for each in declared
    ]
    return _closure(owner, identity, list(filter(None, made)))


def _named(owner: str, name: str, kind: str, shape: tuple[int, ...], actions: int) -> Symmetry | None:
    """Returns None if the board would change its shape."""
    move = _MOVES[checks.one_of(f"each of {owner}", name, tuple(_MOVES))]
    grid = np.arange(math.prod(shape)).reshape((1, 1, *shape))
    if move(grid).shape != grid.shape:
        return None
    height, width = grid.shape[-2:]
    match checks.one_of(f"`action_kind`, for {owner},", kind, ("cells", "columns", "directions")):
        case "cells":
            moved = move(np.arange(height * width).reshape(height, width)).ravel()
        case "columns":
            moved = move(np.arange(width)[None]).ravel()
            if name == "transpose":
                raise ValueError(f"{owner} cannot have 'transpose', as the actions are columns")
        case _:
            moved = move(_COMPASS)[(0, 1, 2, 1), (1, 2, 1, 0)]
    if len(moved) > actions:
        raise ValueError(
            f"{owner} need an action for each of {len(moved)} {kind}, but it has {actions}; "
            "`action_kind` says what they are"
        )
    return Symmetry(move(grid).ravel(), np.r_[moved, len(moved) : actions])


def _given(owner: str, pair: Any, identity: Symmetry) -> Symmetry:
    orders = [np.asarray(order) for order in pair] if isinstance(pair, list | tuple) else []
    if len(orders) != 2 or not all(
        order.ndim == 1 and np.array_equal(np.sort(order), own)
        for order, own in zip(orders, identity, strict=True)
    ):
        raise ValueError(
            f"each of {owner} must be a name, or a pair of permutations: "
            f"of {len(identity.cells)} cells and of {len(identity.actions)} actions"
        )
    return Symmetry(*(order.astype(np.int64) for order in orders))


def _closure(owner: str, identity: Symmetry, generators: Sequence[Symmetry]) -> list[Symmetry]:
    found, seen = [identity], {np.r_[identity].tobytes()}
    for known in found:  # which grows meanwhile
        for cells, actions in generators:
            both = Symmetry(known.cells[cells], known.actions[actions])
            if (key := np.r_[both].tobytes()) not in seen:
                seen.add(key)
                found.append(both)
        if len(found) > _MOST:
            raise ValueError(f"{owner} combine into more than {_MOST:,}; declare fewer")
    return found
