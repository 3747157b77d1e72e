"""The game and the policies that a command names."""

import argparse
from pathlib import Path
from typing import NamedTuple

from vecsim import lineups
from vecsim.cli import files, options, parameters
from vecsim.compiler import headers
from vecsim.engine import literals
from vecsim.engine.players import naming
from vecsim.engine.players.policy import Policy

HELP = "a name, a .py file, a header or saved weights, with any options as in NAME:OPTION=VALUE,OPTION=VALUE"


class Setup(NamedTuple):
    """Holds what a command was asked to play, found and checked with nothing compiled."""

    game: headers.Header
    policy: Policy
    opponent: Policy | list[Policy] | None
    parameters: parameters.Given  # the game's


def game_of(chosen: argparse.Namespace) -> headers.Header:
    texts = dict(chosen.options)
    if not (texts and headers.is_python_game(chosen.game)):
        return headers.find_game(chosen.game, {name: literals.number(name, texts[name]) for name in texts})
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
    if isinstance(opponent, list) and len(opponent) == 1:  # It takes every other seat.
        opponent = opponent[0]
    return Setup(
        game,
        parse(chosen.policy, game, chosen),
        lineups.mapped(opponent, lambda text: parse(text, game, chosen)),
        parameters.given(chosen, game),
    )


def parse(text: str, game: headers.Header, chosen: argparse.Namespace) -> Policy:
    if weights := naming.parse(text).weights:
        for flag in files.flags_writing(chosen, weights.expanduser()):
            if flag != "save":  # which updates them
                raise ValueError(f"--{flag} would overwrite the weights {weights}; name another file")
    policy = Policy(text)
    policy.header(game)  # checks its options
    return policy


def option(text: str) -> tuple[str, str]:
    try:
        return literals.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
