"""Policies as they are typed: `NAME`, `NAME:OPTION=VALUE`, `mine.h:weights=FILE`, `agent.npz`."""

import argparse
from pathlib import Path
from typing import NamedTuple

from vecsim.cli import files, parameters
from vecsim.compiler import headers
from vecsim.engine.policy import Policy

HELP = "a name, a header or saved weights, with any options as in NAME:OPTION=VALUE,OPTION=VALUE"

_WEIGHTS = "weights="


class Cast(NamedTuple):
    """What a command was asked to play, found and checked with nothing compiled."""

    game: headers.Header
    policy: Policy
    opponent: Policy | None
    parameters: parameters.Given  # the game's


def cast_of(chosen: argparse.Namespace) -> Cast:
    game = headers.find_game(chosen.game, dict(chosen.options))
    opponent = vars(chosen).get("opponent")
    return Cast(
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
        options = dict(option(part) for part in settings if not part.startswith(_WEIGHTS))
    except argparse.ArgumentTypeError as error:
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


def option(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        number = float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected a name and a number, as in width=10, not {text!r}"
        ) from None
    return name.strip(), int(number) if number.is_integer() else number
