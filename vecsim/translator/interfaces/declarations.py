"""What a game declares beside its rules: its spaces, players and parameters."""

import contextlib
import inspect
import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from vecsim import checks, packing
from vecsim.game import Game
from vecsim.translator.cpp import names
from vecsim.translator.errors import Refusal, Site
from vecsim.translator.interfaces import delivery, spaces
from vecsim.translator.interfaces.rounds import Rounds, site_of
from vecsim.translator.ir import FLOAT, FLOAT32, INT, INT32, INT64, UINT64, Home, Type, Variable
from vecsim.translator.types.numbers import EXACT_IN_DOUBLE, type_for
from vecsim.translator.values.heap import found
from vecsim.translator.values.kinds import Apart, Origin, Place, Route, called
from vecsim.translator.values.numeric import arrays

_LARGEST_INT = 2**31 - 1
_MOST_OBSERVED = 2**18  # values
_READ_ONCE = ("max_turns", "players", "simultaneous", "illegal_penalty", "float_type", "persistent")


class Parameter(NamedTuple):
    place: Place
    member: str  # its name in C++
    type: Type
    dtype: np.dtype[Any]  # in which the engine keeps it
    shape: tuple[Any, ...]
    kinds: str

    @property
    def is_whole_by_chance(self) -> bool:
        """Says whether its default is of Python's ints, which a double holds exactly."""
        return self.type == INT and np.abs(np.asarray(self.place.initial, float)).max() < EXACT_IN_DOUBLE

    def value(self, table: str | None) -> Any:
        """Gives what the rules see. With the name of a table, its length is not compiled in."""
        ends = type_for(self.dtype).range
        if not self.shape:
            return Variable(self.type, self.member, ends, Home.PARAMETER)
        length = self.shape[0]
        if table:
            length = Variable(INT, f"{self.member}.length", (1, _LARGEST_INT), Home.PARAMETER)
            length.usual, length.table = self.shape[0], table
        shape = (length, *self.shape[1:])
        array = delivery.external(
            f"{self.member}.rows", self.type, shape, Home.PARAMETER, self.kinds, Origin(self.place)
        )
        array.storage.bounds = None if self.type.kind == "f" else ends
        return array


class Declarations:
    """They are checked against the engine's limits, so that no C++ compiler has to."""

    is_env = False

    def __init__(self, game: Game, rounds: Rounds, as_floats: frozenset[str]) -> None:
        self.game: Any = game
        self.facts = rounds.facts
        self.as_floats = as_floats  # the parameters that are floats, though their defaults are ints
        for name in ("observation_space", "action_space", "reset", "step", "observe"):
            if not hasattr(game, name):
                verb = "set" if name.endswith("space") else "define"
                raise Refusal(f"{type(game).__name__} must {verb} `{name}`")
        self._widths: dict[packing.Path, int] = {}  # of the observation's strings
        self.board = spaces.of_observations(game.observation_space, self.is_env, self._widths)
        self.action = spaces.of_actions(game.action_space, self.is_env, self.has_doubles())
        self.actions = 0 if self.action.shape else int(self.action.highs[0]) + 1
        self.simultaneous = bool(game.simultaneous)
        try:
            self._check_numbers()
        except (TypeError, ValueError) as error:
            raise Refusal(str(error)) from None
        self._check_methods()
        self.is_single, self.persistent = self._is_single(), self._persistent()
        if self.is_single:
            rounds.facts.add("single floats")
        for name in _READ_ONCE:
            rounds.facts.add(("declaration", rounds.heap.place(game, name)))
        free = names.Names(names.MEMBERS)
        self.parameters = {name: self._parameter(name, rounds, free) for name in game.parameters}

    def make_room(self, path: packing.Path, width: int) -> None:
        """That string of the observation may take so many bytes."""
        if width > self._widths.get(path, 1):
            self._widths[path] = width
            self.board = spaces.of_observations(self.game.observation_space, self.is_env, self._widths)
            self.facts.are_new = True

    def route_to(self, name: str) -> Route:
        """Of a parameter."""
        return ((False, name),)

    def is_constant(self, name: str) -> bool:
        """Says whether the rules may only read that parameter."""
        return True

    def has_doubles(self) -> bool:
        """Says whether actions must come as doubles, whatever their space."""
        return False

    def lasts(self, place: Place) -> bool:
        """Says whether it outlives an episode. A generator may be any attribute's."""
        return bool(self.persistent) and (
            place.route[0][1] in self.persistent or isinstance(place.route[0][1], Apart)
        )

    def _check_numbers(self) -> None:
        game, whole = self.game, checks.whole_number
        self.players = whole("`players`", game.players, 1 + self.simultaneous, 64)
        self.version = whole("`version`", game.version, 1, _LARGEST_INT)
        self.max_turns = (
            None if game.max_turns is None else whole("`max_turns`", game.max_turns, 1, _LARGEST_INT)
        )
        self.illegal_penalty = checks.real_number("`illegal_penalty`", game.illegal_penalty, 0, 2**24)
        whole("the size of `observation_space`", spaces.size_of(self.board), 1, _MOST_OBSERVED)
        values = math.prod(self.action.shape) * (self.players if self.simultaneous else 1)
        whole("the size of `action_space`", self.actions or values, 1, 16384)

    def _check_methods(self) -> None:
        game = self.game
        if not isinstance(game.parameters, tuple | list) or not all(
            isinstance(name, str) for name in game.parameters
        ):
            raise Refusal('`parameters` must be a tuple of names, such as ("gravity",), with the comma')
        if self.players > 1 and not self.simultaneous and not hasattr(game, "mover"):
            raise Refusal(
                "with several `players`, define `mover()` to say whose turn it is, or set `simultaneous`"
            )
        for name in self.methods:
            if not inspect.isfunction(getattr(method := getattr(game, name), "__func__", method)):
                raise Refusal(
                    f"`{name}` must be a method, not {called(method)}; give the attribute another name"
                )
        if "legal" in self.methods and self.action.shape:
            raise Refusal("`legal` is for a Discrete `action_space` alone", site=site_of(game.legal))

    def _is_single(self) -> bool:
        if (kind := self.game.float_type) is not None and not any(
            kind is each for each in (float, np.float64, np.float32)
        ):
            raise Refusal(f"`float_type` must be np.float32, or be left as it is for doubles, not {kind!r}")
        return kind is np.float32

    def _persistent(self) -> tuple[str, ...]:
        given = () if self.game.persistent is None else self.game.persistent
        if not isinstance(given, tuple | list) or not all(isinstance(name, str) for name in given):
            raise Refusal('`persistent` must be a tuple of names, such as ("level",), with the comma')
        for name in given:
            if not hasattr(self.game, name):
                raise Refusal(f"`persistent` names {name!r}, which `__init__` does not set")
        return tuple(given)

    @property
    def methods(self) -> list[str]:
        takes_turns = self.players > 1 and not self.simultaneous
        known = ["reset", "step", "observe", "legal", "measures", *["mover"] * takes_turns]
        return [name for name in known if hasattr(self.game, name)] + ["resample"] * self._resamples()

    def _resamples(self) -> bool:
        """Any other method of that name is a helper of the game's own."""
        method = getattr(self.game, "resample", None)
        return (
            bool(self.game.hidden)
            and inspect.ismethod(method)
            and len(inspect.signature(method).parameters) == 2
        )

    def _parameter(self, name: str, rounds: Rounds, free: names.Names) -> Parameter:
        *way, (_, key) = self.route_to(name)
        place = rounds.heap.place(found(self.game, tuple(way)), key)
        assert place
        form = arrays.form_of(rounds.flow(site_of(self.game.step), False), place.initial)
        if not (form and form.type and all(form.shape)):
            problem = (
                f"it is {called(place.initial)}"
                if self.is_env or hasattr(self.game, name)
                else "`__init__` does not set it"
            )
            raise Refusal(
                f"the parameter `{name}` must be a number, or an array with at least one value, but {problem}"
            )
        rounds.facts.add(("parameter", place) if self.is_constant(name) else ("fixed", name))
        kind = FLOAT if name in self.as_floats else form.type.plain
        if kind == INT:
            ends = np.min(np.asarray(place.initial, object)), np.max(np.asarray(place.initial, object))
            if not (
                kept := next(
                    (each for each in (INT32, INT64, UINT64)[self.is_env :] if each.holds(*ends)), None
                )
            ):
                raise Refusal(f"the parameter `{name}` must fit in 64 bits")
        else:
            kept = FLOAT32 if kind.kind == "f" and self.is_single else kind
        return Parameter(place, free.take(name), kind, kept.dtype, form.shape, form.kinds)


def site_for(game: Any, message: str) -> Site | None:
    """Finds the line that sets the first attribute that the message names, or else that of `__init__`."""
    kind, names = type(game), re.findall(r"`(\w+)`", message)[:1]
    methods = [each for each in (kind.__init__, getattr(kind, "step", None)) if inspect.isfunction(each)]
    try:
        site = site_of(methods[0]) if methods else None
        places = [(inspect.getsourcelines(each), site_of(each).file) for each in methods[:1]]
    except (OSError, Refusal):
        return None
    for base in kind.__mro__[:-2]:  # A declaration may stand in a class's body.
        with contextlib.suppress(OSError, TypeError):
            places.append((inspect.getsourcelines(base), inspect.getfile(base)))
    for name, ((lines, start), file) in itertools.product(names, places):
        for number, text in enumerate(lines, start):
            if match := re.search(rf"\bself\.{name}\b|(?<=\s){name}(?= *[=,:])", text):
                return Site(file, number, text.rstrip(), *match.span())
    return site
