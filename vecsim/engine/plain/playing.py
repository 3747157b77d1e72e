"""One instance of a game, played as the engine plays its compiled rules."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain.private import PrivateRules
from vecsim.engine.positions import attributes
from vecsim.translator.source.copying import true_copy

State = dict[str, Any]  # the attributes that the rules change, by their paths


class PlainGame:
    """The instance is a copy, with these parameters in place of its own."""

    def __init__(self, game: PythonGame, parameters: Mapping[str, NDArray[Any]], rules: PrivateRules) -> None:
        self.instance: Any = attributes.with_parameters(game, parameters)
        self.rules = rules
        self._routes = {path: each.route for path, each in game.translation.layout.attributes.items()}
        lasting = self.instance.persistent or ()
        self.persistent = [path for path, route in self._routes.items() if route[0][1] in lasting]
        self.first = self.read()

    def call(self, name: str, *arguments: object) -> Any:
        return self.rules.run(getattr(self.instance, name), *arguments)

    def copy(self, rules: PrivateRules, *shared: object) -> Self:
        """The copy shares the parameters, and those objects."""
        other, instance = copy.copy(self), self.instance
        shared += tuple(getattr(instance, name) for name in instance.parameters)
        memo = {id(each): each for each in shared}
        other.rules, (other.instance, other.first) = rules, true_copy((instance, self.first), memo)
        return other

    def read(self) -> State:
        return {path: _copied(attributes.found(self.instance, route)) for path, route in self._routes.items()}

    def write(self, state: State) -> None:
        for path, value in state.items():
            attributes.put(self.instance, self._routes[path], _copied(value))

    def restore(self) -> None:
        """Does what the engine does before `reset`."""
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


def record_of(kind: type, fields: Mapping[str, Any]) -> Any:
    record: object = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def _copied(value: Any) -> Any:
    """What holds no array or list stays the same object, since the rules may compare constants with `is`."""
    if isinstance(value, int | float | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list):
        return [_copied(item) for item in value]
    fields = fields_of(value)
    parts = value if isinstance(value, tuple) else list((fields or {}).values())
    copies = [_copied(part) for part in parts]
    if all(new is old for new, old in zip(copies, parts, strict=True)):
        return value
    if fields:
        return record_of(type(value), dict(zip(fields, copies, strict=True)))
    return tuple.__new__(type(value), copies)
