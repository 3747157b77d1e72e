"""Finds the headers of games and policies, or has them translated from Python, and checks their options."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import gymnasium

from vecsim.building import PACKAGE
from vecsim.compiler import declarations, environments, sources, translated
from vecsim.compiler.declarations import Options as Options
from vecsim.compiler.environments import PythonEnv as PythonEnv
from vecsim.compiler.header import Header as Header
from vecsim.compiler.preprocessor import Preprocessor
from vecsim.compiler.sources import File
from vecsim.compiler.translated import PythonGame as PythonGame
from vecsim.compiler.translated import Translated as Translated
from vecsim.game import Game
from vecsim.translator.source.copying import are_constant

GAMES = PACKAGE / "games"
POLICIES = PACKAGE / "policies"


# A built-in's name, a file's path, or one that was read.
Named = str | os.PathLike[str] | Header
Source = Named | Game | gymnasium.Env[Any, Any] | Callable[..., Game | gymnasium.Env[Any, Any]]  # of a game
PolicySource = Named | Callable[..., Any]


def built_in(*folders: Path) -> dict[str, Path]:
    """Lists the headers there."""
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.h"))}


def python_games() -> dict[str, Path]:
    return {path.stem: path for path in sorted(GAMES.glob("[!_]*.py"))}


def all_games() -> dict[str, Path]:
    return built_in(GAMES) | python_games()


def all_policies() -> dict[str, Path]:
    return built_in(POLICIES, *POLICIES.glob("*/"))


def label_of(source: Source | PolicySource) -> str:
    if isinstance(source, Header):
        return source.label
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    if isinstance(source, type) and source.__module__.startswith("vecsim.games."):
        return source.__module__.rpartition(".")[2]
    return f"{getattr(source, '__name__', type(source).__name__)} in Python"


def code_for(label: str) -> str:
    """Says in a message what the user's own game or policy of that label is."""
    return "code" if label.endswith((" in Python", ".py")) else "header"


def is_path(source: object) -> bool:
    """Says whether it is the path of a header."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".h", ".hpp")


def python_path(source: object) -> Path | None:
    is_python = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".py"
    return Path(cast(str, source)) if is_python else None


def is_python_game(source: object) -> bool:
    if isinstance(source, str) and source in python_games():
        return True
    return isinstance(source, Translated | Game | type) or python_path(source) is not None or _is_env(source)


def _is_env(source: object) -> bool:
    is_other = (
        isinstance(source, Game) or is_path(source) or (isinstance(source, str) and source in all_games())
    )
    return not is_other and environments.is_env(source)


def is_env(source: Source) -> bool:
    """Says whether it is a `gymnasium.Env` in any form. A file is run now."""
    return isinstance(source, PythonEnv) or _is_env(class_of(source) if python_path(source) else source)


def find_env(source: Source, options: Options, parameters: Sequence[str], **making: Any) -> PythonEnv:
    if isinstance(source, PythonEnv) and source.maker:
        source, options = source.maker.source, {**source.options, **options}
    return environments.find(
        class_of(source) if python_path(source) else source, options, parameters, **making
    )


def find_game(source: Source, options: Options | None = None) -> Header:
    """A game that was found before is not translated again, unless it is given other options."""
    options = _checked(options)
    if not is_python_game(source):
        return _find("game", cast(Named, source), all_games(), options, None)
    if isinstance(source, PythonGame):
        if all(source.options.get(name, source) is value for name, value in options.items()):
            return source
        options = {**source.options, **options}
        source = (
            source.maker.source if isinstance(source, PythonEnv) and source.maker else type(source.instance)
        )
    if _is_env(source):
        return environments.find(source, options)
    if isinstance(source, Game):
        if options:
            raise ValueError(
                f"an instance has its options already; give the class {type(source).__name__} with them"
            )
        return translated.game(source, f"/{type(source).__name__}.py", id(type(source)), is_callers=True)

    from vecsim.translator.interfaces import loading  # only a game in Python pays for the translator

    if not issubclass(kind := class_of(source), Game):
        return environments.find(kind, options)
    is_ours = kind.__module__.startswith("vecsim.games.")
    name = f"games/{label_of(kind)}.py" if is_ours else f"/{kind.__name__}.py"
    instance = loading.instance_of(kind, options)
    found = translated.game(
        instance, name, id(kind) if kind is source else None, not are_constant(options.values())
    )
    defaults = loading.defaults_of(kind)
    return replace(found, options={**defaults, **options}, defaults=defaults)


def class_of(source: object) -> type[Any]:
    """Finds the class of a game in Python that is given as a name, a path or a class."""
    from vecsim.translator.interfaces import loading

    if isinstance(source, str) and not python_path(source) and _is_env(source):
        return type(gymnasium.make(source).unwrapped)
    if not isinstance(source, type):
        return loading.class_in(python_path(source) or python_games()[str(source)])
    if not issubclass(source, Game | gymnasium.Env):
        raise TypeError(
            f"a game's class must extend vecsim.Game or gymnasium.Env, and {source.__name__} does not"
        )
    return source


def chooser_of(source: object) -> translated.Chooser | None:
    """Returns None unless it is a policy in Python. A file is run now."""
    if path := python_path(source):
        from vecsim.translator.interfaces import loading

        source = loading.policy_in(path)
    return translated.chooser(source) if callable(source) else None


def _checked(options: Options | None) -> Options:
    if not isinstance(options := {} if options is None else options, Mapping):
        raise TypeError(f"options must be a dict, such as {{'width': 10}}, not {options!r}")
    return options


def find_policy(source: Named | File, game: Header | None, options: Options | None = None) -> Header:
    """Policies that suit one game only stand in a folder of its name. With no game, any is found."""
    if isinstance(source, Translated):
        return source
    folders = [POLICIES / game.name] if game else POLICIES.glob("*/")
    return _find("policy", source, built_in(POLICIES, *folders), _checked(options), game)


def _find(
    kind: str, source: Named | File, known: dict[str, Path], options: Options, game: Header | None
) -> Header:
    if isinstance(source, Header):
        options, source = {**source.options, **options}, source.file
    file = source if isinstance(source, File) else sources.read(_locate(kind, source, known))

    unit = Preprocessor()
    if game:
        unit.include(game.file, once=True)
    unit.include(file)
    # A policy may include the game's files, but their options are not its own.
    own = [(text, counts) for part, text, counts in unit.code if not (game and part.name in game.file.family)]
    code, skipped = ("".join(text for text, counts in own if counts == wanted) for wanted in (True, False))
    name, declared = Path(file.name).stem, declarations.options_in(code)

    left_out = {use[1] for use in declarations.find("OPTION", skipped) if len(use) > 1}
    left_out -= {option.name for option in declared}
    if unused := left_out & options.keys():
        raise ValueError(f"{name} has no option {min(unused)!r}: an #if leaves it out")
    return Header(file, declarations.choose_options(name, declared, options), code, frozenset(left_out))


def _locate(kind: str, source: str | os.PathLike[str], known: dict[str, Path]) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"the {kind} must be a name, as a string, or a file's path, not {source!r}")
    if isinstance(source, str) and source in known:
        return known[source]
    if not is_path(source):
        raise ValueError(
            f"unknown {kind} {source!r}: choose from {', '.join(known)}, "
            f"or give {'a gymnasium id, or ' * (kind == 'game')}the path of a .py file or a header"
        )
    if not (path := Path(source).expanduser()).is_file():
        raise FileNotFoundError(f"there is no {kind} header at {path.resolve()}")
    return path
