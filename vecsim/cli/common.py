"""Arguments and output that the commands share."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from vecsim import lineups
from vecsim.cli import files, parameters, policies
from vecsim.compiler import headers
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.players.policy import Policy
from vecsim.engine.settings import Seat
from vecsim.history.overflow import or_none
from vecsim.stats.wording import Troubled, overflows
from vecsim.training import loop

Commands = Any  # what `add_subparsers` returns; argparse keeps its type private
Command = Callable[[argparse.Namespace], None]


class SimulatorFlags(TypedDict):
    """The keywords of a simulator that flags set. The game's options are in its header."""

    seed: int
    device: str
    threads: int | None
    max_turns: int | None
    opponent: Policy | list[Policy] | None
    seat: Seat
    parameters: ParameterValues | None


class ClusterFlags(TypedDict):
    workers: int
    ray_address: str | None


def add_command(commands: Commands, name: str, description: str, command: Command) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=description, description=description)
    parser.set_defaults(command=command, name=name)
    return parser


def add_game_command(
    commands: Commands, name: str, description: str, command: Command
) -> argparse.ArgumentParser:
    """Adds a subcommand that simulates a batch of one game."""
    parser = add_command(commands, name, description, command)
    add_game_arguments(parser)
    parser.add_argument("--games", "--num-games", type=int, help="how many play at once (default: to suit)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    return parser


def add_game_arguments(parser: argparse.ArgumentParser, *, is_optional: bool = False) -> None:
    parser.add_argument(
        "game",
        nargs="?" if is_optional else None,
        help=f"{', '.join(headers.all_games())}, a gymnasium id, or the path of a .py file or a header",
    )
    _add_option_argument(parser)


def add_game_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the commands' `-o` and `-p` to a parser of yours, which must have an argument `game`."""
    _add_option_argument(parser)
    parameters.add_argument(parser)


def chosen_game(chosen: argparse.Namespace) -> tuple[headers.Header, ParameterValues]:
    """Gives the game with its options, which goes wherever a game does, and the values for `parameters=`."""
    game = policies.game_of(chosen)
    return game, parameters.given(chosen, game)


def _add_option_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--option",
        dest="options",
        metavar="NAME=VALUE",
        type=policies.option,
        action="append",
        default=[],
        help="one of the game's options; may be repeated",
    )


def add_play_arguments(parser: argparse.ArgumentParser, *, with_policy: bool = True) -> None:
    if with_policy:
        parser.add_argument("--policy", default="random", help=f"{policies.HELP} (default: random)")
        add_opponent_arguments(parser)
    parameters.add_argument(parser)
    parser.add_argument("--threads", type=int, help="on the CPU (default: one per core)")
    parser.add_argument("--max-turns", type=int, help="truncate episodes at this length")


def add_opponent_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--opponent",
        action="append",
        help="the policy on every other seat; or repeat it, for each seat after the policy's or for every "
        "seat from 0 (default: self-play)",
    )
    parser.add_argument("--seat", type=int, help="against it, from 0 (default: alternate)")


def add_openings_argument(parser: argparse.ArgumentParser, default: str = "0") -> None:
    parser.add_argument(
        "--openings", type=int, help=f"random moves that begin each episode (default: {default})"
    )


def add_cluster_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, help="share the games out over this many Ray actors")
    parser.add_argument("--ray-address", help="of a running Ray (default: $RAY_ADDRESS, or a new one)")


def add_result_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON, and draw no bar")
    files.add_file_arguments(parser)


def simulator_keywords(chosen: argparse.Namespace, setup: policies.Setup) -> SimulatorFlags:
    return {
        "seed": chosen.seed,
        "device": chosen.device,
        "threads": chosen.threads,
        "max_turns": chosen.max_turns,
        "opponent": setup.opponent,
        "seat": "alternate" if vars(chosen).get("seat") is None else chosen.seat,
        "parameters": setup.parameters or None,
    }


def cluster_keywords(chosen: argparse.Namespace) -> ClusterFlags | None:
    """Returns None if the games stay in this process."""
    if chosen.workers is not None:
        return {"workers": chosen.workers, "ray_address": chosen.ray_address}
    if chosen.ray_address is not None:
        raise ValueError("--ray-address needs --workers N")
    return None


def num_games(chosen: argparse.Namespace, setup: policies.Setup) -> int:
    if chosen.games is not None:
        return int(chosen.games)
    players = (setup.policy, *lineups.by_role(setup.opponent).values())
    return min(loop.suitable_num_games(chosen.device, player.header(setup.game)) for player in players)


def figures_of(result: object, *names: str) -> dict[str, object]:
    """Gives those attributes for JSON, with None for any that an overflow has spoilt."""
    return {name: or_none(getattr, result, name) for name in names}


def fail_if_overflowed(result: Troubled) -> None:
    """A command ends with this, once it has reported what it can."""
    if lines := overflows(result):
        raise OverflowError("; ".join(lines))


def announce(what: object) -> None:
    """Prints on standard error, like the bar, since standard output is for the result."""
    print(what, file=sys.stderr, flush=True)


def print_json(result: Mapping[str, object]) -> None:
    """JSON has no NaN, so a figure that does not exist is null."""
    print(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)), flush=True)
