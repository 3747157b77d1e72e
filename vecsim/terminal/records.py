"""A saved game: what decides an episode, as JSON that a person can read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from vecsim.backends import devices
from vecsim.compiler.header import Header
from vecsim.terminal.table import Table

FORMAT, _VERSION = "vecsim game", 1

_KINDS = {"game": str, "rules": int, "options": dict, "parameters": dict, "seed": int, "seat": int}
_KINDS |= {"max_turns": int, "position": dict, "moves": list}


@dataclass
class Record:
    """Where a game starts. Anything but a saved game leaves most of it open."""

    game: str | None = None
    rules: int | None = None  # their version
    options: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    seat: int | None = None
    max_turns: int | None = None
    position: Mapping[str, Any] | None = None
    moves: list[Any] = field(default_factory=list)  # each a text, or the action if its text would not do
    text: str = ""  # a position or moves, which only the game can tell apart
    snapshot: Path | None = None  # of a simulator, which only the game can open
    file: Path | None = None  # that it was read from
    is_own: bool = False  # whether `play` wrote all of that file

    @classmethod
    def of(cls, table: Table) -> Self:
        sim, moves = table.sim, (move for step in table.steps for move in step)
        return cls(
            sim.header.label,
            sim.spec.version,
            sim.header.plain_options,
            {name: devices.on_host(values) for name, values in table.parameters.items()},
            table.seed,
            table.seat,
            table.max_turns,
            table.position,
            [move.text if move.is_exact else move.action for move in moves],
        )

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> Self:
        if tree.get("version") != _VERSION:
            raise ValueError(f"it has format version {tree.get('version')}, and this vecsim reads {_VERSION}")
        given = {name: tree[name] for name in _KINDS if tree.get(name) is not None}
        for name, value in given.items():
            if not isinstance(value, _KINDS[name]):
                raise ValueError(f"its {name!r} must be of the type {_KINDS[name].__name__}, not {value!r}")
        return cls(**given, is_own=True)

    def as_json(self) -> str:
        tree = {"format": FORMAT, "version": _VERSION} | {name: getattr(self, name) for name in _KINDS}
        lines = (f'  "{name}": {json.dumps(value, default=_as_list)}' for name, value in tree.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @property
    def numeric_options(self) -> dict[str, Any]:
        """Only these are taken from a file, which must never cause a path to be read."""
        return {name: value for name, value in self.options.items() if isinstance(value, int | float)}

    def require_fit(self, game: Header, seed: int | None) -> None:
        if self.game not in (None, game.label):
            raise ValueError(f"the saved game is one of {self.game}, not of {game.label}")
        for name, value in self.options.items():
            if (own := game.plain_options.get(name, value)) != value:
                raise ValueError(f"the game was saved with the option {name}={value}, not {own}; give that")
        if seed is not None and self.seed not in (None, seed):
            raise ValueError(f"the game was saved with the seed {self.seed}, so it cannot go on with {seed}")


def _as_list(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise ValueError(f"a saved game cannot hold a {type(value).__name__}")
    return value.tolist()
