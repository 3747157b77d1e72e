"""The objects that live in a game's arena, as far as the IR knows them.

A *word* is the number of a species in its low bits, and above those the place of an object, if it is one.
Each field is a Storage that a word indexes. An item of a list or an array takes a second index.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from vecsim.translator.ir.expressions import Home, Storage
from vecsim.translator.types.numbers import INT32, Type

SPECIES_BITS = 12  # cpp/runtime/arena.h has the same
MOST_ITEMS = 2**22  # of one list or array, as no arena has more bytes
MOST_CALLS = 1000  # of recursive functions, one within another

NO_ROOM = (
    "there is no room for {}: a compiled game's objects may take 1 MB, and one call may make 1 GB of them; "
    "if they are within that, the pool that all games grow into is empty, so give each more from the "
    "start with `heap_bytes=`"
)
BLANK, INTERRUPTED, SOUND = range(3)  # the status of an arena


def member(kind: Type, name: str) -> Storage:
    return Storage(kind, MOST_ITEMS, name, Home.ARENA)


def length() -> Storage:
    """Makes the field that every object with items has first."""
    made = member(INT32, "length")
    made.bounds = 0, MOST_ITEMS
    return made


@dataclass(eq=False)
class Blueprint:
    """What the objects of one species hold. The printer lays them out once the passes have chosen widths."""

    number: int
    name: str
    fields: list[Storage] = field(default_factory=list)
    items: list[Storage] | None = None
    handles: set[Storage] = field(default_factory=set)  # those of the two that may lead to other objects
    has_identity: bool = False  # The rules ask `is` of it.
    has_room_to_spare: bool = False  # It holds the items of a list that may grow.
    lasts: bool = False  # The state may lead to it.
    bytes: int = 0
    item_bytes: int = 0

    @property
    def is_shared(self) -> bool:
        """Says whether nothing could tell its objects apart, so that they need no memory."""
        return not (self.fields or self.has_identity) and self.items is None


class Service(NamedTuple):
    """The `detail` of an Op.ARENA: a method of `py::Arena`."""

    name: str
    blueprint: Blueprint | None = None
