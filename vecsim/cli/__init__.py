"""The `vecsim` command."""

import argparse
from collections.abc import Sequence

from vecsim import startup
from vecsim.cli import evaluate, games, match, play, run, watch
from vecsim.cli.common import add_game_flags, chosen_game
from vecsim.cli.errors import plain_errors
from vecsim.cli.files import add_file_arguments
from vecsim.version import __version__

__all__ = ["add_file_arguments", "add_game_flags", "chosen_game", "main", "plain_errors"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the `vecsim` command with those arguments, by default the program's own."""
    with plain_errors():
        startup.finish()
        chosen = _parser().parse_args(arguments)
        chosen.command(chosen)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vecsim", description="Millions of games at once, on the GPU or the CPU."
    )
    parser.add_argument("--version", action="version", version=f"vecsim {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (run, evaluate, match, play, watch, games):
        module.add_commands(commands)
    return parser
