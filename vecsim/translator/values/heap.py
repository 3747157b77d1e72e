"""The objects that `__init__` left, and which attribute each belongs to."""

import enum
import types
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values.kinds import (
    UNBOUND,
    Origin,
    Place,
    Record,
    Route,
    are_numbers,
    is_constant,
    is_number,
)

_Found = tuple[Any, Route, Place | None]  # an object, the way to it, and the attribute that holds it
_HARMLESS = {"__init__", "__new__", "__repr__", "__str__", "__format__", "__reduce__", "__reduce_ex__"}
_BINDING = (types.FunctionType, classmethod, staticmethod, types.MemberDescriptorType)


def is_frozen(kind: type) -> bool:
    """Whether it is a frozen dataclass."""
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def class_of(value: Any) -> type:
    return value.kind if isinstance(value, Record) else type(value)


def member_of(kind: type, name: str) -> Any:
    """As it stands in the class or a base, or UNBOUND."""
    for base in kind.__mro__:
        if name in (members := vars(base)):
            return members[name]
    return UNBOUND


def own_method(value: Any, name: str) -> Any:
    """A special method that the user's class defines, or None."""
    if not isinstance(value, Record | tuple) and not is_constant(value):
        return None
    method = member_of(class_of(value), name)
    is_written = isinstance(method, types.FunctionType) or hasattr(method, "cache_info")
    return method if is_written and not (is_foreign(method) or is_generated(method)) else None


def own_overrides(kind: type, base: type) -> list[str]:
    """The special methods that the user has given a subclass, and the others that hide the base's."""
    return [
        name
        for own in kind.__mro__
        if not is_foreign(own)
        for name, member in vars(own).items()
        if isinstance(member, types.FunctionType | property) and name not in _HARMLESS
        if not (is_foreign(getattr(member, "fget", member)) or is_generated(member))
        if (name.startswith("__") and name.endswith("__")) or hasattr(base, name)
    ]


def own_attributes(owner: Any) -> dict[str, Any]:
    """Its `__dict__`, which no hook of its class gets to see being read."""
    try:
        return object.__getattribute__(owner, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def stored_in(owner: Any, name: str) -> Any:
    """An attribute that can be had without running any of the class's code, or UNBOUND."""
    if name in (own := own_attributes(owner)):
        return own[name]
    if not isinstance(member := member_of(type(owner), name), _BINDING):
        return UNBOUND if hasattr(type(member), "__get__") else member
    try:
        return member.__get__(owner, type(owner))
    except AttributeError:  # an empty slot
        return UNBOUND


class AllKeys(tuple[Hashable, ...]):
    """The last step of a route that leads to all the values of a dict, as one list."""

    def __repr__(self) -> str:
        return "..."


class Heap:
    def __init__(self, game: object = None) -> None:
        self._routes: dict[int, Route] = {}
        self._places: dict[tuple[int, Hashable], Place] = {}
        self._origins: dict[int, tuple[Origin, Any]] = {}  # with the object, so that its id stays its own
        self._met_again: set[int] = set()
        self._owners: dict[Place, Any] = {}
        self._holders: dict[int, list[int]] = {}  # by an object: those that hold it
        self._reaching: tuple[set[Place], set[int]] = set(), set()
        self._packed: dict[int, tuple[Place, dict[Hashable, int]]] = {}
        self._remembered: dict[Hashable, Any] = {}
        # Breadth first: the shortest route to an object is the least likely to pass through the state.
        waiting: deque[_Found] = deque([] if game is None else [(game, (), None)])
        while waiting:
            holder, route, place = waiting.popleft()
            for found in self._visit(holder, route, place):
                self._holders.setdefault(id(found[0]), []).append(id(holder))
                waiting.append(found)

    def owns(self, owner: Any) -> bool:
        return id(owner) in self._routes

    def is_shared(self, owner: Any) -> bool:
        """Whether `__init__` left it in two places."""
        return id(owner) in self._met_again

    def place(self, owner: Any, name: Hashable) -> Place | None:
        """None unless the game holds the owner."""
        if (route := self._routes.get(id(owner))) is None:
            return None
        if (key := (id(owner), name)) not in self._places:
            is_item = isinstance(owner, dict)
            initial = dict.get(owner, name, UNBOUND) if is_item else stored_in(owner, str(name))
            self._places[key] = Place((*route, (is_item, name)), initial)
            self._owners[self._places[key]] = owner
        return self._places[key]

    def all_values(self, mapping: dict[Hashable, Any]) -> Place:
        if id(mapping) not in self._packed:
            place = Place((*self._routes[id(mapping)], (True, AllKeys(mapping))), [*mapping.values()])
            self.origin(place.initial).place, self._owners[place] = place, mapping
            self._packed[id(mapping)] = place, {key: position for position, key in enumerate(mapping)}
        return self._packed[id(mapping)][0]

    def position(self, mapping: dict[Hashable, Any], key: Hashable) -> int:
        """Of a key's value in the list of `all_values`."""
        return self._packed[id(mapping)][1][key]

    def reaches(self, value: Any, places: set[Place]) -> bool:
        """Whether one of the places is its own, or of something that it holds."""
        if places != self._reaching[0]:
            found, waiting = set(), [id(self._owners.get(place)) for place in places]
            while waiting:
                if (each := waiting.pop()) not in found:
                    found.add(each)
                    waiting += self._holders.get(each, ())
            self._reaching = places, found
        return self.owns(value) and id(value) in self._reaching[1]

    def remembered(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """It is made once. What that leaves in the caches of the game's objects is taken out again."""
        if key not in self._remembered:
            try:
                self._remembered[key] = make()
            finally:
                for place, owner in self._owners.items():
                    if place.initial is UNBOUND:
                        own_attributes(owner).pop(str(place.route[-1][1]), None)
        return self._remembered[key]

    def origin(self, constant: Any, key: Hashable = None) -> Origin:
        """Of an array or a list. One that is new gets `key`, or without one counts as a global."""
        root = _root_of(constant)
        return self._origins.setdefault(id(root), (Origin(key=key, is_constant=True), root))[0]

    def place_of(self, constant: Any) -> Place | None:
        """The attribute in which `__init__` left an array or a list."""
        found = self._origins.get(id(_root_of(constant)))
        return found[0].place if found else None

    def _visit(self, value: Any, route: Route, place: Place | None) -> Iterator[_Found]:
        if isinstance(value, np.ndarray | list):
            if id(root := _root_of(value)) in self._origins:
                origin = self.origin(value)
                origin.is_shared |= origin.place is not place or value is root
                return
            self.origin(value).place = place
        if isinstance(value, list | tuple):
            for index, item in () if are_numbers(value) else enumerate(value):
                if not is_number(item):
                    yield item, (*route, (True, index)), place
        elif id(value) in self._routes:
            self._met_again.add(id(value))
        elif (names := _names_in(value)) is not None:
            self._routes[id(value)] = route
            for name in names:
                if (inner := self.place(value, name)) and not is_number(inner.initial):
                    yield inner.initial, inner.route, inner


def _root_of(constant: Any) -> Any:
    while isinstance(constant, np.ndarray) and isinstance(constant.base, np.ndarray):
        constant = constant.base
    return constant


def _names_in(value: Any) -> list[Hashable] | None:
    """Of an object whose attributes or entries the rules might assign."""
    if isinstance(value, dict):
        return list(dict.keys(value))
    if isinstance(value, enum.Enum | type) or (
        is_foreign(type(value)) and type(value) is not types.SimpleNamespace
    ):
        return None
    members = (pair for kind in type(value).__mro__ for pair in vars(kind).items())
    slots = (name for name, member in members if isinstance(member, types.MemberDescriptorType))
    return [*own_attributes(value), *(name for name in slots if name != "__dict__")]
