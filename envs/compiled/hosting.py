"""Reads, sets and calls the attributes of compiled environments, in plain Python."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecsim.engine.positions.instances import Dropped
from vecsim.envs.compiled.assigning import Assignment
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.envs.compiled.stand_in import CONTAINERS, Changes, Spare, StandIn, are_equal
from vecsim.translator.source.copying import true_copy
from vecsim.translator.values.heap import found

_PICKLED = (*CONTAINERS, tuple, str, int, float, np.generic)  # of spare attributes, which may be windows too


class Host:
    def __init__(self, sim: CompiledSimulator) -> None:
        self._sim, self._spare, game = sim, dict[int, Spare](), sim.game
        self._latest: StandIn | None = None
        state = {each.route for each in game.translation.layout.attributes.values()}
        self._watched = {
            route: (game.sample.instances[0], true_copy(found(game.instance, route)))
            for route in (game.sample.shared if game.sample else ())
            if game.sample and route not in state and game.matters(route)
        }

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares nothing with the caller."""
        spare = {
            row: {key: each for key, each in own.items() if isinstance(each, _PICKLED)}
            for row, own in self._spare.items()
        }
        return vars(self) | {"_latest": None, "_spare": spare, "_watched": {}}

    def follow_shared(self) -> None:
        """Takes over the caller's changes to an object that every environment holds, such as a config."""
        for route, (holder, old) in self._watched.items():
            if (new := found(holder, route)) is not old and not are_equal(old, new):
                self._apply({route: dict.fromkeys(range(self._sim.num_games), new := true_copy(new))})
                self._watched[route] = holder, new

    def call(self, rows: Sequence[int], name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Gives each environment's attribute, or what its method returns. What a method changes is kept."""
        return self._attributes(rows, name, lambda method: method(*arguments, **keywords))

    def get(self, rows: Sequence[int], name: str) -> tuple[Any, ...]:
        """A method is not called."""
        return self._attributes(rows, name, None)

    def render(self, rows: Sequence[int]) -> tuple[Any, ...]:
        frames, stand_in = [], self._stand_in()
        for row in stand_in.each(rows):
            with stand_in.with_spare(row):
                frames.append(true_copy(stand_in.adapter.whole.render()))
        return tuple(frames)

    def set(self, rows: Sequence[int], name: str, values: Sequence[Any]) -> None:
        adapter, by_row = self._sim.game.instance, dict(zip(rows, values, strict=True))
        state = (each.route for each in self._sim.game.translation.layout.attributes.values())
        later = (
            each for each in state if each[1:] == ((False, name),) and each[0][1] in adapter.names
        )  # as of `reset`
        route = adapter.route_to(name) or next(later, None) or ((False, adapter.names[0]), (False, name))
        kind: Any = type(found(adapter, route[:1]))
        changes: Changes = {}
        if name == "np_random":
            changes[(False, adapter.names[-1]), (False, "_np_random")] = by_row
        elif hasattr(getattr(kind, name, None), "__set__") or kind.__setattr__ is not object.__setattr__:
            stand_in = self._stand_in()
            for row in stand_in.each(rows):
                with stand_in.noting(changes, row):
                    setattr(found(stand_in.adapter, route[:1]), name, true_copy(by_row[row]))
        else:
            changes[route] = by_row
            for row in rows:
                self._spare.get(row, {}).pop((str(route[0][1]), name), None)
        self._apply(changes)

    def close(self) -> None:
        """Closes the windows that `render` has opened."""
        for row in [*self._spare]:
            with self._stand_in().with_spare(row):
                self._stand_in().adapter.whole.close()

    def _attributes(
        self, rows: Sequence[int], name: str, use: Callable[[Any], Any] | None
    ) -> tuple[Any, ...]:
        results, changes, stand_in = list[Any](), Changes(), self._stand_in()
        last = None
        for row in stand_in.each(rows):
            with stand_in.with_spare(row) if row in self._spare else contextlib.nullcontext():
                value = stand_in.adapter.whole.get_wrapper_attr(name)
            if isinstance(value, Dropped):
                value.refuse()
            if callable(value) and use:
                with stand_in.noting(changes, row):
                    results.append(stand_in.copied(use(value)))
            elif callable(value):
                results.append(value)
            else:  # One copy of a constant serves all, as it may be a large table.
                is_repeated = bool(results) and value is last and stand_in.is_fixed(value)
                results.append(results[-1] if is_repeated else stand_in.copied(value))
            last = value
        self._apply(changes)
        return tuple(results)

    def _apply(self, changes: Changes) -> None:
        for route, values in changes.items():
            Assignment(self._sim, self._stand_in, route, values).make()

    def _stand_in(self) -> StandIn:
        if self._latest is None or self._latest.game is not self._sim.game:
            self._latest = StandIn(self._sim, self._spare)
        return self._latest
