"""Gives an attribute of compiled environments new values: in the states, as a parameter, or compiled in."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.engine.positions import instances
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.envs.compiled.stand_in import OBJECTS, StandIn, are_equal
from vecsim.translator.errors import TranslationError
from vecsim.translator.interfaces.arena import batches
from vecsim.translator.interfaces.arena.schema import Held
from vecsim.translator.interfaces.envs import making
from vecsim.translator.interfaces.layout import OutsideRanges
from vecsim.translator.source.copying import GENERATORS, true_copy
from vecsim.translator.values.heap import found
from vecsim.translator.values.kinds import Route, path_of

_MOST_EXAMPLES = 8  # of values that the rules are compiled again to hold


class Assignment:
    """`values` is by row. `stand_in` gives the one for the present translation."""

    def __init__(
        self, sim: CompiledSimulator, stand_in: Callable[[], StandIn], route: Route, values: dict[int, Any]
    ) -> None:
        self._sim, self._stand_in, self._route, self._values = sim, stand_in, route, values
        self._name, self._first = path_of(route), next(iter(values.values()))
        self._is_shared = len(values) == sim.num_games and all(
            are_equal(self._first, each) for each in values.values()
        )

    def make(self) -> None:
        sim, route, values = self._sim, self._route, self._values.values()
        rules, forms = sim.game.translation, {making.form_of(each): each for each in values}
        layouts = {each.route: each.layout for each in rules.layout.attributes.values()}
        parameters = {own: name for name, own in rules.routes.items()}
        if route == OBJECTS:
            self._write_objects(self._values)
        elif all(isinstance(each, GENERATORS) for each in values):
            self._write()
        elif isinstance(held := layouts.get(route), Held) and held.path and sim.has_begun:
            try:
                self._write_objects(self._documents())
            except ValueError:
                self._make_room([*values][:_MOST_EXAMPLES])
                self._write_objects(self._documents())
        elif route in layouts and sim.has_begun and not isinstance(held, Held):
            self._make_room([each for each in forms.values() if not instances.holds(layouts[route], each)])
            self._write()
        elif route in parameters and forms.keys() == {making.form_of(found(sim.game.instance, route))}:
            sim.parameters[parameters[route]] = self._parameter()
        else:
            self._compile_in(is_state=route in layouts)

    def _make_room(self, examples: list[Any]) -> None:
        """The rules compute with each value's own type, so a new one needs another translation."""
        adapter = self._sim.game.instance
        more = ((self._route, true_copy(each)) for each in examples)
        try:
            if examples:
                self._sim.vary(adapter.but(examples=(*adapter.examples, *more)))
        except TranslationError as error:
            raise ValueError(f"the compiled rules cannot take {examples[0]!r} for `{self._name}`") from error

    def _parameter(self) -> Any:
        """Gives one value for all, if that will do."""
        if self._is_shared:
            return self._first
        everyone, values, stand_in = range(self._sim.num_games), dict(self._values), self._stand_in()
        for row in stand_in.each([row for row in everyone if row not in values]):
            values[row] = stand_in.copied(found(stand_in.adapter, self._route))
        return np.array([values[row] for row in everyone])

    def _compile_in(self, is_state: bool) -> None:
        """A number becomes a parameter, unless the rules need it as a constant."""
        sim, route, name, first = self._sim, self._route, self._name, self._first
        adapter = making.own_copy(sim.game.instance).without_parameter(route)
        instances.put(adapter, route, true_copy(first))
        if all(map(making.is_numeric, self._values.values())):
            rows = self._parameter()
            if (
                not np.ndim(first) and np.asarray(first).dtype != np.asarray(rows).dtype
            ):  # Ints have met floats.
                instances.put(adapter, route, rows[0].item())
            with contextlib.suppress(*[TranslationError] * self._is_shared):
                varied = adapter.with_parameters({name: route}, are_own=is_state)
                return sim.vary(varied.but(typed=(*adapter.typed, name)), {name: rows})
        if not self._is_shared:
            raise ValueError(
                f"only numbers and arrays can differ between environments, so give all the same `{name}`"
            )
        sim.vary(adapter)

    def _write(self) -> None:
        """Changes the state, and nothing else: the episodes go on."""
        sim, stand_in = self._sim, self._stand_in()
        sim.require_begun()
        fields, layout = sim.batch.games.read(), sim.game.translation.layout
        members = layout.values(fields["state"])
        members |= {name: each.astype(object) for name, each in members.items() if each.dtype.kind in "iu"}
        for row in stand_in.each([*self._values]):
            for name, value in stand_in.instance.members_for(self._route, self._values[row]).items():
                members[name][row] = value
        try:
            fields["state"] = layout.words(members, sim.num_games)
        except OutsideRanges as outside:
            sim.batch.widen(sim.game.widened(outside.ranges))
            return self._write()
        sim.batch.games.write(fields)

    def _documents(self) -> dict[int, bytes]:
        stand_in, documents = self._stand_in(), {}
        for row in stand_in.each([*self._values]):
            old = found(stand_in.adapter, self._route)
            instances.put(stand_in.adapter, self._route, true_copy(self._values[row]))
            try:
                documents[row] = stand_in.instance.document()
            finally:
                instances.put(stand_in.adapter, self._route, old)
        return documents

    def _write_objects(self, documents: dict[int, bytes]) -> None:
        sim = self._sim
        fields, layout = sim.batch.games.read(), sim.game.translation.layout
        try:
            own = batches.of_documents(layout, np.array([*documents.values()]))
            fields["state"] = layout.words(
                batches.with_rows(layout.values(fields["state"]), [*documents], own), sim.num_games
            )
        except OutsideRanges as outside:
            sim.batch.widen(sim.game.widened(outside.ranges))
            return self._write_objects(documents)
        sim.batch.games.write(fields)
