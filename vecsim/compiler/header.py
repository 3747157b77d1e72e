"""A game or a policy as it was read, and what its text declares."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecsim.compiler import declarations
from vecsim.compiler.declarations import Option, Options
from vecsim.compiler.sources import File
from vecsim.game import Game

if TYPE_CHECKING:
    from vecsim.compiler.python.errors import Fault
    from vecsim.compiler.python.games import Translation

_LONGEST_DESCRIPTION = 1000


@dataclass(frozen=True, eq=False)
class Header:
    """A game or a policy as it was read, with a value for each of its options."""

    file: File = field(repr=False)
    options: Options
    code: str = field(repr=False)  # its own and that of its includes, less what the compiler will skip
    instance: Game | None = field(default=None, repr=False)  # these two: of a game in Python
    translation: "Translation | None" = field(default=None, repr=False)
    faults: "tuple[Fault, ...]" = field(default=(), repr=False)  # what it may raise, if it was in Python

    @property
    def name(self) -> str:
        return Path(self.file.name).stem

    @property
    def label(self) -> str:
        """As a stored file names it. A user's header keeps its suffix, which tells it from a built-in one."""
        return self.name if self.file.is_built_in else Path(self.file.name).name

    @property
    def summary(self) -> str:
        return self.file.summary

    @property
    def fingerprint(self) -> str | None:
        return self.file.fingerprint

    @property
    def plain_options(self) -> dict[str, Any]:
        """As JSON can hold them."""
        return {name: _plain(value) for name, value in self.options.items()}

    def with_new_options(self, stored: Options) -> Options:
        """Options from a file, and at their defaults those that the header has gained since."""
        try:
            return declarations.choose_options(self.label, self.declared, stored)
        except (TypeError, ValueError):  # they are another header's
            return stored

    @property
    def declared(self) -> list[Option]:
        return declarations.options_in(self.code)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Of a game, with its tables."""
        return tuple(self.translation.defaults) if self.translation else self.parameter_members

    @property
    def parameter_members(self) -> tuple[str, ...]:
        """Their names in C++."""
        return self._names(
            "parameter", [use[1] for use in self._general("(?:PARAMETER|TABLE)") if len(use) > 1]
        )

    @property
    def measures(self) -> tuple[str, ...]:
        if self.translation:
            return self.translation.measures
        names = self._names("measure", [name for use in self._general("MEASURES") for name in use])
        if taken := [name for name in names if re.fullmatch(r"score(_\d+)?", name)]:
            raise ValueError(
                f"{self.name} cannot name a measure {taken[0]!r}, which is kept for the players' scores"
            )
        return names

    def for_workers(self) -> "Header":
        """With nothing of the user's Python, which another machine may lack."""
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
        """Of a game that states it as a number. `Spec.version` is the compiler's answer, for any game."""
        return int(re.findall(r"\bversion = (\d+)", self.code)[-1])

    @functools.cached_property
    def has_notation(self) -> bool:
        """Whether the game has an `action_text`."""
        return hasattr(self.instance, "action_text") or bool(re.search(r"\baction_text\s*\(", self.code))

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
    """In short, and alike in every process."""
    return re.sub(r" at 0x[0-9a-f]+", "", " ".join(repr(option).split()))[:_LONGEST_DESCRIPTION]
