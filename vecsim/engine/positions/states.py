"""Reads and sets the positions of a batch's games, whether they are headers or in Python."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.compiler.headers import PythonGame
from vecsim.engine.batch import Batch
from vecsim.engine.positions.fields import HeaderFields, Start
from vecsim.game import Game

if TYPE_CHECKING:
    from vecsim.engine.positions.attributes import AttributeFields


def read(batch: Batch) -> dict[str, NDArray[Any]]:
    return _fields(batch).read()


def write(batch: Batch, fields: Mapping[str, object], rows: ArrayLike | int | None) -> None:
    count = batch.games.count
    targets = np.arange(count) if rows is None else batch.games.checked("rows", rows, are_targets=True)
    words, memory, whole = _states(batch, fields, targets)
    thinking = batch.thinker.ahead_of_start(targets, words) if batch.thinker else contextlib.nullcontext()
    with batch.games.given_objects(targets, whole):
        batch.games.start(targets, words, memory, batch.rows_written(), thinking)
    batch.players.last = None


def instances(batch: Batch, rows: Sequence[int]) -> list[Game]:
    """Returns an instance of a Python game's class for each row, with that row's state and parameters."""
    from vecsim.engine.positions.instances import Instance

    if not isinstance(game := batch.config.game, PythonGame):
        raise ValueError(f"only a game in Python has instances, and {batch.spec.name} is a header")
    return [Instance(game, parameters).load(state) for state, parameters in each_game(batch, rows)]


def each_game(batch: Batch, rows: Sequence[int]) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Yields the members and the parameters of each row of a game in Python."""
    game, parameters = batch.config.game, batch.parameters
    assert isinstance(game, PythonGame)
    values = {name: devices.on_host(parameters[name]) for name in parameters}
    per_game = set(filter(parameters.is_per_game, values))
    members = game.translation.layout.values(batch.games.states(batch.games.checked("rows", rows)))
    for place, row in enumerate(rows):
        own = {name: values[name][row, ...] for name in per_game}
        yield {name: each[place] for name, each in members.items()}, values | own


def _states(batch: Batch, fields: Mapping[str, object], rows: NDArray[np.int64]) -> Start:
    """Widens a game in Python, if the positions need that."""
    if not isinstance(game := batch.config.game, PythonGame):
        return _fields(batch).states(fields, rows)
    from vecsim.translator.interfaces.layout import OutsideRanges

    try:
        return _fields(batch).states(fields, rows)
    except OutsideRanges as outside:
        ranges = outside.ranges
    batch.widen(game.widened(ranges))
    return _states(batch, fields, rows)


def _fields(batch: Batch) -> "HeaderFields | AttributeFields":
    batch.parameters.upload()
    if not isinstance(game := batch.config.game, PythonGame):
        return HeaderFields(batch.games, batch.spec)
    from vecsim.engine.positions.attributes import AttributeFields  # which imports the translator

    return AttributeFields(batch.games, game)
