"""What translating has shown so far. A round that learns something is done again, until none does."""

from collections.abc import Hashable
from typing import Any

from vecsim.translator.ir import Variable
from vecsim.translator.values.kinds import Birth, Form, Place
from vecsim.translator.values.species import Arena

IS_ENV = "is an Env"


class Reader:
    """A translation that stands until something that it has consulted is revised."""

    is_stale = False


class Facts:
    def __init__(self, arena: Arena | None = None) -> None:
        self.arena = arena
        self.reader: Reader | None = None  # With an arena, this is the translation under way.
        self._readers: dict[Hashable, set[Reader]] = {}
        self.are_new = False
        self.state: dict[Place, Any] = {}  # each with its variables, or None until it has a value
        self.lists: dict[Hashable, tuple[Form, int]] = {}  # those that need memory: an item's form, and room
        self.flags: dict[type, bool] = {}  # classes of flags that the rules make: whether by combining them
        self.births: dict[Birth, Place | None] = {}  # of the generators that are kept, with who keeps each
        self.clocks: dict[int, Variable] = {}  # that the rules read
        self.has_axisless_views = False
        self.known: set[Hashable] = set()  # To ask this, and not `in`, is to depend on nothing.
        self._widenings = 0

    @property
    def version(self) -> int:
        """Of all but what concerns only some functions: the lists, and what a Reader consults."""
        return len(self.known) * (not self.arena) + self._widenings

    def __contains__(self, fact: Hashable) -> bool:
        if not (is_known := fact in self.known) and self.reader:
            self.consult(fact)
        return is_known

    def add(self, fact: Hashable) -> None:
        if fact not in self.known:
            self.known.add(fact)
            self.revise(fact)
            self.are_new |= not self.arena

    def consult(self, *keys: Hashable) -> None:
        if reader := self.reader:
            for key in keys:
                self._readers.setdefault(key, set()).add(reader)

    def revise(self, *keys: Hashable) -> None:
        for key in keys:
            for reader in self._readers.pop(key, ()):
                reader.is_stale = True

    def places(self) -> set[Place]:
        """Gives all that the rules assign or write into."""
        self.consult(Place)
        return {*self.state, *(self.arena.pinned if self.arena else ())}

    def note_wider_state(self) -> None:
        self.are_new = True
        self._widenings += 1

    def note_birth(self, birth: Birth, place: Place | None) -> None:
        if birth not in self.births:
            self.births[birth] = place
            self.revise(birth)
            self.note_wider_state()

    def add_state(self, place: Place) -> None:
        if self.arena and place not in self.state:
            self.revise(place, Place)
            self.note_wider_state()
        self.add(("state", place))
        self.state.setdefault(place, None)
