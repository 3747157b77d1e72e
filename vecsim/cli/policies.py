"""Policies as they are typed: `NAME`, `NAME:OPTION=VALUE`, `mine.h:weights=FILE`, `agent.npz`."""

import argparse
from pathlib import Path
from typing import NamedTuple

from vecsim.cli import files, options, parameters
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy

HELP = "a name, a .py file, a header or saved weights, with any options as in NAME:OPTION=VALUE,OPTION=VALUE"

_WEIGHTS = "weights="


class Setup(NamedTuple):
    """Holds what a command was asked to play, found and checked with nothing compiled."""

    game: headers.Header
    policy: Policy
    opponent: Policy | None
    parameters: parameters.Given  # the game's


def game_of(chosen: argparse.Namespace) -> headers.Header:
    texts = dict(chosen.options)
    if not (texts and headers.is_python_game(chosen.game)):
        return headers.find_game(chosen.game, {name: options.number(name, texts[name]) for name in texts})
    kind = headers.class_of(chosen.game)
    values = {name: options.value_of(kind, name, text) for name, text in texts.items()}
    for name, value in values.items():
        if isinstance(value, str | Path):
            for flag in files.flags_writing(chosen, Path(value).expanduser()):
                raise ValueError(f"--{flag} would overwrite the option {name}, {value}; name another file")
    return headers.find_game(kind if headers.python_path(chosen.game) else chosen.game, values)


def setup_of(chosen: argparse.Namespace, game: headers.Header | None = None) -> Setup:
    game = game or game_of(chosen)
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
        values = {name: options.number(name, typed) for name, typed in given}
    except (argparse.ArgumentTypeError, ValueError) as error:
        raise ValueError(f"in the policy {text!r}: {error}") from None
    if saved or Path(source).suffix.lower() == ".npz":
        weights = saved[-1] if saved else source
        for flag in files.flags_writing(chosen, Path(weights).expanduser()):
            if flag != "save":  # which updates them
                raise ValueError(f"--{flag} would overwrite the weights {weights}; name another file")
        policy = Policy.load(weights, source=source if saved else None, options=values)
    else:
        policy = Policy(source, options=values)
    policy.header(game)  # checks its options
    return policy


def option(text: str) -> tuple[str, str]:
    """Splits `NAME=VALUE`. The value stays text until its type is known."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(
            f"expected a name and a number or other value, as in width=10, not {text!r}"
        )
    return name, value
