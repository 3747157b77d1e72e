"""The function that is being translated, and what each name holds at this point of it."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from vecsim.translator.errors import Refusal, Site
from vecsim.translator.ir.builder import Builder
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.heap import Heap
from vecsim.translator.values.kinds import Identity, Origin, Place, clock

Environment = dict[Hashable, Any]  # by a frame and a name, a Place, a List or a Dict
STALE = "stale"  # in an environment: the identities that a write to another copy has outdated


class Round(NamedTuple):
    """A loop that is being translated."""

    began: int
    most_trips: int | None


class Watch:
    """Tells whether anything has changed that existed when it began, and that was read while it lasted."""

    def __init__(self, environment: Environment) -> None:
        self._before, self._began = dict(environment), next(clock)
        self._held: Environment = {}
        self._writes: dict[Origin, int] = {}

    def see(self, key: Hashable) -> None:
        if isinstance(key, Origin) and key.born < self._began:
            self._writes.setdefault(key, key.writes)
        elif key in self._before or isinstance(key, Place):
            self._held[key] = self._before.get(key)

    def has_changed(self, environment: Environment) -> bool:
        """The names of a function that has returned are gone, and so cannot change."""
        return any(environment.get(key, value) is not value for key, value in self._held.items()) or any(
            origin.writes != count for origin, count in self._writes.items()
        )


class Flow(Builder):
    call: Callable[..., Any]  # of any function, with values for arguments; the interpreter sets it

    def __init__(self, facts: Facts, heap: Heap, site: Site, may_change_state: bool = True) -> None:
        super().__init__(site)
        self.facts, self.heap, self.may_change_state = facts, heap, may_change_state
        self.environment: Environment = {STALE: frozenset[Identity]()}
        self.path: tuple[Hashable, ...] = ()  # the calls and unrolled rounds that lead here
        self.loops: list[Round] = []
        self.journal: list[Any] = []  # jumps, refusals and appends, which go if their attempt is given up
        self.changing: dict[Hashable, set[Hashable]] = {}  # by loop: the names that it assigns
        self.measured_tables: set[str] = set()
        self.assigned_at: dict[Place, Site] = {}  # the latest
        self.write_through: dict[
            Place, Callable[[Any], object]
        ] = {}  # what to do as soon as each is assigned
        self.node: Hashable = None  # that is being translated. All of the prelude's share the user's site.
        self.nesting = 0  # of the syntax that is being translated
        self.is_shown = True  # the syntax is the user's, and not the prelude's
        self.is_in_numpy = False  # a function of NumPy's is being translated, with all that it calls
        self.watches: list[Watch] = []
        self.has_calls = False
        self.known: dict[Any, bool] = {}  # the conditions of the branches around, which may say what is None
        self.is_apart = False  # A specialisation is being translated, without its callers' names.
        self.renewed: list[Any] = []  # the generators whose places new ones have taken so far
        self.functions: dict[Hashable, Any] = {}  # what frontend/calling/functions.py has made and measured

    @property
    def is_single(self) -> bool:
        """Says whether the game has asked for every float to be a float32, with IEEE's infinities."""
        return "single floats" in self.facts

    def further(self, *steps: Hashable) -> contextlib.AbstractContextManager[None]:
        return _Further(self, steps)

    def see(self, *keys: Hashable) -> None:
        """Call it when the rules read or write these keys of the environment, or these origins."""
        for watch in self.watches:
            for key in keys:
                watch.see(key)

    def change(self, place: Place) -> None:
        """Call it before the rules assign the place, or write into it."""
        if ("parameter", place) in self.facts:
            raise Refusal(
                f"`{place.path}` is a parameter, which the rules can only read; work on a copy of it"
            )
        if ("declaration", place) in self.facts:
            raise Refusal(
                f"`{place.path}` is read once, after `__init__`, so the rules cannot change it; "
                "keep a limit or a count of your own under another name, and end the episode from `step`"
            )
        if self.heap.game is None:
            raise Refusal("a policy keeps nothing from move to move, so it cannot seed a global generator")
        if not self.may_change_state:
            raise Refusal(f"only `reset` and `step` may change `{place.path}`; work on a copy of it")
        self.facts.add_state(place)
        self.see(place)
        self.assigned_at[place] = self.site


class _Further:
    """It is entered too often to be a generator."""

    def __init__(self, flow: Flow, steps: tuple[Hashable, ...]) -> None:
        self._flow, self._steps = flow, steps

    def __enter__(self) -> None:
        self._outer = self._flow.path
        self._flow.path += self._steps

    def __exit__(self, *_: object) -> None:
        self._flow.path = self._outer
