"""Reads, sets and calls the attributes of compiled environments, on one instance on the host."""

import collections
import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vecsim import bars
from vecsim.engine.positions import instances, states
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.translator.errors import TranslationError
from vecsim.translator.interfaces.envs import making
from vecsim.translator.interfaces.layout import OutsideRanges
from vecsim.translator.library import proxies
from vecsim.translator.source.copying import GENERATORS, true_copy
from vecsim.translator.values.heap import found, own_attributes
from vecsim.translator.values.kinds import UNBOUND, Route, path_of

Changes = dict[Route, dict[int, Any]]  # the new value of each attribute, by row
Spare = dict[tuple[str, str], Any]  # the attributes that the rules ignore, by layer and name

_CONTAINERS = (list, dict, set, collections.deque, np.ndarray)
_MOST_COPIED = 1024  # items of such an attribute. A longer one is taken for a table, and shared.


class Host:
    """The instance lasts, since it may hold a window. It takes on each environment's state in turn."""

    def __init__(self, sim: CompiledSimulator) -> None:
        self._sim = sim
        self._instance: Any = None
        self._model: object = None
        self._spare: dict[int, Spare] = {}  # by row, once its instance has been used
        game = sim.game
        state = {each.route for each in game.translation.layout.attributes.values()}
        routes = (route for route in (game.sample.shared if game.sample else ()) if route not in state)
        self._watched = [
            (route, true_copy(found(game.instance, route))) for route in routes if game.matters(route)
        ]

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no window, and shares nothing with the caller."""
        spare = {
            row: {key: each for key, each in own.items() if _is_kept(each)}
            for row, own in self._spare.items()
        }
        return {"_sim": self._sim, "_instance": None, "_model": None, "_spare": spare, "_watched": []}

    def follow_shared(self) -> None:
        """Takes over the caller's changes to an object that every environment holds, such as a config."""
        for place, (route, old) in enumerate(self._watched):
            new = found(self._sim.game.sample.instances[0], route)  # type: ignore[union-attr]
            if new is not old and not _are_equal(old, new):
                self._assign(route, dict.fromkeys(range(self._sim.num_games), new := true_copy(new)))
                self._watched[place] = route, new

    def call(self, rows: Sequence[int], name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Gives each environment's attribute, or what its method returns. What a method changes is kept."""
        return self._attributes(rows, name, lambda method: method(*arguments, **keywords))

    def get(self, rows: Sequence[int], name: str) -> tuple[Any, ...]:
        """A method is not called."""
        return self._attributes(rows, name, None)

    def render(self, rows: Sequence[int]) -> tuple[Any, ...]:
        frames = []
        for row, instance in self._each(rows):
            with self._with_spare(row):
                frames.append(true_copy(instance.game.whole.render()))
        return tuple(frames)

    def set(self, rows: Sequence[int], name: str, values: Sequence[Any]) -> None:
        adapter, by_row = self._sim.game.instance, dict(zip(rows, values, strict=True))
        route = adapter.route_to(name) or ((False, adapter.names[0]), (False, name))
        kind: Any = type(found(adapter, route[:1]))
        if name == "np_random":
            self._assign(((False, adapter.names[-1]), (False, "_np_random")), by_row)
        elif hasattr(getattr(kind, name, None), "__set__") or kind.__setattr__ is not object.__setattr__:
            changes: Changes = {}
            for row, instance in self._each(rows):
                with self._noting(changes, row):
                    setattr(found(instance.game, route[:1]), name, true_copy(by_row[row]))
            self._apply(changes)
        else:
            self._assign(route, by_row)
            for row in rows:
                self._spare.get(row, {}).pop((str(route[0][1]), name), None)

    def close(self) -> None:
        """Closes the windows that `render` has opened."""
        for row in [*self._spare] if self._instance else ():
            with self._with_spare(row):
                self._instance.game.whole.close()

    def _attributes(
        self, rows: Sequence[int], name: str, use: Callable[[Any], Any] | None
    ) -> tuple[Any, ...]:
        results, changes, copies = [], Changes(), dict[int, Any]()
        for row, instance in self._each(rows):
            with self._with_spare(row) if row in self._spare else contextlib.nullcontext():
                value = instance.game.whole.get_wrapper_attr(name)
            if isinstance(value, instances.Dropped):
                value.refuse()
            if callable(value):
                with self._noting(changes, row):
                    results.append(self._copied(use(value)) if use else value)
            elif any(value is found(instance.game, route) for route in self._fixed):  # One copy serves all.
                results.append(
                    copies[id(value)]
                    if id(value) in copies
                    else copies.setdefault(id(value), self._copied(value))
                )
            else:
                results.append(self._copied(value))
        self._apply(changes)
        return tuple(results)

    @contextlib.contextmanager
    def _with_spare(self, row: int) -> Iterator[None]:
        """Gives the instance that environment's own attributes, such as a trail that only `render` draws."""
        game = self._instance.game
        layers = {name: own_attributes(layer) for name, layer in zip(game.names, game.layers, strict=True)}

        def spare() -> Spare:
            found = ((layer, name) for layer, own in layers.items() for name in own)
            return {key: layers[key[0]][key[1]] for key in found if key not in self._used}

        usual = spare()
        small = {
            key: each
            for key, each in usual.items()
            if isinstance(each, _CONTAINERS) and _size(each) <= _MOST_COPIED
        }
        own = self._spare.get(row) or self._copied(small)
        for (layer, name), value in own.items():
            layers[layer].update({} if (layer, name) in self._used else {name: value})
        try:
            yield
        finally:
            self._spare[row] = {
                key: each for key, each in spare().items() if key not in usual or each is not usual[key]
            }
            for layer, name in self._spare[row]:
                layers[layer].pop(name)
            for (layer, name), value in usual.items():
                layers[layer][name] = value

    @contextlib.contextmanager
    def _noting(self, changes: Changes, row: int) -> Iterator[None]:
        """What changes within it goes into `changes`, and is undone in the instance."""
        game = self._instance.game
        objects = {route: found(game, route) for route in self._changing}
        before = {route: self._copied(each) for route, each in objects.items()} | self._constants
        try:
            with self._with_spare(row):
                yield
        finally:
            for route, old in before.items():
                if not _are_equal(old, new := found(game, route)):
                    changes.setdefault(route, {})[row] = self._copied(new)
                    # The instance knows a generator by its identity, and loads its state anew.
                    instances.put(
                        game,
                        route,
                        objects[route]
                        if isinstance(old, GENERATORS) and route in objects
                        else self._copied(old),
                    )

    def _apply(self, changes: Changes) -> None:
        for route, values in changes.items():
            self._assign(route, values)

    def _each(self, rows: Sequence[int]) -> Iterator[tuple[int, Any]]:
        sim, game = self._sim, self._sim.game
        if self._model is not game.instance or self._instance is None:
            self._prepare()
        instance, turns = self._instance, sim.backend.to_host(sim.batch.buffers.on_device["turns"])
        limits = [each for each in instance.game.layers if "_elapsed_steps" in own_attributes(each)]
        for row, (state, parameters) in zip(
            bars.over(rows, "asking"), states.each_game(sim.batch, rows), strict=True
        ):
            instance.set_parameters(parameters)
            if sim.has_begun:
                for layer in limits:  # The engine counts for the outermost. The state has the others' counts.
                    own_attributes(layer)["_elapsed_steps"] = int(turns[row])
                own_attributes(instance.game.env)["_np_random_seed"] = (
                    -1 if (seed := sim.seed_of(row)) is None else seed
                )
                instance.load(state)
            yield row, instance

    def _prepare(self) -> None:
        game = self._sim.game
        self._model, self._instance = game.instance, instances.Instance(game, {})
        self._instance.drop_logs()
        rules, names = game.translation, game.instance.names
        own = [each.route for each in rules.layout.attributes.values() if not each.is_apart]
        own += [each.route for each in rules.layout.proxies if each.real is not None]
        self._changing = [
            route
            for route in dict.fromkeys((*own, *rules.routes.values()))
            if route[0][1] in names and route not in game.facts.dropped
        ]
        self._layers = {id(layer): layer for layer in self._instance.game.layers}
        fixed = (route for route in game.facts.needed if route[0][1] in names and route not in self._changing)
        values = {
            route: found(game.instance, route)
            for route in fixed
            if not any(each[: len(route)] == route for each in self._changing)
        }
        self._constants = {route: value for route, value in values.items() if _is_data(value)}
        self._fixed = [*values]
        used = (*self._changing, *game.facts.needed, *game.facts.dropped)
        self._used = {(route[0][1], route[1][1]) for route in used if route[1:]}
        self._used |= {
            (layer, name) for layer in names for name in ("env", "_elapsed_steps", "_np_random_seed")
        }

    def _copied(self, value: Any) -> Any:
        return true_copy(value, dict(self._layers))

    def _assign(self, route: Route, values: dict[int, Any]) -> None:
        sim, rules = self._sim, self._sim.game.translation
        name = next((name for name, own in rules.routes.items() if own == route), None)
        held = next(
            (each.layout for each in rules.layout.attributes.values() if each.route == route), UNBOUND
        )
        is_state, forms = held is not UNBOUND, {making.form_of(each): each for each in values.values()}
        if all(isinstance(value, GENERATORS) for value in values.values()):
            self._write(route, values)
        elif is_state and sim.has_begun:
            if others := [
                (route, true_copy(each)) for each in forms.values() if not instances.holds(held, each)
            ]:
                self._make_room(others)
            self._write(route, values)
        elif name is not None and forms.keys() == {making.form_of(found(sim.game.instance, route))}:
            sim.parameters[name] = self._rows(route, values)
        else:
            self._compile_in(route, values, is_state)

    def _make_room(self, examples: list[tuple[Route, Any]]) -> None:
        adapter = self._sim.game.instance
        try:
            self._sim.vary(adapter.but(examples=(*adapter.examples, *examples)))
        except TranslationError as error:
            route, value = examples[0]
            raise ValueError(f"the compiled rules cannot take {value!r} for `{path_of(route)}`") from error

    def _rows(self, route: Route, values: dict[int, Any]) -> Any:
        """Gives a parameter's new value: one for all, if that will do."""
        everyone, first = range(self._sim.num_games), next(iter(values.values()))
        if len(values) == len(everyone) and all(_are_equal(first, each) for each in values.values()):
            return first
        others = [row for row in everyone if row not in values]
        values = values | {
            row: self._copied(found(instance.game, route)) for row, instance in self._each(others)
        }
        return np.array([values[row] for row in everyone])

    def _compile_in(self, route: Route, values: dict[int, Any], is_state: bool) -> None:
        """A number becomes a parameter, unless the rules need it as a constant."""
        sim, first, name = self._sim, next(iter(values.values())), path_of(route)
        is_shared = len(values) == sim.num_games and all(_are_equal(first, each) for each in values.values())
        adapter = making.own_copy(sim.game.instance).without_parameter(route)
        instances.put(adapter, route, true_copy(first))
        if all(map(making.is_numeric, values.values())):
            rows = self._rows(route, values)
            instances.put(
                adapter,
                route,
                first
                if is_shared or np.ndim(first)
                else type(first)(rows[0])
                if np.asarray(first).dtype == rows.dtype
                else rows[0].item(),
            )
            with contextlib.suppress(*(TranslationError,) * is_shared):
                varied = adapter.with_parameters({name: route}, are_own=is_state)
                return sim.vary(varied.but(typed=(*adapter.typed, name)), {name: rows})
        if not is_shared:
            raise ValueError(
                f"only numbers and arrays can differ between environments, so give all the same `{name}`"
            )
        sim.vary(adapter)

    def _write(self, route: Route, values: dict[int, Any]) -> None:
        """Changes the state, and nothing else: the episodes go on."""
        sim = self._sim
        sim.require_begun()
        fields, layout = sim.batch.games.read(), sim.game.translation.layout
        members = layout.values(fields["state"])
        members = {
            name: each.astype(object) if each.dtype.kind in "iu" else each for name, each in members.items()
        }
        for row, instance in self._each([*values]):
            for name, value in instance.members_for(route, values[row]).items():
                members[name][row] = value
        try:
            fields["state"] = layout.words(members, sim.num_games)
        except OutsideRanges as outside:
            sim.batch.widen(sim.game.widened(outside.ranges))
            return self._write(route, values)
        sim.batch.games.write(fields)


def _is_kept(value: Any) -> bool:
    return isinstance(value, (*_CONTAINERS, tuple, str, int, float, np.generic))


def _size(container: Any) -> int:
    return container.size if isinstance(container, np.ndarray) else len(container)


def _is_data(value: Any) -> bool:
    return not callable(value) and not hasattr(value, "__dict__")


def _are_equal(one: Any, other: Any) -> bool:
    if isinstance(one, GENERATORS) and type(one) is type(other):
        return _are_equal(*(proxies.model_of(each).state for each in (one, other)))
    if type(one) is not type(other) or isinstance(one, np.ndarray):
        return type(one) is type(other) and np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    with contextlib.suppress(ValueError):  # It holds arrays.
        if one == other or not isinstance(one, list | tuple | dict):
            return bool(one == other or one != one or not _is_data(one))
    pairs = zip(*(each.items() if isinstance(each, dict) else each for each in (one, other)), strict=False)
    return len(one) == len(other) and all(_are_equal(*pair) for pair in pairs)
