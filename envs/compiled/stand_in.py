"""One instance on the host, which stands in for each compiled environment in turn."""

import collections
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vecsim import bars
from vecsim.engine.positions import instances, states
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.translator.interfaces.arena.schema import Held
from vecsim.translator.library import proxies
from vecsim.translator.source.copying import GENERATORS, true_copy
from vecsim.translator.values.heap import found, own_attributes
from vecsim.translator.values.kinds import Route

Changes = dict[Route, dict[int, Any]]  # the new value of each attribute, by row
Spare = dict[tuple[str, str], Any]  # one environment's attributes that the rules ignore, by layer and name

OBJECTS: Route = ()  # among changes: the document of all that the arena holds
CONTAINERS = (list, dict, set, collections.deque, np.ndarray)
_MOST_COPIED = 1024  # items of a spare attribute. A longer one is taken for a table, and shared.
_OF_THE_ENGINE = ("env", "_elapsed_steps", "_np_random_seed")


class StandIn:
    """It serves one translation. `spare` is by row, and it adds to that."""

    def __init__(self, sim: CompiledSimulator, spare: dict[int, Spare]) -> None:
        self._sim, self._spare, game = sim, spare, sim.game
        self.game, self.instance = game, instances.Instance(game, {})
        self.instance.drop_logs()
        self.adapter, rules, names = self.instance.game, game.translation, game.instance.names
        held = [each.route for each in rules.layout.attributes.values() if not each.is_apart]
        held += [each.route for each in rules.layout.proxies if each.real is not None]
        changing = (route for route in (*held, *rules.routes.values()) if route not in game.facts.dropped)
        self._changing = [route for route in dict.fromkeys(changing) if route[0][1] in names]
        self._fixed = {
            route: found(game.instance, route)
            for route in game.facts.needed
            if route[0][1] in names and not any(each[: len(route)] == route for each in self._changing)
        }
        used = (*self._changing, *game.facts.needed, *game.facts.dropped)
        self._in_arena = {
            each.route for each in rules.layout.attributes.values() if isinstance(each.layout, Held)
        }
        self._used = {(route[0][1], route[1][1]) for route in used if route[1:]}
        self._used |= {(layer, name) for layer in names for name in _OF_THE_ENGINE}

    def each(self, rows: Sequence[int]) -> Iterator[int]:
        """Yields each row while the instance has its state and parameters."""
        sim = self._sim
        turns = sim.backend.to_host(sim.batch.buffers.on_device["turns"])
        limits = [own for own in map(own_attributes, self.adapter.layers) if "_elapsed_steps" in own]
        for row, (state, given) in zip(
            bars.over(rows, "asking"), states.each_game(sim.batch, rows), strict=True
        ):
            self.instance.set_parameters(given)
            if sim.has_begun:
                for own in limits:  # The engine counts for the outermost. The state has the others' counts.
                    own["_elapsed_steps"] = int(turns[row])
                own_attributes(self.adapter.env)["_np_random_seed"] = sim.seed_of(row, -1)
                self.instance.load(state)
            yield row

    def copied(self, value: Any) -> Any:
        return true_copy(value, {id(layer): layer for layer in self.adapter.layers})

    def is_fixed(self, value: Any) -> bool:
        """Says whether it is one of the constants that the rules read."""
        return any(value is found(self.adapter, route) for route in self._fixed)

    @contextlib.contextmanager
    def with_spare(self, row: int) -> Iterator[None]:
        """Gives the instance that environment's spare attributes, such as a window, or a trail to draw."""
        layers = dict(zip(self.adapter.names, map(own_attributes, self.adapter.layers), strict=True))

        def spare() -> Spare:
            held = {(layer, name): value for layer, own in layers.items() for name, value in own.items()}
            return {key: held[key] for key in held.keys() - self._used}

        usual, kept = spare(), self._spare.get(row, {})
        fresh = self.copied({key: usual[key] for key in usual.keys() - kept.keys() if _is_small(usual[key])})
        for (layer, name), value in (fresh | {key: kept[key] for key in kept.keys() - self._used}).items():
            layers[layer][name] = value
        try:
            yield
        finally:
            self._spare[row] = {
                key: each for key, each in spare().items() if each is not usual.get(key, self)
            }
            for layer, name in self._spare[row]:
                del layers[layer][name]
            for (layer, name), value in usual.items():
                layers[layer][name] = value

    @contextlib.contextmanager
    def noting(self, changes: Changes, row: int) -> Iterator[None]:
        """What changes within it that the rules use goes into `changes`, and is undone in the instance."""
        objects = {
            route: found(self.adapter, route) for route in self._changing if route not in self._in_arena
        }
        document = self._in_arena and self._sim.has_begun and self.instance.document()
        before = {route: each for route, each in self._fixed.items() if _is_data(each)}
        before |= {route: self.copied(each) for route, each in objects.items()}
        try:
            with self.with_spare(row):
                yield
        finally:
            if document and document != (changed := self.instance.document()):
                changes.setdefault(OBJECTS, {})[row] = changed
            for route, old in before.items():
                if not are_equal(old, new := found(self.adapter, route)):
                    changes.setdefault(route, {})[row] = self.copied(new)
                    # The instance knows a generator by its identity, and loads its state anew.
                    is_generator = isinstance(objects.get(route), GENERATORS)
                    instances.put(self.adapter, route, objects[route] if is_generator else self.copied(old))


def _is_small(value: Any) -> bool:
    if not isinstance(value, CONTAINERS):
        return False
    return (value.size if isinstance(value, np.ndarray) else len(value)) <= _MOST_COPIED


def _is_data(value: Any) -> bool:
    return not callable(value) and not hasattr(value, "__dict__")


def are_equal(one: Any, other: Any) -> bool:
    if isinstance(one, GENERATORS) and type(one) is type(other):
        return are_equal(*(vars(proxies.model_of(each)) for each in (one, other)))
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return one.dtype == other.dtype and np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    with contextlib.suppress(ValueError):  # It holds arrays.
        if one == other or not isinstance(one, list | tuple | dict):
            return bool(one == other or (one != one and other != other) or not _is_data(one))
    pairs = zip(*(each.items() if isinstance(each, dict) else each for each in (one, other)), strict=False)
    return len(one) == len(other) and all(are_equal(*pair) for pair in pairs)
