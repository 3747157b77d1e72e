"""The objects that `__init__` left, and which attribute each belongs to."""

import enum
import gc
import types
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.source.copying import has_plain_new
from vecsim.translator.values.kinds import (
    UNBOUND,
    Apart,
    Origin,
    Place,
    Record,
    Ref,
    Route,
    are_numbers,
    is_constant,
    is_number,
    path_of,
)

_Found = tuple[Any, Route, Place | None]  # an object, the way to it, and the attribute that holds it
_HARMLESS = {"__init__", "__new__", "__repr__", "__str__", "__format__", "__reduce__", "__reduce_ex__"}
_BINDING = (types.FunctionType, classmethod, staticmethod, types.MemberDescriptorType)


def is_frozen(kind: type) -> bool:
    """Whether it is a frozen dataclass."""
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def class_of(value: Any) -> type:
    return value.kind if isinstance(value, Record | Ref) else type(value)


def member_of(kind: type, name: str) -> Any:
    """As it stands in the class or a base, or UNBOUND."""
    for base in kind.__mro__:
        if name in (members := vars(base)):
            return members[name]
    return UNBOUND


def own_method(value: Any, name: str) -> Any:
    """A special method that the user's class defines, or None. All the classes of a Ref must agree on it."""
    if not isinstance(value, Record | Ref | tuple) and not is_constant(value):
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


def found(owner: Any, route: Route) -> Any:
    """Gives what is stored there, or UNBOUND. It runs none of the user's hooks."""
    for is_item, key in route:
        if isinstance(owner, dict) and is_item:
            owner = dict.get(owner, key, UNBOUND)
        elif owner is not UNBOUND:
            owner = owner[key] if is_item else stored_in(owner, str(key))
    return owner


class AllKeys(tuple[Hashable, ...]):
    """The last step of a route that leads to all the values of a dict, as one list."""

    def __repr__(self) -> str:
        return "..."


class Proxy(NamedTuple):
    """The rules see the model, whose attributes may be state, in the place of a library's object."""

    real: Any  # None if the rules made it, or if it is a global generator
    model: Any
    name: Apart
    route: Route = ()  # to the real one


class Heap:
    """`model_of` gives the model of an object that needs one, and otherwise None."""

    def __init__(self, game: object = None, model_of: Callable[[Any], Any] = lambda _: None) -> None:
        self.game, self._model_of = game, model_of
        self.proxies: dict[Hashable, Proxy] = {}  # by the id of the real object, if there is one
        self.read: set[Place] = set()  # by the rules, in any round
        self.module_reads: set[tuple[str, str]] = set()
        self._reals: dict[int, Any] = {}  # by the id of the model
        self._routes: dict[int, Route] = {}
        self._places: dict[tuple[int, Hashable], Place] = {}
        self._origins: dict[int, tuple[Origin, Any]] = {}  # with the object, so that its id stays its own
        self._met: set[int] = set()
        self._met_again: set[int] = set()
        self._owners: dict[Place, Any] = {}
        self._holders: dict[int, list[Any]] = {}  # by the id of an object: those that hold it
        self._ways: dict[int, Route] = {}  # to any object, by its id
        self._reaching: tuple[set[Place], set[int]] = set(), set()
        self._packed: dict[int, tuple[Place, dict[Hashable, int]]] = {}
        self._remembered: dict[Hashable, Any] = {}
        if game is not None:
            self._take_in(game, ())

    def _take_in(self, root: Any, start: Route) -> None:
        """It goes breadth first, as the shortest route is the least likely to pass through the state."""
        waiting: deque[_Found] = deque([(root, start, None)])
        while waiting:
            holder, route, place = waiting.popleft()
            for each in self._visit(holder, route, place):
                self._holders.setdefault(id(root_of(each[0])), []).append(holder)
                self._ways.setdefault(id(root_of(each[0])), each[1])
                waiting.append(each)

    def owns(self, owner: Any) -> bool:
        return id(owner) in self._routes

    def holders_of(self, value: Any) -> list[Any]:
        """Gives none for what all games share. That of a model is the model's own business."""
        is_of_model = any(isinstance(key, Apart) for _, key in self._ways.get(id(value), ())[:1])
        return [] if is_of_model else self._holders.get(id(value), [])

    def owner_of(self, place: Place) -> Any:
        return self._owners.get(place)

    def way_to(self, value: Any) -> Route:
        return self._ways.get(id(value), ((False, "an object"),))

    def is_plain_object(self, value: Any) -> bool:
        """Says whether it is of a class of the user's, and is neither the game nor a part of its frame."""
        is_frame = (
            value is self.game
            or isinstance(value, gymnasium.Env | gymnasium.Space | dict)
            or self.is_model(value)
        )
        return not is_frame and _names_in(value) is not None and has_plain_new(type(value))

    def proxy(
        self, key: Hashable, name: str, make: Callable[[], Any], real: Any = None, route: Route = ()
    ) -> Proxy:
        if key not in self.proxies:
            self.proxies[key] = made = Proxy(real, make(), Apart(name), route)
            self._reals[id(made.model)] = real
            self._take_in(made.model, ((False, made.name),))
        return self.proxies[key]

    def modelled(self, value: Any) -> Any:
        return proxy.model if (proxy := self.proxies.get(id(value))) else value

    def is_model(self, value: Any) -> bool:
        return id(value) in self._reals

    def real(self, value: Any) -> Any:
        return value if (real := self._reals.get(id(value))) is None else real

    def places_with(self, initial: Any) -> list[Place]:
        return [place for place in self._owners if place.initial is initial]

    def places(self) -> list[Place]:
        return [*self._owners]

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
            own = (*route, (is_item, name))
            self._places[key] = Place(own, self._model_for(initial, own))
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
                    waiting += map(id, self._holders.get(each, ()))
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
        root = root_of(constant)
        return self._origins.setdefault(id(root), (Origin(key=key, constant=root, is_constant=True), root))[0]

    def place_of(self, constant: Any) -> Place | None:
        """The attribute in which `__init__` left an array or a list."""
        found = self._origins.get(id(root_of(constant)))
        return found[0].place if found else None

    def _model_for(self, value: Any, route: Route) -> Any:
        if id(value) not in self.proxies and (model := self._model_of(value)) is not None:
            self.proxy(id(value), path_of(route), lambda: model, value, route)
        return self.modelled(value)

    def _visit(self, value: Any, route: Route, place: Place | None) -> Iterator[_Found]:
        is_model = id(value) in self._reals and id(value) in self._routes
        for each in (self._model_for(held, route) for held in (value, *_captured_by(value))):
            if type(each) in (deque, set) or (id(each) in self._reals and id(each) in self._routes):
                (self._met_again if id(each) in self._met else self._met).add(id(each))
        if is_model:
            return
        if isinstance(value, np.ndarray | list):
            if id(root := root_of(value)) in self._origins:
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


def _captured_by(function: Any) -> list[Any]:
    if isinstance(function, types.FunctionType):
        return [each for cell in function.__closure__ or () for each in gc.get_referents(cell)]
    return [function.__self__] if isinstance(function, types.MethodType | types.BuiltinMethodType) else []


def root_of(constant: Any) -> Any:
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
