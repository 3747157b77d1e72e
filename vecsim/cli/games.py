"""`vecsim games` and `vecsim check`."""

import argparse

from vecsim import checker
from vecsim.cli import common
from vecsim.compiler import headers
from vecsim.envs import id_of


def add_commands(commands: common.Commands) -> None:
    games = common.add_command(commands, "games", "list the built-in games and their options", _list)
    games.add_argument("--json", action="store_true", help="print the list as JSON")

    check = common.add_game_command(commands, "check", "play a game and report broken promises", _check)
    check.add_argument("--steps", type=int, default=2000, help="of each game (default: 2000)")
    check.set_defaults(games=256)


def _list(chosen: argparse.Namespace) -> None:
    """From the headers' text, so that nothing has to be compiled."""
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


def _check(chosen: argparse.Namespace) -> None:
    keywords = {name: getattr(chosen, name) for name in ("steps", "seed", "device")}
    print(checker.check_game(chosen.game, options=dict(chosen.options), num_games=chosen.games, **keywords))
