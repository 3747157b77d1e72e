"""What translating has shown so far. A round that learns something is done again, until none does."""

from collections.abc import Hashable
from typing import Any

from vecsim.translator.ir import Variable
from vecsim.translator.values.kinds import Birth, Form, Place

IS_ENV = "is an Env"


class Facts:
    def __init__(self) -> None:
        self.are_new = False
        self.state: dict[Place, Any] = {}  # each with its variables, or None until it has a value
        self.lists: dict[Hashable, tuple[Form, int]] = {}  # those that need memory: an item's form, and room
        self.flags: dict[type, bool] = {}  # classes of flags that the rules make: whether by combining them
        self.births: dict[Birth, Place | None] = {}  # of the generators that are kept, with who keeps each
        self.clocks: dict[int, Variable] = {}  # that the rules read
        self.has_axisless_views = False
        self._known: set[Hashable] = set()
        self._widenings = 0

    @property
    def version(self) -> int:
        """Of all but the lists, each of which concerns only the function that makes it."""
        return len(self._known) + self._widenings

    def __contains__(self, fact: Hashable) -> bool:
        return fact in self._known

    def add(self, fact: Hashable) -> None:
        self.are_new |= fact not in self._known
        self._known.add(fact)

    def note_wider_state(self) -> None:
        self.are_new = True
        self._widenings += 1

    def note_birth(self, birth: Birth, place: Place | None) -> None:
        if birth not in self.births:
            self.births[birth] = place
            self.note_wider_state()

    def add_state(self, place: Place) -> None:
        self.add(("state", place))
        self.state.setdefault(place, None)
