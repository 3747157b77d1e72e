"""A game or a policy as it was read, and what its text declares."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray

from vecsim.compiler import declarations
from vecsim.compiler.declarations import Option, Options
from vecsim.compiler.sources import File

if TYPE_CHECKING:
    from vecsim.translator.errors import Fault
    from vecsim.translator.interfaces.games import Translation

_LONGEST_DESCRIPTION = 1000

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Header:
    """A game or a policy as it was read, with a value for each of its options.

    The engine asks all that it needs to know through these members. translated.py answers them for Python.
    """

    file: File = field(repr=False)
    options: Options
    code: str = field(repr=False)  # its own and that of its includes, less what the compiler will skip
    left_out: frozenset[str] = field(default=frozenset(), repr=False)  # options that an #if leaves out
    faults: "tuple[Fault, ...]" = field(default=(), repr=False)  # what it may raise
    defaults: Options = field(default_factory=dict, repr=False)  # of any options that are not numbers

    language: ClassVar = "header"
    kit: ClassVar[tuple[str, ...]] = ()  # A policy builds on these, beside policy.h.
    may_write_parameters: ClassVar = True

    @property
    def macros(self) -> Options:
        """The options that the compiler must be told."""
        return self.options

    @property
    def defines(self) -> dict[str, object]:
        """What the kernels must be told of a game."""
        return {"MEASURE_COUNT": len(self.measures)}

    @property
    def description(self) -> "Translation | None":
        """A game's spaces and parameters, unless only its compiled code can tell them."""
        return None

    @property
    def constants(self) -> Arrays:
        """The flat arrays that the engine loads into a game's tables of these names. They never change."""
        return {}

    @property
    def identity(self) -> str:
        """This is equal for two games whose states mean the same."""
        text = f" (text {self.fingerprint[:8]})" if self.fingerprint else ""
        return f"{self.label}{text} with the options {self.options}"

    @property
    def has_arena(self) -> bool:
        return False

    @property
    def further_state_bytes(self) -> int:
        """How much of a game's Memory holds attributes, which the words of its state then include."""
        return 0

    def stored_state(self, words: NDArray[Any]) -> Arrays:
        """Gives games' states as a snapshot holds them."""
        return {"state": words}

    def state_words(self, stored: Arrays, games: int) -> NDArray[Any]:
        """Does the reverse of `stored_state`."""
        return stored["state"]

    def holding(self, stored: Arrays, games: int) -> Self:
        """Gives itself, or the same game with a State that is wide enough for those stored states."""
        return self

    def for_games(self, count: int, given: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Gives a game that has the given parameters, and the values of any that each game has of its own."""
        return self, {}

    def has_method(self, name: str) -> bool:
        """Says whether a game has such a method of its own for the host to call."""
        return False

    @property
    def name(self) -> str:
        return Path(self.file.name).stem

    @property
    def label(self) -> str:
        """Stored files name it so. A user's header keeps its suffix, which tells it from a built-in one."""
        return self.name if self.file.is_built_in else Path(self.file.name).name

    @property
    def summary(self) -> str:
        return self.file.summary

    @property
    def fingerprint(self) -> str | None:
        return self.file.fingerprint

    @property
    def plain_options(self) -> dict[str, Any]:
        """The options as JSON can hold them."""
        return {name: _plain(value) for name, value in self.options.items()}

    def with_new_options(self, stored: Options) -> Options:
        """Completes options from a file with the defaults of those that the header has gained since."""
        try:
            return declarations.choose_options(self.label, self.declared, stored)
        except (TypeError, ValueError):  # they are another header's
            return stored

    @property
    def declared(self) -> list[Option]:
        return declarations.options_in(self.code)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of a game's parameters and tables."""
        return self.parameter_members

    @property
    def parameter_members(self) -> tuple[str, ...]:
        """Their names in C++."""
        return self._names(
            "parameter", [use[1] for use in self._general("(?:PARAMETER|TABLE)") if len(use) > 1]
        )

    @property
    def measures(self) -> tuple[str, ...]:
        names = self._names("measure", [name for use in self._general("MEASURES") for name in use])
        if taken := [name for name in names if re.fullmatch(r"score(_\d+)?", name)]:
            raise ValueError(
                f"{self.name} cannot name a measure {taken[0]!r}, which is kept for the players' scores"
            )
        return names

    def for_workers(self) -> "Header":
        """Drops all of the user's Python, which another machine may lack."""
        return self

    def _general(self, macro: str) -> list[list[str]]:
        """Other games may have macros of their own with these names."""
        return declarations.find(macro, self.code) if "games/kit/general.h" in self.file.family else []

    def _names(self, kind: str, names: list[str]) -> tuple[str, ...]:
        for name in names:
            if not name.isidentifier() or names.count(name) > 1:
                raise ValueError(
                    f"each {kind} of {self.name} needs a plain name of its own, not {name!r}; "
                    "a type with a comma in it needs an alias"
                )
        return tuple(names)

    @property
    def version(self) -> int:
        """The version, if the game states it as a number. `Spec.version` is the compiler's answer."""
        return int(re.findall(r"\bversion = (\d+)", self.code)[-1])

    @functools.cached_property
    def has_notation(self) -> bool:
        """Whether the game has an `action_text`."""
        return self.has_method("action_text") or bool(re.search(r"\baction_text\s*\(", self.code))

    @functools.cached_property
    def hints(self) -> dict[str, list[Any]]:
        owner = f"the hints of {self.name}"
        return {
            name: [
                declarations.string(owner, text)
                if text.startswith('"')
                else declarations.number(owner, text, self.options)
                for text in texts
            ]
            for name, *texts in declarations.find("HINT", self.code)
        }


def _plain(option: object) -> object:
    is_plain = option is None or type(option) in (bool, int, float, str)
    return option if is_plain else described(option)


def described(option: object) -> str:
    """Describes it briefly, and alike in every process."""
    return re.sub(r" at 0x[0-9a-f]+", "", " ".join(repr(option).split()))[:_LONGEST_DESCRIPTION]
