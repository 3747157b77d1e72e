"""Finds the headers of games and policies, and checks their options."""

import copy
import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecsim.compiler import declarations, sources
from vecsim.compiler.declarations import Option
from vecsim.compiler.declarations import Options as Options
from vecsim.compiler.preprocessor import Preprocessor
from vecsim.compiler.sources import File
from vecsim.game import Game

if TYPE_CHECKING:
    from vecsim.compiler.python.errors import Fault
    from vecsim.compiler.python.games import Translation

GAMES = sources.PACKAGE / "games"
POLICIES = sources.PACKAGE / "policies"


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

    @property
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


# A built-in's name, a file's path, one that was read, or a game in Python.
Source = str | os.PathLike[str] | Header | Game | type[Game]


def built_in(*folders: Path) -> dict[str, Path]:
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.h"))}


def all_policies() -> dict[str, Path]:
    return built_in(POLICIES, *POLICIES.glob("*/"))


def label_of(source: Source) -> str:
    return source.label if isinstance(source, Header) else Path(source).name


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".h", ".hpp")


def find_game(source: Source, options: Options | None = None) -> Header:
    if not isinstance(options := {} if options is None else options, Mapping):
        raise TypeError(f"options must be a dict, such as {{'width': 10}}, not {options!r}")
    if isinstance(source, str) and source.isidentifier() and (GAMES / f"{source}.py").is_file():
        source = GAMES / f"{source}.py"
    if isinstance(source, Header) and source.instance:
        is_same = all(
            name in source.options and source.options[name] is value for name, value in options.items()
        )
        return source if is_same else _translated(type(source.instance), {**source.options, **options})
    if isinstance(source, Game | type) or (
        isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".py"
    ):
        return _translated(source, options)
    return _find("game", source, [GAMES], options, None)


def _translated(source: Any, options: Options) -> Header:
    from vecsim.compiler.python import games, loading  # only a game in Python pays for these

    if isinstance(source, Game):
        if options:
            raise ValueError(
                f"an instance has its options already; give the class {type(source).__name__} with them"
            )
        instance = copy.deepcopy(source)
    else:
        if not isinstance(source, type):
            if not (path := Path(source).expanduser()).is_file():
                raise FileNotFoundError(f"there is no game at {path.resolve()}")
            source = loading.class_in(path)
        if not issubclass(source, Game):
            raise TypeError(f"a game's class must extend vecsim.Game, and {source.__name__} does not")
        instance = loading.instance_of(source, options)
    kind, translation = type(instance), games.translate(instance)
    module = kind.__module__.removeprefix("vecsim.games.")
    name = (
        str(Path("/", f"{kind.__name__}.py").absolute())
        if module == kind.__module__
        else f"games/{module}.py"
    )
    file = sources.parse(name, translation.text)
    code = "".join(piece.text for piece in file.pieces if piece.directive is None)
    return Header(file, dict(options), code, instance, translation, translation.faults)


def find_policy(source: Source | File, game: Header | None, options: Options | None = None) -> Header:
    """Policies that suit one game only stand in a folder of its name. With no game, any is found."""
    folders = [POLICIES / game.name] if game else POLICIES.glob("*/")
    return _find("policy", source, [POLICIES, *folders], options, game)


def _find(
    kind: str, source: Source | File, folders: list[Path], options: Options | None, game: Header | None
) -> Header:
    if not isinstance(options := {} if options is None else options, Mapping):
        raise TypeError(f"options must be a dict, such as {{'width': 10}}, not {options!r}")
    if isinstance(source, Header):
        options, source = {**source.options, **options}, source.file
    file = source if isinstance(source, File) else sources.read(_locate(kind, source, built_in(*folders)))

    unit = Preprocessor()
    if game:
        unit.include(game.file, once=True)
    unit.include(file)
    # A policy may include the game's files, but their options are not its own.
    own = [(text, counts) for part, text, counts in unit.code if not (game and part.name in game.file.family)]
    code, skipped = ("".join(text for text, counts in own if counts == wanted) for wanted in (True, False))
    name, declared = Path(file.name).stem, declarations.options_in(code)

    unused = {use[1] for use in declarations.find("OPTION", skipped) if len(use) > 1}
    for option in (unused - {option.name for option in declared}) & options.keys():
        warnings.warn(f"option {option!r} of {name} does nothing: an #if leaves it out", stacklevel=2)
        options = {other: value for other, value in options.items() if other != option}
    return Header(file, declarations.choose_options(name, declared, options), code)


def _locate(kind: str, source: str | os.PathLike[str], known: dict[str, Path]) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"the {kind} must be a name, as a string, or a header's path, not {source!r}")
    if isinstance(source, str) and source in known:
        return known[source]
    if not is_path(source):
        raise ValueError(
            f"unknown {kind} {source!r}: choose from {', '.join(known)}, or give a header's path"
        )
    if not (path := Path(source).expanduser()).is_file():
        raise FileNotFoundError(f"there is no {kind} header at {path.resolve()}")
    return path
