"""`vecsim games` and `vecsim check`."""

import argparse

import numpy as np

from vecsim import checker
from vecsim.cli import common, parameters
from vecsim.compiler import headers
from vecsim.engine.simulator import Simulator
from vecsim.envs import id_of


def add_commands(commands: common.Commands) -> None:
    games = common.add_command(commands, "games", "list the built-in games, or describe one game", _list)
    common.add_game_arguments(games, is_optional=True)
    games.add_argument("--json", action="store_true", help="print the list as JSON")

    check = common.add_game_command(commands, "check", "play a game and report broken promises", _check)
    check.add_argument("--steps", type=int, default=2000, help="of each game (default: 2000)")
    parameters.add_argument(check)
    check.set_defaults(games=256)


def _list(chosen: argparse.Namespace) -> None:
    """From the headers' text, so that nothing has to be compiled."""
    if chosen.game is not None:
        _describe(chosen)
        return
    if chosen.options:
        raise ValueError("--option needs the game that it is for")
    listed = {}
    for name in headers.built_in(headers.GAMES):
        game = headers.find_game(name)
        summary = game.summary
        listed[name] = {"id": id_of(name), "summary": summary, "options": game.options}
        if not chosen.json:
            print(f"{name:13} {summary}")
            for option in game.declared:
                print(f"{'':15} {option}")
    if chosen.json:
        common.print_json(listed)


def _describe(chosen: argparse.Namespace) -> None:
    sim = Simulator(chosen.game, 1, options=dict(chosen.options), device="cpu", history_rows=1)
    spec, defaults = sim.spec, sim.parameters.read()
    facts: dict[str, object] = {
        "summary": sim.header.summary,
        "options": sim.header.options,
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
    keywords = {name: getattr(chosen, name) for name in ("steps", "seed", "device")}
    game = headers.find_game(chosen.game, dict(chosen.options))
    keywords |= {"options": game.options, "parameters": parameters.given(chosen, game)}
    print(checker.check_game(game, num_games=chosen.games, **keywords))
