"""What a word may name, and what the rounds have learnt of a game's arena."""

import enum
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Storage, Type, arena
from vecsim.translator.values.kinds import UNBOUND, Place

SERIAL = "its serial"  # among the notes of an object that is hashed by its identity
MODELS: dict[Any, Any] = {}  # by a class of Python's: that of the prelude which stands for it in an arena


def real_class(kind: type) -> type:
    """Gives the class of Python's that a model stands for. Other classes stay as they are."""
    return getattr(kind, "stands_for", kind) if kind.__module__.startswith("vecsim.translator.") else kind


class Role(enum.Enum):
    CONSTANT = enum.auto()
    NUMBER = enum.auto()
    PRODUCT = enum.auto()  # Its parts lie beside the word, as a tuple's do.
    OBJECT = enum.auto()  # The word leads to it.


@dataclass(eq=False)
class Species:
    """One constant, all numbers, products of one form, or the objects of a class that one line makes."""

    number: int
    role: Role
    kind: Any  # the constant, or else the class
    name: str
    detail: Any = None  # of a product: what it takes beside its parts to be put together again
    fields: dict[str, Any] = field(default_factory=dict)  # a Slot for each attribute
    sure: frozenset[str] | None = None  # the attributes that every object has by the time that others see it
    items: Any = None  # the Slot of a list's, or the Storage of an array's
    lengths: tuple[int, int] | None = None  # the least and the most that such a list starts with
    buffer: "Species | None" = None  # that holds the items, if its lists change their lengths
    notes: dict[str, Storage] = field(default_factory=dict)  # fields that are zeros until they are needed
    merges: bool = False  # with any other of its class that it meets, as containers do
    is_void: bool = False  # It comes of what an earlier round did not know.
    successor: "Species | None" = None

    def __post_init__(self) -> None:
        self.blueprint = arena.Blueprint(self.number, self.name)

    @property
    def current(self) -> "Species":
        return self.successor.current if self.successor else self


class Arena:
    """Only rules that cannot do without one are translated with it."""

    def __init__(self, asked: Mapping[str, tuple[int, int]]) -> None:
        self.asked = (
            asked  # by the name of a slot: the numbers that it must also hold, as they come from outside
        )
        self.species: dict[Hashable, Species] = {}
        self.length = arena.length()
        self.pinned: dict[Place, Any] = {}  # the Slot of each attribute that the rules assign
        self.roots: dict[
            int, Place
        ] = {}  # by the id of an object that `__init__` left, and that has moved in
        self.routines: dict[Hashable, dict[Any, Any]] = {}  # by a function's syntax, and then by their keys
        self.copied: dict[int, Any] = {}  # the constant arrays of which it holds copies, by their ids
        self._fields: dict[tuple[str, Type], Storage] = {}
        self.none = self.of(None, Role.CONSTANT, None, "None")  # so that zeros are None
        self.unbound = self.of(UNBOUND, Role.CONSTANT, UNBOUND, "not set")
        self.numbers = self.of(Role.NUMBER, Role.NUMBER, None, "a number")

    def of(self, key: Hashable, role: Role, kind: Any, name: str, **more: Any) -> Species:
        if key not in self.species:
            if (number := len(self.species)) >> arena.SPECIES_BITS:
                raise Refusal(
                    f"objects may hold {number:,} constants and classes in all, and these need more"
                )
            self.species[key] = Species(number, role, kind, name, **more)
        return self.species[key].current

    def is_void(self, kind: type) -> bool:
        return any(each.kind is kind and each.is_void for each in self.species.values())

    def field(self, name: str, kind: Type) -> Storage:
        """All species share it, so that it lies at one offset."""
        if (name, kind) not in self._fields:
            self._fields[name, kind] = arena.member(kind, name)
        return self._fields[name, kind]
