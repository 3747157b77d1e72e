"""What a game is, as data. Buffers, kernel arguments, snapshots, shards and adapters all derive from it."""

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from vecsim import bfloat16, packing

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
class Values:
    """One player's observation or action."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_box: bool  # or else discrete
    lows: tuple[float, ...] = field(repr=False)  # one for each value, or one for all
    highs: tuple[float, ...] = field(repr=False)
    first: int = field(default=0, repr=False)  # of Discrete actions, which the kernels count from 0
    # If it has parts, the fields above describe the one flat array in which those lie.
    parts: tuple[packing.Part, ...] = field(default=(), repr=False)
    stated: spaces.Space[Any] | None = field(default=None, repr=False, compare=False)

    @property
    def low(self) -> NDArray[Any]:
        return np.resize(np.array(self.lows, self.dtype), self.shape)

    @property
    def high(self) -> NDArray[Any]:
        return np.resize(np.array(self.highs, self.dtype), self.shape)

    @property
    def space(self) -> spaces.Space[Any]:
        if self.stated is not None:
            return copy.deepcopy(self.stated)
        if self.is_box:
            return spaces.Box(self.low, self.high, self.shape, self.dtype.type)
        counts = self.high.astype(np.int64) - self.low + 1
        return spaces.MultiDiscrete(counts, start=self.low) if self.shape else spaces.Discrete(int(counts))

    def as_boards(self, rows: Any, *view: packing.Convert) -> Any:
        """Views a kernel's boards as users see them: as they are, or as dicts and tuples of arrays."""
        return self._nested(part.in_bytes(rows, *view) for part in self.parts) if self.parts else rows

    def as_actions(self, rows: Any, *cast: packing.Convert) -> Any:
        """Does the same for actions, whose parts are copies."""
        return self._nested(part.in_values(rows, *cast) for part in self.parts) if self.parts else rows

    def batched(self, action: Any) -> Any:
        """Gives one game's action as those of a batch of one."""
        return (
            self._nested([packing.at(action, part.path, "the action")] for part in self.parts)
            if self.parts
            else [action]
        )

    def _nested(self, arrays: Iterator[Any]) -> Any:
        assert self.stated is not None
        return packing.nested(self.stated, arrays)


class ParameterSpec(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]  # of a table's row
    is_table: bool

    @property
    def rank(self) -> int:
        """The rank of a value that all games share. One with a row for each game has one more."""
        return self.is_table + len(self.shape)

    def check(self, given: NDArray[Any], num_games: int) -> None:
        """Only on the host are the numbers looked at, as that would wait for a GPU."""
        label, kind = f"parameter {self.name!r}", self.dtype.kind
        if given.dtype.kind not in ("biuf" if kind == "f" else "biu"):
            raise TypeError(f"{label} must be {'numbers' if kind == 'f' else 'integers'}, not {given.dtype}")
        length = given.shape[-self.rank] if self.is_table and given.ndim >= self.rank else 0
        shared = (length,) * self.is_table + self.shape
        if given.shape not in (shared, (num_games, *shared)) or (self.is_table and not 0 < length < 2**31):
            extents = ("length",) * self.is_table + self.shape
            wanted = f"{extents}, or {(num_games, *extents)} with a row for each game".replace("'", "")
            limits = "; a table has from 1 to 2^31 - 1 rows" * self.is_table
            raise ValueError(f"{label} must have shape {wanted}, not {given.shape}{limits}")
        if isinstance(given, np.ndarray) and not np.can_cast(given.dtype, self.dtype):
            self._check_range(label, given[np.isfinite(given)])

    def _check_range(self, label: str, values: NDArray[Any]) -> None:
        if self.dtype.kind == "f":
            low, high = -(most := float(np.finfo(self.dtype).max)), most
        else:
            low, high = (0, 1) if self.dtype == bool else (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        for end in (values.min(initial=0).item(), values.max(initial=0).item()):
            if not low <= end <= high:
                raise ValueError(
                    f"{label} is {self.dtype}, so it must be from {low:,} to {high:,}, not {end:,}"
                )


@dataclass(frozen=True)
class Spec:
    """The frozen description of a game with its options, as `sim.spec` gives it.

    Attributes:
        players: how many play one game.
        simultaneous: whether they all move at once.
        max_turns: the game's own limit on an episode's length, or None.
        version: the version of the rules.
        persists: whether some of a game's state outlives an episode.
    """

    name: str
    version: int
    players: int
    max_turns: int | None
    board: Values  # as the arrays show it
    action: Values
    has_views: bool  # whether it can show any player's view, not only the mover's
    simultaneous: bool
    hidden_information: bool
    has_resample: bool  # whether a search can redraw that
    persists: bool
    score_type: np.dtype[Any]  # in which the rules pay, and a score adds up
    has_reward_each: bool  # or else it has one player, or two and is zero-sum
    has_opponent: bool  # the arrays are then the learner's alone
    own_measures: tuple[str, ...]
    parameters: tuple[ParameterSpec, ...]
    own_board: Values | None = None  # as the rules give it, if that is in another form
    is_bfloat16: bool = False  # whether the boards are, though `board` says float32
    info_bytes: int = 0  # of an Env's row of infos

    @property
    def plain(self) -> "Spec":
        """The spec of the same game with its own board, which is what policies in the kernel see."""
        return (
            replace(self, board=self.own_board, own_board=None, is_bfloat16=False) if self.own_board else self
        )

    @property
    def observation_space(self) -> spaces.Space[Any]:
        """gymnasium's space of what one player sees in one game. Each access makes a new one."""
        return self.board.space

    @property
    def action_space(self) -> spaces.Space[Any]:
        """gymnasium's space of one player's action in one game. Each access makes a new one."""
        return self.action.space

    @property
    def actions(self) -> int:
        """The number of actions if an action is one number. Otherwise it is 0, and there are no masks."""
        return 0 if self.action.shape else int(self.action.highs[0]) + 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.board.shape

    @property
    def cell_values(self) -> range:
        """The values that a board may hold. It is empty if they are floats."""
        if self.board.dtype.kind == "f" or self.board.parts:
            return range(0)
        return range(int(min(self.board.lows)), int(max(self.board.highs)) + 1)

    @property
    def is_signed(self) -> bool:
        """Whether the two players' pieces differ in sign, with the viewer's positive."""
        cells = self.cell_values
        return self.players == 2 and bool(cells) and cells[0] == -cells[-1]

    @property
    def suits_mcts(self) -> bool:
        """A game that does not state `hidden` may still be refused, if it is found to keep a secret."""
        return (
            bool(self.actions)
            and not self.simultaneous
            and (self.has_resample or not self.hidden_information)
        )

    @property
    def views(self) -> tuple[int, ...]:
        """The players' dimension in a game's boards, masks and actions, if they have one."""
        return (self.players,) * (self.simultaneous and not self.has_opponent)

    @property
    def has_float_rewards(self) -> bool:
        return self.score_type.kind == "f"

    @property
    def reward_shape(self) -> tuple[int, ...]:
        return (self.players,) * (self.has_reward_each and not self.has_opponent)

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of the game's own measures, and then of the scores of the players after the first."""
        return (*self.own_measures, *(f"score_{player}" for player in range(1, math.prod(self.reward_shape))))

    @property
    def items(self) -> dict[str, tuple[type, tuple[int, ...]]]:
        """The type and shape of each thing that this game's arrays can hold, as in kernels/abi/items.h."""
        count = len(self.own_measures)
        return {
            "board": (bfloat16.BITS if self.is_bfloat16 else self.board.dtype.type, self.views + self.shape),
            **({"mask": (np.bool_, (*self.views, self.actions))} if self.actions else {}),
            "action": (np.int16 if self.actions else self.action.dtype.type, self.views + self.action.shape),
            "player": (np.int8, ()),
            "score": (np.float32 if self.has_float_rewards else np.int32, self.reward_shape),
            "exact_score": (self.score_type.type, self.reward_shape),
            "reward": (np.float32, self.reward_shape),
            "count": (np.int32, ()),
            "info": (np.uint8, (self.info_bytes,)),
            "flag": (np.bool_, ()),
            "choice": (self.action.dtype.type, self.views + self.action.shape),
            **({"view_flag": (np.bool_, self.views)} if self.views else {}),
            **({"view_measure": (np.float32, (*self.views, count))} if count else {}),
        }

    def array(self, declared: Declared, num_games: int) -> ArraySpec:
        dtype, item_shape = self.items[declared.item]
        extents = tuple(num_games if extent == GAMES else extent for extent in declared.extents)
        game_axis = declared.extents.index(GAMES) if GAMES in declared.extents else None
        return ArraySpec(declared.name, extents + item_shape, np.dtype(dtype), game_axis)

    def arrays(self, declared: Iterable[Declared], num_games: int) -> dict[str, ArraySpec]:
        """Gives those of the arrays that this game has."""
        return {each.name: self.array(each, num_games) for each in declared if each.item in self.items}

    def outputs(self, num_games: int) -> dict[str, ArraySpec]:
        """The arrays of a simulator of that many games."""
        return self.arrays(OUTPUTS, num_games)
