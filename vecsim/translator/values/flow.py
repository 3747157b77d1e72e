"""The function that is being translated, and what each name holds at this point of it."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, NoReturn

from vecsim.translator.errors import Fault, Refusal, Site
from vecsim.translator.ir import Scalar, Storage
from vecsim.translator.ir.builder import Builder
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.heap import Heap
from vecsim.translator.values.kinds import Identity, Origin, Place, Raised, Record, Ref, Unusable, clock
from vecsim.translator.values.species import Arena

Environment = dict[Hashable, Any]  # by a frame and a name, a Place, a List or a Dict
STALE = "stale"  # in an environment: the identities that a write to another copy has outdated


ASSIGNED = "assigned"  # in one with an arena: the places, and the attributes of newborns, that are sure to be


RAISED, DETAIL = "its fault", "its detail"  # among the fields of an exception
_UNTOLD = Unusable("compiled rules do not have the message of an exception that Python itself raises")


class Catcher(NamedTuple):
    """A handler around the code that is being translated. Without `throw`, it keeps outer ones away."""

    kinds: tuple[type[BaseException], ...]
    needs_value: bool  # Otherwise the class of the exception will do.
    throw: Callable[[type[BaseException], Any], NoReturn] | None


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
        self._stores: dict[Place | Storage, int] = {}  # of what is pinned, or in the arena

    def see(self, key: Hashable) -> None:
        if isinstance(key, Place | Storage):
            self._stores.setdefault(key, key.stores)
        if isinstance(key, Origin) and key.born < self._began:
            self._writes.setdefault(key, key.writes)
        elif key in self._before or isinstance(key, Place):
            self._held[key] = self._before.get(key)

    def has_changed(self, environment: Environment) -> bool:
        """The names of a function that has returned are gone, and so cannot change."""
        if any(key.stores != count for key, count in self._stores.items()):
            return True
        return any(environment.get(key, value) is not value for key, value in self._held.items()) or any(
            origin.writes != count for origin, count in self._writes.items()
        )


class Flow(Builder):
    call: Callable[..., Any]  # of any function, with values for arguments; the interpreter sets it
    connect: Callable[["Flow"], None]  # sets that, and the next ones, on another
    # With an arena, the interpreter also sets these, which lower rooms need of higher ones.
    read: Callable[[Place], Any]
    publish: Callable[[Ref], object]
    numbers: Callable[[Any], Any]  # gives an Array for a list in it, which is how NumPy is to see that
    current: Callable[[Any], Any] = staticmethod(lambda value: value)  # of a constant that has moved into it

    def __init__(self, facts: Facts, heap: Heap, site: Site, may_change_state: bool = True) -> None:
        super().__init__(site)
        self.facts, self.heap, self.may_change_state = facts, heap, may_change_state
        self.environment: Environment = {STALE: frozenset[Identity]()}
        self.has_arena = facts.arena is not None
        if self.has_arena:
            self.environment[ASSIGNED] = frozenset()
        self.first_reads: dict[Place, Site] = {}  # the pinned places that it may read before it assigns them
        self.tables: dict[Scalar, Any] = {}  # by the answer of each: its key, and all its answers
        self.cases: dict[Any, Any] = {}  # by a value that has come out of a slot: what would go back in
        self.catchers: tuple[Catcher, ...] = ()  # from the outermost
        self.handled: Any = None  # the exception that a bare `raise` raises again
        self.entry = ""  # the name of the one that this is, or is called from
        self.given: Environment = {}  # what each function of that entry starts with
        self.callees: dict[Any, None] = {}  # the routines that it calls
        self.callers: tuple[Site, ...] = ()  # the lines that first led to this routine, innermost first
        self.costs: dict[Hashable, int] = {}  # by function: the statements of its calls so far
        self.needs_caller = False  # This function cannot be translated apart.
        self.is_mute = False  # What is being worked out will only be printed.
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
        self.has_calls, self.changes = False, 0
        self.known: dict[Any, bool] = {}  # the conditions of the branches around, which may say what is None
        self.is_apart = False  # A specialisation is being translated, without its callers' names.
        self.renewed: list[Any] = []  # the generators whose places new ones have taken so far
        self.functions: dict[Hashable, Any] = {}  # what frontend/calling/functions.py has made and measured

    @property
    def is_single(self) -> bool:
        """Says whether the game has asked for every float to be a float32, with IEEE's infinities."""
        return "single floats" in self.facts

    @property
    def arena(self) -> Arena:
        assert self.facts.arena
        return self.facts.arena

    def apart(self, site: Site, given: Environment) -> "Flow":
        """Makes the Flow of a routine."""
        flow = Flow(self.facts, self.heap, site, self.may_change_state)
        flow.entry, flow.given, flow.is_apart = self.entry, given, True
        flow.environment |= given
        self.connect(flow)
        return flow

    def here(self) -> Hashable:
        """Tells the line that makes something from the others, but not one round of a loop from the next."""
        return (*(step for step in self.path if type(step) is not int), self.node)

    def escapes(self, site: Hashable) -> bool:
        """Says whether what is made there must be made in the arena."""
        return self.has_arena and ("escapes", site) in self.facts

    def require_caller(self) -> None:
        if self.is_apart:
            self.needs_caller = True
            raise Refusal("this cannot be done in a function that calls itself; do it before the first call")

    def catcher_of(self, kind: type[BaseException]) -> Catcher | None:
        found = next((each for each in reversed(self.catchers) if issubclass(kind, each.kinds)), None)
        return found if found and found.throw else None

    def check(self, is_wrong: Any, kind: type[BaseException], message: str, detail: Any = None) -> None:
        """The rules may catch it, unless the message speaks of compiled rules, and so of a limit of ours."""
        if not (self.catchers and (catcher := self.catcher_of(kind)) and "compiled" not in message):
            return self.limit(is_wrong, kind, message, detail)
        if isinstance(is_wrong, Scalar) or is_wrong:
            fields = {RAISED: Raised(Fault(kind, message, self.site)), DETAIL: detail, "args": _UNTOLD}
            with self.when(is_wrong) if isinstance(is_wrong, Scalar) else contextlib.nullcontext():
                catcher.throw(kind, Record(kind, fields) if catcher.needs_value else kind)  # type: ignore[misc]

    def limit(self, is_wrong: Any, kind: type[BaseException], message: str, detail: Any = None) -> None:
        """Does as `check`, for an error that Python would not raise."""
        super().check(is_wrong, kind, message, detail)

    def further(self, *steps: Hashable) -> contextlib.AbstractContextManager[None]:
        return _Further(self, steps)

    def see(self, *keys: Hashable) -> None:
        """Call it when the rules read or write these keys of the environment, or these origins."""
        for watch in self.watches:
            for key in keys:
                watch.see(key)

    def change(self, place: Place, is_pinned: bool = False) -> None:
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
        if not is_pinned:
            self.facts.add_state(place)
        self.see(place)
        self.assigned_at[place] = self.site
        self.changes += 1


class _Further:
    """It is entered too often to be a generator."""

    def __init__(self, flow: Flow, steps: tuple[Hashable, ...]) -> None:
        self._flow, self._steps = flow, steps

    def __enter__(self) -> None:
        self._outer = self._flow.path
        self._flow.path += self._steps

    def __exit__(self, *_: object) -> None:
        self._flow.path = self._outer
