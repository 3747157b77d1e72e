"""The objects that `__init__` left, and which attribute each belongs to."""

import enum
import types
from collections import deque
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values.kinds import UNBOUND, Origin, Place, Record, Route, is_constant, is_number

_Found = tuple[Any, Route, Place | None]  # an object, the way to it, and the attribute that holds it


def is_frozen(kind: type) -> bool:
    """Whether it is a frozen dataclass."""
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def own_method(value: Any, name: str) -> Any:
    """A special method that the user's class defines, or None."""
    kind = value.kind if isinstance(value, Record) else type(value)
    if not isinstance(value, Record | tuple) and not is_constant(value):
        return None
    method = getattr(kind, name, None)
    is_written = isinstance(method, types.FunctionType) and not is_generated(method)
    return method if is_written and not is_foreign(method) else None


class Heap:
    def __init__(self, game: object = None) -> None:
        self._routes: dict[int, Route] = {}
        self._places: dict[tuple[int, Hashable], Place] = {}
        self._origins: dict[int, tuple[Origin, Any]] = {}  # with the object, so that its id stays its own
        self._met_again: set[int] = set()
        # Breadth first: the shortest route to an object is the least likely to pass through the state.
        waiting: deque[_Found] = deque([] if game is None else [(game, (), None)])
        while waiting:
            waiting += self._visit(*waiting.popleft())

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
            initial = owner.get(name, UNBOUND) if is_item else getattr(owner, str(name), UNBOUND)
            self._places[key] = Place((*route, (is_item, name)), initial)
        return self._places[key]

    def origin(self, constant: Any, key: Hashable = None) -> Origin:
        """Of an array or a list. One that is new gets `key`, or without one counts as a global."""
        root = _root_of(constant)
        return self._origins.setdefault(id(root), (Origin(key=key, is_constant=True), root))[0]

    def _visit(self, value: Any, route: Route, place: Place | None) -> Iterator[_Found]:
        if isinstance(value, np.ndarray | list):
            if id(root := _root_of(value)) in self._origins:
                origin = self.origin(value)
                origin.is_shared |= origin.place is not place or value is root
                return
            self.origin(value).place = place
        if isinstance(value, list | tuple):
            for index, item in enumerate(value):
                if not is_number(item):
                    yield item, (*route, (True, index)), place
        elif id(value) in self._routes:
            self._met_again.add(id(value))
        elif (names := _names_in(value)) is not None:
            self._routes[id(value)] = route
            for name in names:
                if inner := self.place(value, name):
                    yield inner.initial, inner.route, inner


def _root_of(constant: Any) -> Any:
    while isinstance(constant, np.ndarray) and isinstance(constant.base, np.ndarray):
        constant = constant.base
    return constant


def _names_in(value: Any) -> list[Hashable] | None:
    """Of an object whose attributes or entries the rules might assign."""
    if isinstance(value, dict):
        return list(value)
    if isinstance(value, enum.Enum | type) or (
        is_foreign(type(value)) and type(value) is not types.SimpleNamespace
    ):
        return None
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
    return [*getattr(value, "__dict__", ()), *slots]
