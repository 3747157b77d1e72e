"""An instance of a Python game's class on the host, which holds the state of one game at a time."""

import enum
import types
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler.headers import PythonGame
from vecsim.translator.interfaces.arena import documents, reading
from vecsim.translator.interfaces.arena.schema import Held
from vecsim.translator.interfaces.layout import Field, OneOf, Optional, Parts
from vecsim.translator.interfaces.values import CONTAINERS, State, value_of
from vecsim.translator.library import proxies
from vecsim.translator.source.copying import true_copy
from vecsim.translator.values.heap import found, member_of, own_attributes
from vecsim.translator.values.kinds import LIST, TUPLE, UNBOUND, Route, path_of
from vecsim.translator.values.species import Role


class Dropped:
    """Stands for a log that compiled rules have not kept."""

    def __init__(self, name: str) -> None:
        self._name = name

    def refuse(self, *_: object) -> NoReturn:
        raise AttributeError(
            f"the rules only add to `{self._name}`, so it was dropped; make the environment with "
            f"keep=({self._name!r},) to have it"
        )

    __getitem__ = __iter__ = __len__ = __contains__ = refuse

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else self.refuse()


class Instance:
    """It copies the game's own instance, and shares the arrays of the parameters that it is given."""

    def __init__(self, game: PythonGame, parameters: Mapping[str, NDArray[Any]]) -> None:
        self._model, self._rules = game.instance, game.translation
        shared = (game.instance.observation_space, game.instance.action_space, *map(self._first, parameters))
        self._copies: dict[int, Any] = {id(each): each for each in shared}
        self.models: dict[Any, Any] = {
            each.name: true_copy(each.model) for each in self._rules.layout.proxies
        }
        self.reals: dict[Any, Any] = {}
        for real, model, name, _ in self._rules.layout.proxies:
            if type(model) in proxies.STANDS_FOR:
                self.reals[name] = self._copies[id(model)] = self._copies[id(real)] = proxies.real_of(
                    self.models[name]
                )
        self.game: Any = true_copy(self._model, self._copies)
        self.set_parameters(parameters)
        routes = {each.route for each in self._rules.layout.attributes.values() if not each.is_apart}
        self.owners = {
            route: found(self.game, route[:-1])
            for route in routes
            if any(route[:length] in routes for length in range(1, len(route)))
        }

    def at(self, route: Route) -> Any:
        return found(*start_of(self.game, self.owners, route))

    def set_parameters(self, parameters: Mapping[str, NDArray[Any]]) -> None:
        for name, values in parameters.items():
            value, is_state = _like(self._first(name), values), name in self._rules.layout.attributes
            put(
                self.game,
                self._rules.routes[name],
                true_copy(np.array(value) if isinstance(value, np.ndarray) else value) if is_state else value,
            )

    def load(self, state: State) -> Any:
        """Gives the instance, which now holds that state."""
        schema = self._rules.layout.schema
        self.graph = schema and reading.read(schema, state, self._copies)
        for each in self._rules.layout.attributes.values():
            if isinstance(each.layout, Held):
                if self.graph and each.layout.path in self.graph.values and not each.is_apart:
                    put(*start_of(self.game, self.owners, each.route), self.graph.values[each.layout.path])
                continue
            owner, route = (
                (self.models[each.route[0][1]], each.route[1:])
                if each.is_apart
                else start_of(self.game, self.owners, each.route)
            )
            put(owner, route, self.value_of(each.layout, state))
        for name, real in self.reals.items():
            proxies.real_of(self.models[name], real)
        return self.game

    def document(self) -> bytes:
        """Gives the objects that it holds by now, as a file would. It must have been loaded."""
        assert self.graph
        assert self._rules.layout.schema
        for each in self._rules.layout.attributes.values():
            if isinstance(each.layout, Held) and each.layout.path and not each.is_apart:
                self.graph.values[each.layout.path] = self.at(each.route)
        return documents.dumps(self._rules.layout.schema, self.graph)

    @property
    def constants(self) -> dict[int, Any]:
        """Gives, by their ids, the objects outside the state to which those in the arena may lead."""
        schema = self._rules.layout.schema
        kinds = (each.kind for each in schema.kinds.values() if each.role is Role.CONSTANT) if schema else ()
        return {id(own): own for each in (self._model, *kinds) for own in [self._copies.get(id(each), each)]}

    def drop_logs(self) -> None:
        for route in self._rules.env.dropped if self._rules.env else ():
            put(self.game, route, Dropped(str(route[-1][1])))

    def value_of(self, layout: Any, state: State) -> Any:
        return value_of(layout, state, self._copies)

    def members_for(self, route: Route, value: Any) -> dict[str, Any]:
        """Gives the members that change if the attribute is set in the game that it holds."""
        attributes = self._rules.layout.attributes.values()
        names = [
            name
            for name, real in self.reals.items()
            if real is found(self.game, route) and type(real) is type(value)
        ]
        try:
            if not names:
                return dict(self._members({each.route: each.layout for each in attributes}[route], value))
            model, own = (
                proxies.model_of(value),
                (each for each in attributes if each.route[0][1] is names[0]),
            )
            return dict(
                pair for each in own for pair in self._members(each.layout, found(model, each.route[1:]))
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ValueError(
                f"`{path_of(route)}` is compiled for the values that the rules give it, and not for {value!r}"
            ) from None

    def _members(self, layout: Any, value: Any) -> Iterator[tuple[str, Any]]:
        match layout:
            case Field(name=name, shape=shape, tag=tag):
                if np.shape(value) != shape or np.asarray(value).dtype.kind not in "biuf":
                    raise ValueError
                yield name, value
                yield from [(tag, _tags(layout, value))] if tag else ()
            case OneOf(place, options):
                yield (
                    place.name,
                    [_is_same(self._copies.get(id(each), each), value) for each in options].index(True),
                )
            case Optional(is_there, inner, is_unset):
                yield is_there.name, (is_given := value is not (UNBOUND if is_unset else None))
                yield from self._members(inner, value) if is_given else ()
            case Parts(kind, parts):
                if (kind is dict and value.keys() - parts.keys()) or (
                    issubclass(kind, tuple) and len(value) != len(parts)
                ):
                    raise ValueError
                for key, part in parts.items():
                    yield from self._members(part, _part_of(value, key))
            case _ if value is not None:
                raise ValueError

    def _first(self, parameter: str) -> Any:
        return found(self._model, self._rules.routes[parameter])


def holds(layout: Any, value: Any) -> bool:
    """Says whether the state has room for a value of that very type."""
    match layout:
        case Field(kinds=kinds, cases=cases):
            if np.shape(value) != layout.shape or isinstance(value, np.ndarray) == (
                kinds[:1] in ("", LIST, TUPLE)
            ):
                return False
            given = (
                {value.dtype.type}
                if isinstance(value, np.ndarray)
                else set(map(type, np.array(value, object).flat))
            )
            known = {
                case.dtype.type if isinstance(value, np.ndarray) else case.python_class
                for case in cases or (layout.type,)
            }
            return given <= known | {layout.enum}
        case OneOf(_, options):
            return any(_is_same(each, value) or not isinstance(each, str | enum.Enum) for each in options)
        case Optional(_, inner, is_unset):
            return value is (UNBOUND if is_unset else None) or holds(inner, value)
        case Parts(kind, parts) if issubclass(kind, tuple):
            return (
                isinstance(value, tuple)
                and len(value) == len(parts)
                and all(map(holds, parts.values(), value))
            )
        case Parts(kind, parts):
            return isinstance(value, CONTAINERS.get(kind, kind)) and all(
                holds(part, _part_of(value, key)) for key, part in parts.items()
            )
    return value is None


def _part_of(value: Any, key: Any) -> Any:
    if type(value) in CONTAINERS.values() and key != "maxlen":
        return list(value)
    return found(value, ((isinstance(value, tuple | dict), key),))


def _is_same(option: Any, value: Any) -> bool:
    return option is value or (isinstance(option, str | bytes | tuple) and bool(option == value))


def _tags(field: Field, value: Any) -> NDArray[np.uint8]:
    tags = {case.python_class: case.tag for case in field.cases}
    if isinstance(value, np.ndarray):
        return np.full(value.shape, tags.get(value.dtype.type, 0), np.uint8)
    return np.vectorize(lambda number: tags.get(type(number), 0), [np.uint8])(np.array(value, object))  # type: ignore[no-any-return]


def _like(model: Any, values: NDArray[Any]) -> Any:
    """Puts a parameter in the containers that `__init__` gave it."""
    if isinstance(model, np.ndarray):
        return np.broadcast_to(values, values.shape)  # read-only
    if isinstance(model, list | tuple):
        items = [_like(model[0], item) for item in values]
        return items if isinstance(model, list) else tuple.__new__(type(model), items)
    return values[()] if isinstance(model, np.generic) else values.item()


def start_of(game: Any, owners: Mapping[Route, Any], route: Route) -> tuple[Any, Route]:
    """A route goes through what `__init__` left, but the rules may have put other objects on its way."""
    return (owners[route], route[-1:]) if route in owners else (game, route)


def put(game: Any, route: Route, value: Any) -> None:
    """The rules have passed the value through any `__setattr__` already."""
    owner, (is_item, key) = found(game, route[:-1]), route[-1]
    if not is_item and isinstance(slot := member_of(type(owner), str(key)), types.MemberDescriptorType):
        slot.__set__(owner, value)
        if value is UNBOUND:
            slot.__delete__(owner)
        return
    entries: Any = owner if is_item else own_attributes(owner)
    base: Any = OrderedDict if isinstance(entries, OrderedDict) else dict
    base.__setitem__(entries, key, value)
    if value is UNBOUND:
        base.__delitem__(entries, key)
