"""Arguments and output that the commands share."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from vecsim.engine import headers

Commands = Any  # what `add_subparsers` returns; argparse keeps its type private


def add_command(
    commands: Commands, name: str, description: str, command: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    """A subcommand that simulates one game."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=description, description=description)
    parser.set_defaults(command=command)
    parser.add_argument("game", help=f"{', '.join(headers.built_in(headers.GAMES))}, or a header's path")
    parser.add_argument("--games", "--num-games", type=int, help="how many play at once (default: to suit)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    parser.add_argument("--threads", type=int, help="on the CPU (default: one per core)")
    parser.add_argument("--max-turns", type=int, help="truncate episodes at this length")
    parser.add_argument("--json", action="store_true", help="print the result as JSON, and draw no bar")
    return parser


def add_policy_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", default="random", help="a name or a header's path (default: random)")


def simulator_keywords(chosen: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(chosen, name) for name in ("seed", "device", "threads", "max_turns")}


def announce(what: object) -> None:
    """On standard error, like the bar: standard output is for the result."""
    print(what, file=sys.stderr, flush=True)


def print_json(result: Mapping[str, object]) -> None:
    """JSON has no NaN, so a figure that does not exist is null."""
    print(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)))
