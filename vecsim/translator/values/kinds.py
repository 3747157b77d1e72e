"""What a name can hold during translation. A constant is itself, and a number of run time is a Scalar.

Tuples are Python's own, whatever is in them.
"""

import ast
import dataclasses
import enum
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.errors import Fault
from vecsim.translator.ir import Scalar, Storage, Type
from vecsim.translator.ir.expressions import PLAIN, Guises

Extent = int | Scalar
# From the game: whether each step is an item or an attribute, and which.
Route = tuple[tuple[bool, Hashable], ...]
# What Python has along an axis. MIXED is sometimes one and sometimes another.
ARRAY, LIST, TUPLE, MIXED = "a", "l", "t", "m"

_NUMBERS = (int, float, Scalar, np.integer, np.floating, np.bool_)
clock = itertools.count()  # orders the births of values and the starts of loops


class Value:
    """Anything else that is not a constant."""


class Unbound(Value):
    def __reduce__(self) -> str:
        """It is told by `is`, also in a translation that comes from the disk."""
        return "UNBOUND"


UNBOUND = Unbound()


@dataclass(frozen=True)
class Text(Value):
    """A string that the rules have not spelled out, and so is good only for `print`, which does nothing."""

    reason: str = "a policy has no strings but constants"


@dataclass(eq=False)
class Place:
    """An attribute of the game or of an object that it holds, or an entry of such a dict."""

    route: Route
    initial: Any
    stores: int = 0  # that have been emitted so far, if it is pinned

    @property
    def path(self) -> str:
        return path_of(self.route)


class Unnamed(str):
    """A step of a route that its path leaves out."""


class Apart(str):
    """The first step of a route that starts at the model of a library's object, and not at the game."""


def path_of(route: Route, label: Callable[[Any], str] = repr) -> str:
    """As in "agents[0].speed"."""
    steps = (step for step in route if not isinstance(step[1], Unnamed))
    return "".join(f"[{label(key)}]" if is_item else f".{key}" for is_item, key in steps)[1:]


@dataclass(eq=False)
class Origin:
    """One array or list that Python would have made."""

    place: Place | None = None  # that holds it when a function starts
    key: Hashable = None  # of the call that made it, if that was worked out during translation
    site: Hashable = None  # With an arena, what is made there is made in it once that proves needful.
    constant: Any = None  # the array or the list itself, if it is one
    is_constant: bool = False
    is_shared: bool = False  # `__init__` left it in two places
    is_viewed: bool = False  # a view of it with no axes has been made
    writes: int = 0  # that have been translated so far
    stored: "Array | None" = None  # the first array of it that has gone into a slot
    born: int = field(default_factory=clock.__next__)
    holders: "list[Identity]" = field(default_factory=list)


class Identity:
    """Which of Python's objects something may be.

    Where paths meet, arrays are copied. A write to one copy then leaves the others stale, and unfit to read.
    """

    def __init__(self, origins: Iterable[Origin] | None = None, row_of: "Identity | None" = None) -> None:
        self.origins: set[Origin] = set()
        self.whole: Identity = row_of.whole if row_of else self
        self.born = next(clock)
        self.has_shared_rows = False  # as in `[[0] * 3] * 3`
        self.is_read_only = False
        self.owner: Scalar | None = None  # its word, if it has come out of a slot
        self.is_shared: Any = False  # In the arena, it may be a copy of an array that all games share.
        self.is_flat = False  # It is an array's `flat`, whose slices are copies.
        self.include([Origin()] if origins is None else origins)

    def include(self, origins: Iterable[Origin]) -> None:
        for origin in set(origins) - self.origins:
            self.origins.add(origin)
            origin.holders.append(self)


class Spacing(enum.IntEnum):
    """How far Python's array may be from lying row by row, in one piece. A copy of ours has lost that."""

    DENSE = enum.auto()
    SPACED = enum.auto()  # It has gaps, or runs backwards.
    TURNED = enum.auto()  # Its axes are in another order.


UNLIKE_BLANK = (
    "compiled rules cannot do this to an empty list, of which NumPy makes floats along one axis; "
    "test its length first"
)


class Blank(NamedTuple):
    """Where this holds, an array stems from an empty list, and so has the example's dtype and axes."""

    holds: Any
    example: Any

    @property
    def form(self) -> Hashable:
        return np.asarray(self.example).dtype, np.shape(self.example)


@dataclass(frozen=True, eq=False)
class Array(Value):
    """A view, as in NumPy. Strides count values."""

    storage: Storage
    shape: tuple[Extent, ...]
    strides: tuple[int, ...]
    kinds: str
    identity: Identity
    offset: Extent = 0
    case: Type | None = None  # if its dtype depends on the game, and has been found to be this
    spacing: Spacing = Spacing.DENSE  # beyond what the strides say
    is_view: bool = False  # It may have been made from another array, since that was made or left a slot.
    blank: Blank | None = None
    owner: "Ref | None" = None  # in the arena, of which the storage is the items

    @property
    def type(self) -> Type:
        return self.case or self.storage.type

    @property
    def is_fixed(self) -> bool:
        return not any(isinstance(extent, Scalar) for extent in self.shape)

    def but(self, **changes: Any) -> "Array":
        changes.setdefault("is_view", self.is_view or "strides" in changes)
        return Array(**vars(self) | changes)


class Form(NamedTuple):
    """Of nested sequences of numbers. An empty one has no type."""

    type: Type | None
    shape: tuple[Extent, ...] = ()
    kinds: str = ""
    spacing: Spacing = Spacing.DENSE
    guises: Guises = PLAIN


@dataclass(eq=False)
class List(Value):
    """One that the rules made. The environment has its items, or if it is `stored`, its length."""

    key: Hashable
    identity: Identity
    stored: Array | None = None  # with all the room that it has
    depth: int = 0  # how many loops stood around its birth


class Items(tuple[Any, ...]):
    """What a List holds now."""


class Dict(Value):
    """One that the rules made. The environment has its entries.

    Where paths meet with different dicts, the name gets a copy. A write to one then outdates the others.
    """

    def __init__(self, site: Hashable = None) -> None:
        self.site = site  # as an Origin's
        self.twins: list[Dict | dict[Any, Any]] = []
        self.place: Place | None = None  # that holds it when a function starts


@dataclass(frozen=True, eq=False)
class Entries(Value):
    """A template for any of some dicts. The rules get a Dict of it."""

    fields: dict[Any, Any]
    originals: tuple[Dict | dict[Any, Any], ...] = ()


@dataclass(frozen=True)
class Raised:
    """Where an exception that the rules have caught came from, in case they raise it again."""

    fault: Fault


class Birth:
    """Where the rules make a generator. While that is local, its record has this under the name BIRTH."""


BIRTH = "its birth"


@dataclass(frozen=True, eq=False)
class Record(Value):
    """An instance of a frozen dataclass."""

    kind: type
    fields: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Maybe(Value):
    """A value on some paths, and on the others None, or no binding."""

    is_there: Scalar
    value: Any
    otherwise: Unbound | None


@dataclass(frozen=True, eq=False)
class Choice(Value):
    """One of some constants that are not numbers, such as an enum's members."""

    index: Scalar
    options: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Ref(Value):
    """An object in the arena, of one of some species."""

    word: Scalar
    species: tuple[Any, ...]
    birth: object = None  # tells it from all others while its `__init__` runs

    @property
    def kind(self) -> type:
        """Gives one of its classes. They must first be told apart where they differ."""
        return self.species[0].kind  # type: ignore[no-any-return]

    @property
    def has_items(self) -> bool:
        return all(each.items is not None for each in self.species)


@dataclass(frozen=True, eq=False)
class Variant(Value):
    """One of some values of different kinds."""

    index: Scalar
    options: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Unusable(Value):
    """An error only if something uses it."""

    reason: str


@dataclass(frozen=True, eq=False)
class Earlier(Unusable):
    """What an attribute of an Env held before `reset`, so long as nothing is known to need that."""

    place: Place


OUTDATED = Unusable(  # Among a dict's keys, it says the same of the whole.
    "this may be the very dict that was changed under another name, which compiled rules cannot follow; "
    "take a .copy()"
)


@dataclass(frozen=True, eq=False)
class Indexed(Value):
    """A range, or what `zip` and its kin give."""

    length: Extent
    item: Callable[[Any], Any]
    unrolls: bool = False  # its items are best taken one by one
    born: int | None = None  # if it is an iterator, which can be used only once
    has: Callable[[Any], Any] | None = None  # If its length may change, this says whether an item is there.


class View(Indexed):
    """A dict's keys, values or items, as they are when they are read."""


@dataclass(frozen=True, eq=False)
class Generator(Value):
    run: Callable[[Callable[[Any], object]], object]  # calls its argument with each item
    born: int = field(default_factory=clock.__next__)


@dataclass(frozen=True, eq=False)
class Closure(Value):
    """A function that the rules define."""

    node: ast.FunctionDef
    frame: Any
    defaults: dict[str, Any]
    scopes: tuple[Ref, ...] = ()  # that hold its free variables, if it has come out of a slot


@dataclass(frozen=True, eq=False)
class Method(Value):
    function: Any
    receiver: Any
    real: Any = None  # if it is a method of NumPy's
    name: str = ""  # if it is yet to be looked up, in a receiver that may be of several kinds


@dataclass(frozen=True, eq=False)
class Super(Value):
    kind: type
    receiver: Any


def most(extent: Any) -> Any:
    return extent.high if isinstance(extent, Scalar) else extent


def least(extent: Any) -> Any:
    return extent.low if isinstance(extent, Scalar) else extent


def strides_for(shape: tuple[Extent, ...]) -> tuple[int, ...]:
    return tuple(math.prod(map(most, shape[axis + 1 :])) for axis in range(len(shape)))


def is_number(value: Any) -> bool:
    return isinstance(value, _NUMBERS)


def is_numeric(value: Any) -> bool:
    """The members of an IntEnum serve as numbers."""
    return all(map(is_number, value.options)) if isinstance(value, Choice) else is_number(value)


def are_numbers(values: Iterable[Any]) -> bool:
    """Quick on a long table, which has few types."""
    return all(issubclass(kind, _NUMBERS) for kind in set(map(type, values)))


def is_sequence(value: Any) -> bool:
    return isinstance(value, Array | List | tuple | list | range | np.ndarray)


def is_ndarray(value: Any) -> bool:
    return isinstance(value, np.ndarray) or (isinstance(value, Array) and value.kinds[0] == ARRAY)


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return _are_constants(value)
    if isinstance(value, slice):
        return is_constant((value.start, value.stop, value.step))
    return not isinstance(value, (Scalar, Value))


def _are_constants(values: Sequence[Any]) -> bool:
    """A level at a time, and by types, since a table has many items and few of those."""
    kinds = set(map(type, values))
    if any(issubclass(kind, (Scalar, Value)) for kind in kinds):
        return False
    if kinds == {tuple}:
        return _are_constants([*itertools.chain.from_iterable(values)])
    return not any(issubclass(kind, (tuple, slice)) for kind in kinds) or all(map(is_constant, values))


def fields_of(value: Any) -> tuple[type, tuple[Any, ...]] | None:
    if isinstance(value, Record):
        return value.kind, tuple(value.fields.values())
    if dataclasses.is_dataclass(value) and is_constant(value) and not isinstance(value, type):
        return type(value), tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    return (type(value), value) if isinstance(value, tuple) else None


def like(model: tuple[Any, ...], items: Iterable[Any]) -> tuple[Any, ...]:
    """A tuple of the same class, which may be a named one."""
    return tuple.__new__(type(model), items)


def called(value: Any) -> str:
    """For messages."""
    if isinstance(value, Array):
        noun = {LIST: "a list", TUPLE: "a tuple"}.get(value.kinds[0], "an array")
        return f"{noun} of shape {spelled(value.shape)}"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, tuple):
        return f"a {'list' if isinstance(value, Items) else 'tuple'} of {len(value)}"
    if value is UNBOUND:
        return "not set"
    if isinstance(value, Variant):
        return " or ".join(map(called, value.options))
    if isinstance(value, Maybe | Choice):
        return called(value.value if isinstance(value, Maybe) else value.options[0])
    names: dict[type, str] = {
        List: "list",
        Dict: "dict",
        Entries: "dict",
        Indexed: "iterator",
        View: "view of a dict",
        Closure: "function",
        Method: "method",
        Generator: "generator or an iterator",
        Text: "string that is put together during play",
    }
    kind = value.kind if isinstance(value, Record) else type(value)
    name = str(value.type) if isinstance(value, Scalar) else names.get(kind, kind.__name__)
    name = value.species[0].name if isinstance(value, Ref) else name
    return "None" if value is None else f"{'an' if name[0].lower() in 'aeio' else 'a'} {name}"


def spelled(shape: tuple[Extent, ...]) -> str:
    return str(tuple("?" if isinstance(extent, Scalar) else extent for extent in shape)).replace("'", "")
