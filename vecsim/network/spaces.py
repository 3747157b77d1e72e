"""How a network takes a game's observations, and gives its actions."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from vecsim import packing
from vecsim.spec import Values

# Whole numbers with up to so many values are categories: if they stand in a Box, and if their space says so.
_MOST_VALUES, _MOST_CATEGORIES = 32, 4096
MOST_INPUTS = 32_768  # A GPU sets aside room for them in every thread that it could run.


@dataclass(frozen=True)
class Input:
    """One array of an observation. kernels/network/shape.h says how its cells become inputs."""

    path: packing.Path
    shape: tuple[int, ...]
    low: int
    values: int  # that a cell may have, or 0 if it is normalised
    # Where it lies in a board is for each translation to decide.
    cpp_type: str = field(default="", compare=False)
    start: int = field(default=0, compare=False)

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def blank(self) -> int:
        """The value that has no input of its own."""
        return 0 if self.low <= 0 < self.low + self.values else self.low

    @property
    def count(self) -> int:
        return self.cells * (self.values - 1 if self.values else 1)

    @property
    def cpp(self) -> str:
        numbers = self.start, self.cells, self.low, self.values, self.blank
        return f"vecsim::network::Part<{self.cpp_type}, {', '.join(map(str, numbers))}>"

    def __str__(self) -> str:
        kind = f"from {self.low} to {self.low + self.values - 1}" if self.values else "of numbers"
        return f"{packing.spelled('', self.path)} {self.shape} {kind}".strip()


class Run(NamedTuple):
    """Some neighbouring values of an action, which have the same bounds."""

    length: int
    choices: int  # or 0 for a normal distribution
    low: float
    high: float

    @property
    def outputs(self) -> int:
        return self.length * (self.choices or 2)

    def __str__(self) -> str:
        kind = "choice" if self.choices else "number"
        return f"{self.length} {kind}{'s' * (self.length > 1)} from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Spaces:
    inputs: tuple[Input, ...]
    runs: tuple[Run, ...]

    @classmethod
    def of(cls, game: str, board: Values, action: Values) -> Self:
        own = cls(tuple(_inputs_of(board)), tuple(_runs_of(action)))
        if not 0 < own.input_count <= MOST_INPUTS:
            raise ValueError(
                f"a network takes from 1 to {MOST_INPUTS:,} inputs, and the observation of {game} would make "
                f"{own.input_count:,}: one for each number or value of a small integer, none for a string"
            )
        return own

    @property
    def input_count(self) -> int:
        return sum(each.count for each in self.inputs)

    @property
    def normalised(self) -> int:
        return sum(each.count for each in self.inputs if not each.values)

    @property
    def cpp(self) -> str:
        parts = (each.cpp for each in self.inputs)
        alike = itertools.groupby(self.runs, lambda run: run.choices)
        runs = (
            f"vecsim::network::Run<{sum(run.length for run in some)}, {choices}>" for choices, some in alike
        )
        return f"vecsim::network::Inputs<{', '.join(parts)}>, vecsim::network::Heads<{', '.join(runs)}>"

    def as_tree(self) -> dict[str, Any]:
        return {
            "inputs": [[list(each.path), list(each.shape), each.low, each.values] for each in self.inputs],
            "runs": [list(run) for run in self.runs],
        }

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        inputs = (
            Input(tuple(path), tuple(map(int, shape)), int(low), int(values))
            for path, shape, low, values in tree["inputs"]
        )
        runs = (
            Run(int(length), int(choices), float(low), float(high))
            for length, choices, low, high in tree["runs"]
        )
        return cls(tuple(inputs), tuple(runs))

    def __str__(self) -> str:
        return (
            f"observations {', '.join(map(str, self.inputs))} and actions of {', '.join(map(str, self.runs))}"
        )


def _inputs_of(board: Values) -> Iterator[Input]:
    leaves = dict(packing.leaves(board.space))
    for part in board.parts or [packing.Part((), board.dtype, board.shape, 0)]:
        if part.is_text:
            continue
        low = values = 0
        if part.dtype.kind != "f":
            lows, highs = packing.bounds_of(leaf := leaves[part.path])
            low, high = int(lows.min()), int(highs.max())
            values = max(high - low + 1, 2)
            if values > (_MOST_VALUES if isinstance(leaf, spaces.Box) else _MOST_CATEGORIES):
                low = values = 0
        # A file holds a key as JSON can.
        path = tuple(key if type(key) in (str, int) else str(key) for key in part.path)
        yield Input(path, part.shape, low, values, _cpp_type(part.dtype), part.start)


def _cpp_type(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "f":
        return "float" if dtype.itemsize == 4 else "double"
    return f"{'i' if dtype.kind == 'i' else 'u'}{8 * dtype.itemsize}"


def _runs_of(action: Values) -> Iterator[Run]:
    are_whole = [part.dtype.kind != "f" for part in action.parts for _ in range(part.size)]
    lows, highs = action.low.ravel().tolist(), action.high.ravel().tolist()
    is_box = isinstance(action.stated, spaces.Box)
    values = zip(are_whole or [action.dtype.kind != "f"] * len(lows), lows, highs, strict=True)
    for (is_whole, low, high), alike in itertools.groupby(values):
        is_choice = is_whole and (
            not action.shape or high - low < (_MOST_VALUES if is_box else _MOST_CATEGORIES)
        )
        # A Game narrows its floats, and a network for one should play the Env that it was made from.
        with np.errstate(over="ignore"):
            ends = np.array([low, high], np.float32).tolist()
        yield Run(len(list(alike)), int(high - low) + 1 if is_choice else 0, *ends)
