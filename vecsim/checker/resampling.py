"""Tests that a game's `resample` redraws what the player to move cannot know, and nothing that they can."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.checker.likeness import differences, plain
from vecsim.checker.outcomes import described
from vecsim.checker.twin import BrokenPromise
from vecsim.checker.verdict import listed
from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain import secrets
from vecsim.engine.plain.table import Move, Player, Position, Table
from vecsim.engine.players import peeking
from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator

_WORK = 300_000
_LONGEST_EPISODE = 600
_SEARCHED_STEPS, _SIMULATIONS = 100, 4


def check(game: PythonGame, sim: Simulator) -> str:
    """Gives a line for the report. It plays on in `sim`, and has its first game's parameters."""
    redrawn = _in_plain_python(game, sim.parameters.of_first_game())
    try:
        sim.run(_SEARCHED_STEPS, Policy(peeking.built_in_search(), options={"simulations": _SIMULATIONS}))
    except tuple(fault.kind for fault in game.faults) as error:
        raise BrokenPromise(
            f"in a search, which plays on after `resample`, the rules raise {type(error).__name__}: {error}"
        ) from None
    return f"`resample` redrew {_named(redrawn)}, and the player to move never saw a difference."


def _in_plain_python(game: PythonGame, parameters: Mapping[str, NDArray[Any]]) -> set[str]:
    """Gives the attributes that it changes."""
    table, redrawn = Table(game, parameters, recalls=True), set[str]()
    with np.errstate(all="ignore"):
        for position, _ in zip(_positions(table), table.budget(_WORK), strict=False):
            redrawn.update(table.differing(position.state, _resampled(table, position).state))
        if not redrawn:
            raise BrokenPromise("`resample` never changes the game, so a search would still peek.")
        if kept := secrets.find_kept(table, redrawn):
            raise BrokenPromise(
                f"`resample` never changes {_named(kept)}, which can change what `step` leads to while all "
                "that the player has observed stays the same. So a search would still peek. Redraw that too, "
                "or if the player may know it, show it in `observe`."
            )
    return redrawn


def _positions(table: Table) -> Iterator[Position]:
    """Yields those of random episodes, in which someone is to move."""
    while first := table.play(Position(table.game.first), Move(None, [])):
        position: Position | None = first
        player = Player(table)
        if first.is_over:
            return
        while position and not position.is_over and position.turn < _LONGEST_EPISODE:
            yield position
            position = table.play(position, player.move(position))


def _resampled(table: Table, position: Position) -> Position:
    where = f"on turn {position.turn}, for player {position.mover}"
    try:
        other = table.resampled(position)
    except Exception as error:
        raise BrokenPromise(f"`resample` {where} leads to {described(error)}") from None
    if other.view != position.view:
        before, after = (
            {"mover()": each.mover, "the observation": plain(each.board), "legal()": plain(each.legal)}
            for each in (position, other)
        )
        name, at, old, new = differences(before, after)[0]
        raise BrokenPromise(
            f"`resample` changes what the player knows: {where}, {name}{''.join(f'[{each}]' for each in at)} "
            f"goes from {old} to {new}."
        )
    return other


def _named(paths: Iterable[str]) -> str:
    return listed(f"self.{path}" for path in paths)
