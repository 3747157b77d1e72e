"""One instance of a game, played as the engine plays its compiled rules."""

import collections
import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain.private import PrivateRules
from vecsim.engine.positions import instances
from vecsim.translator.interfaces.values import record_of
from vecsim.translator.source.copying import GENERATORS, true_copy
from vecsim.translator.values.heap import found
from vecsim.translator.values.kinds import UNBOUND

State = dict[str, Any]  # the attributes that the rules change, by their paths


class Objects(dict[str, Any]):
    """The state of rules that have an arena, whose attributes may share their parts."""


class PlainGame:
    """The instance is a copy, with these parameters in place of its own."""

    def __init__(self, game: PythonGame, parameters: Mapping[str, NDArray[Any]], rules: PrivateRules) -> None:
        made = instances.Instance(game, parameters)
        self.instance: Any = made.game
        self._constants = made.constants if game.has_arena else None
        self.rules, self._owners = rules, made.owners
        own = {path: each for path, each in game.translation.layout.attributes.items() if not each.is_apart}
        self._routes = {path: each.route for path, each in own.items()}
        self.persistent = [path for path, each in own.items() if each.lasts]
        self.first = self.read()

    def call(self, name: str, *arguments: object) -> Any:
        return self.rules.run(getattr(self.instance, name), *arguments)

    def copy(self, rules: PrivateRules, *shared: object) -> Self:
        """The copy shares the parameters, and those objects."""
        other, instance = copy.copy(self), self.instance
        shared += tuple(getattr(instance, name) for name in instance.parameters)
        memo = {id(each): each for each in shared}
        other.instance, other.first, owners = true_copy(
            (instance, self.first, [*self._owners.values()]), memo
        )
        other.rules, other._owners = rules, dict(zip(self._owners, owners, strict=True))
        if self._constants:
            other._constants = {
                id(own): own for each in self._constants.values() for own in [memo.get(id(each), each)]
            }
        return other

    def read(self) -> State:
        return self._copies({path: found(*self._start_of(path)) for path in self._routes})

    def write(self, state: State) -> None:
        for path, value in self._copies(state).items():
            if path in self._routes:
                instances.put(*self._start_of(path), value)

    def _start_of(self, path: str) -> tuple[Any, Any]:
        return instances.start_of(self.instance, self._owners, self._routes[path])

    def _copies(self, state: State) -> State:
        """Two attributes may hold one generator. One that is never asked need not be copied."""
        generators = {id(each): each for each in state.values() if isinstance(each, GENERATORS)}
        generators = generators if self.rules.chance.is_total else copy.deepcopy(generators)
        if self._constants:
            return Objects(true_copy(dict(state), self._constants | generators | {id(UNBOUND): UNBOUND}))
        return {path: generators.get(id(value)) or _copied(value) for path, value in state.items()}

    def restore(self) -> None:
        """Does what the engine does before a Game's `reset`."""
        if not self.persistent:
            self.rules.chance.forget()
        self.write({path: value for path, value in self.first.items() if path not in self.persistent})

    def mover(self) -> int:
        return int(self.call("mover")) if self.instance.players > 1 and not self.instance.simultaneous else 0

    def observe(self, player: int) -> Any:
        return self.call("observe", player) if self.instance.players > 1 else self.call("observe")

    def legal(self) -> NDArray[np.bool_] | None:
        """It has a row for each player if they move at once."""
        if not hasattr(self.instance, "legal"):
            return None
        if self.instance.simultaneous:
            return np.array([self.call("legal", player) for player in range(self.instance.players)], bool)
        return np.array(self.call("legal"), bool)


def fields_of(record: Any) -> dict[str, Any] | None:
    """Gives None unless it is a frozen dataclass, which is the only kind of object that is a value."""
    if isinstance(record, type) or not getattr(
        getattr(record, "__dataclass_params__", None), "frozen", False
    ):
        return None
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _copied(value: Any) -> Any:
    """What holds no array or list stays the same object, since the rules may compare constants with `is`."""
    if isinstance(value, int | float | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list):
        return [_copied(item) for item in value]
    if type(value) is set:
        return value.copy()
    if type(value) is collections.deque:
        return collections.deque(map(_copied, value), value.maxlen)
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    fields = fields_of(value)
    parts = value if isinstance(value, tuple) else list((fields or {}).values())
    copies = [_copied(part) for part in parts]
    if all(new is old for new, old in zip(copies, parts, strict=True)):
        return value
    if fields:
        return record_of(type(value), dict(zip(fields, copies, strict=True)))
    return tuple.__new__(type(value), copies)
