"""Policies as they are typed: `NAME`, `NAME:OPTION=VALUE`, `mine.h:weights=FILE`, `agent.npz`."""

import argparse
import ast
import contextlib
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from vecsim.cli import files, parameters
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy

HELP = "a name, a .py file, a header or saved weights, with any options as in NAME:OPTION=VALUE,OPTION=VALUE"

_WEIGHTS = "weights="


class Setup(NamedTuple):
    """What a command was asked to play, found and checked with nothing compiled."""

    game: headers.Header
    policy: Policy
    opponent: Policy | None
    parameters: parameters.Given  # the game's


def game_of(chosen: argparse.Namespace) -> headers.Header:
    if not headers.is_python_game(chosen.game):
        return headers.find_game(chosen.game, {name: _number(name, value) for name, value in chosen.options})
    for name, value in chosen.options:
        for flag in files.flags_writing(chosen, Path(value).expanduser()) if isinstance(value, str) else ():
            raise ValueError(f"--{flag} would overwrite the option {name}, {value}; name another file")
    return headers.find_game(chosen.game, dict(chosen.options))


def setup_of(chosen: argparse.Namespace) -> Setup:
    game = game_of(chosen)
    opponent = vars(chosen).get("opponent")
    return Setup(
        game,
        parse(chosen.policy, game, chosen),
        None if opponent is None else parse(opponent, game, chosen),
        parameters.given(chosen, game),
    )


def parse(text: str, game: headers.Header, chosen: argparse.Namespace) -> Policy:
    source, colon, tail = text.rpartition(":")
    if not colon or Path(text).expanduser().is_file():
        source, tail = text, ""
    settings = [part.strip() for part in tail.split(",") if part.strip()]
    saved = [part.removeprefix(_WEIGHTS) for part in settings if part.startswith(_WEIGHTS)]
    try:
        given = (option(part) for part in settings if not part.startswith(_WEIGHTS))
        options = {name: _number(name, value) for name, value in given}
    except (argparse.ArgumentTypeError, ValueError) as error:
        raise ValueError(f"in the policy {text!r}: {error}") from None
    if saved or Path(source).suffix.lower() == ".npz":
        weights = saved[-1] if saved else source
        for flag in files.flags_writing(chosen, Path(weights).expanduser()):
            if flag != "save":  # which updates them
                raise ValueError(f"--{flag} would overwrite the weights {weights}; name another file")
        policy = Policy.load(weights, source=source if saved else None, options=options)
    else:
        policy = Policy(source, options=options)
    policy.header(game)  # checks its options
    return policy


def option(text: str) -> tuple[str, Any]:
    """Its value is a number or another literal of Python, `true` or `false`, or else the text itself."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(
            f"expected a name and a number or other value, as in width=10, not {text!r}"
        )
    with warnings.catch_warnings(action="ignore"):
        for read in (int, float, {"true": True, "false": False}.__getitem__, ast.literal_eval):
            with contextlib.suppress(ValueError, KeyError, SyntaxError, TypeError):
                return name, read(value)
    return name, value


def _number(name: str, value: object) -> float:
    """As a header's option must be."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"expected a name and a number, as in width=10, not '{name}={value}'")
    return int(value) if isinstance(value, float) and value.is_integer() else value
