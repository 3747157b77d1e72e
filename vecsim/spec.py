"""What a game is, as data. Buffers, kernel arguments, snapshots, shards and adapters all derive from it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

GAMES = -1  # among an array's extents: as many as there are games


class Declared(NamedTuple):
    """An array that kernels write, for any game."""

    name: str
    item: str  # what it holds of each game, step or episode: a key of `Spec.items`
    extents: tuple[int, ...] = (GAMES,)  # of those items
    is_output: bool = True  # users see it, as the simulator's attribute of that name
    fill: int = 0  # what it holds until it is written


OUTPUTS = (
    Declared("boards", "board"),
    Declared("legal", "mask"),
    Declared("players", "player"),
    Declared("scores", "score"),
    Declared("turns", "count"),
    Declared("rewards", "reward"),
    Declared("terminated", "flag"),
    Declared("truncated", "flag"),
    Declared("final_boards", "board"),
    Declared("final_legal", "mask", fill=True),
    Declared("final_scores", "score"),
    Declared("final_turns", "count"),
)


class ArraySpec(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    game_axis: int | None  # None unless it has a row per game

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


@dataclass(frozen=True)
class Spec:
    """A game with its options. Spaces are those of one player in one game, and new on each access."""

    name: str
    version: int
    players: int
    max_turns: int | None  # the game's own limit
    actions: int
    shape: tuple[int, ...]  # of an observation
    cell_values: range
    has_views: bool  # whether it can show any player's view, not only the mover's
    simultaneous: bool = False

    @property
    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(self.cell_values[0], self.cell_values[-1], self.shape, np.int8)

    @property
    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.actions)

    @property
    def is_signed(self) -> bool:
        """Whether the two players' pieces differ in sign, with the viewer's positive."""
        return self.players == 2 and self.cell_values[0] == -self.cell_values[-1]

    @property
    def items(self) -> dict[str, tuple[type, tuple[int, ...]]]:
        """The type and shape of each thing that an array can hold. kernels/items.h has the same in C++."""
        return {
            "board": (np.int8, self.shape),
            "mask": (np.bool_, (self.actions,)),
            "action": (np.int16, ()),
            "player": (np.int8, ()),
            "score": (np.int32, ()),
            "reward": (np.float32, ()),
            "count": (np.int32, ()),
            "flag": (np.bool_, ()),
        }

    def array(self, declared: Declared, num_games: int) -> ArraySpec:
        dtype, item_shape = self.items[declared.item]
        extents = tuple(num_games if extent == GAMES else extent for extent in declared.extents)
        game_axis = declared.extents.index(GAMES) if GAMES in declared.extents else None
        return ArraySpec(declared.name, extents + item_shape, np.dtype(dtype), game_axis)

    def outputs(self, num_games: int) -> dict[str, ArraySpec]:
        """The arrays of a simulator of that many games."""
        return {declared.name: self.array(declared, num_games) for declared in OUTPUTS}
