"""`vecsim play`."""

import argparse

from vecsim import lineups, terminal
from vecsim.cli import common, files, parameters, policies
from vecsim.terminal import starts


def add_commands(commands: common.Commands) -> None:
    parser = common.add_command(commands, "play", "play a game yourself, in the terminal", _play)
    common.add_game_arguments(parser)
    parser.add_argument(
        "--opponent",
        action="append",
        default=[],
        help=f"{policies.HELP}; or repeat it, for each seat after yours or for every seat from 0 "
        "(default: a built-in search if one suits, or random)",
    )
    parser.add_argument(
        "--seat", type=int, help="which player you are (default: 0, or the mover after --from and --moves)"
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="TEXT|FILE",
        help="a saved game, PGN, a FEN or another text field, a drawn board, fields in JSON, or moves; or a "
        ".npz file of fields or of a simulator. Of several games or positions, the first is used",
    )
    parser.add_argument("--moves", default="", help="to play first, for all players, with spaces or commas")
    files.add_output(parser, "--save", "save the game after every move: as PGN if FILE ends so, or as JSON")
    common.add_play_arguments(parser, with_policy=False)
    parser.add_argument("--device", default="cpu", help="cpu (default), auto, cuda or cuda:N")
    parser.add_argument("--seed", type=int, help="(default: a saved game's, or a new one)")


def _play(chosen: argparse.Namespace) -> None:
    record = starts.read(chosen.start)
    chosen.options[:0] = [(name, str(value)) for name, value in record.numeric_options.items()]
    game = policies.game_of(chosen)
    others = lineups.mapped(chosen.opponent, lambda text: policies.parse(text, game, chosen))
    keywords = ("seat", "moves", "save", "seed", "device", "max_turns", "threads")
    terminal.play(
        game,
        others if len(others) > 1 else next(iter(others), None),
        start=record if chosen.start else None,
        parameters=parameters.given(chosen, game),
        **{name: getattr(chosen, name) for name in keywords},
    )
