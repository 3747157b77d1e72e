"""`vecsim games` and `vecsim check`."""

import argparse
import inspect

import numpy as np

from vecsim import checker
from vecsim.cli import common, parameters, policies
from vecsim.compiler import headers
from vecsim.engine.simulator import Simulator
from vecsim.envs import id_of


def add_commands(commands: common.Commands) -> None:
    games = common.add_command(commands, "games", "list the built-in games, or describe one game", _list)
    common.add_game_arguments(games, is_optional=True)
    games.add_argument("--json", action="store_true", help="print the list as JSON")

    check = common.add_game_command(commands, "check", "play a game and report broken promises", _check)
    check.add_argument("--steps", type=int, default=2000, help="of each game (default: 2000)")
    check.add_argument("--header", action="store_true", help="only print the C++ of a game in Python")
    common.add_play_arguments(check, with_policy=False)
    check.set_defaults(games=256)


def _list(chosen: argparse.Namespace) -> None:
    """Nothing has to be translated or compiled."""
    if chosen.game is not None:
        _describe(chosen)
        return
    if chosen.options:
        raise ValueError("--option needs the game that it is for")
    listed = {}
    width = 1 + max(map(len, games := headers.all_games()))
    for name in games:
        summary, options, lines = _entry(name)
        listed[name] = {"id": id_of(name), "summary": summary, "options": options}
        if not chosen.json:
            print(f"{name:{width}} {summary}", *(f"{'':{width + 2}} {line}" for line in lines), sep="\n")
    if chosen.json:
        common.print_json(listed)


def _entry(name: str) -> tuple[str, headers.Options, list[str]]:
    """Returns a built-in game's summary, its options' defaults, and a line about each."""
    if not headers.is_python_game(name):
        game = headers.find_game(name)
        return game.summary, game.options, list(map(str, game.declared))
    from vecsim.translator.interfaces import loading

    defaults = loading.defaults_of(kind := headers.class_of(name))
    summary = str(inspect.getdoc(inspect.getmodule(kind))).partition("\n")[0]
    return summary, defaults, [f"{option} (by default {value})" for option, value in defaults.items()]


def _describe(chosen: argparse.Namespace) -> None:
    sim = Simulator(policies.game_of(chosen), 1, device="cpu", history_rows=1)
    spec, defaults = sim.spec, sim.parameters.read()
    facts: dict[str, object] = {
        "summary": sim.header.summary,
        "options": sim.header.plain_options,
        **{
            name: getattr(spec, name)
            for name in ("players", "simultaneous", "hidden_information", "max_turns")
        },
        **{
            name: " ".join(str(getattr(spec, name)).split()) for name in ("observation_space", "action_space")
        },
        "rewards": "float" if spec.has_float_rewards else "integer",
        "measures": list(spec.measures),
    }
    if chosen.json:
        common.print_json(
            facts | {"parameters": {name: values.tolist() for name, values in defaults.items()}}
        )
        return
    for name, fact in facts.items():
        print(f"{name.replace('_', ' '):19} {fact}")
    for name, values in defaults.items():
        print(
            f"{'parameter':19} {name} = {np.array2string(values, separator=',', threshold=8)}".replace(
                "\n", ""
            )
        )


def _check(chosen: argparse.Namespace) -> None:
    game = policies.game_of(chosen)
    if chosen.header:
        if not isinstance(game, headers.PythonGame):
            raise ValueError(f"--header is for a game in Python, and {game.label} is a header already")
        print(game.translation.text, end="")
        return
    keywords = {name: getattr(chosen, name) for name in ("steps", "seed", "device", "threads", "max_turns")}
    keywords["parameters"] = parameters.given(chosen, game)
    print(checker.check_game(game, num_games=chosen.games, **keywords))
    if isinstance(game, headers.PythonGame):
        paragraphs = checker.advice(game)
        print(
            "\n\n".join(["\nWhat may make it slow:", *paragraphs])
            if paragraphs
            else "Nothing slow was found."
        )
