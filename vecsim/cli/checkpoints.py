"""`--checkpoint`: starts a run, or finds it in the file and checks that it is the one asked for."""

import argparse
from typing import Any

from vecsim import checks
from vecsim.cli import common, files
from vecsim.compiler import headers
from vecsim.engine.policy import Policy
from vecsim.storage import snapshot
from vecsim.storage.snapshot import Snapshot, Tree
from vecsim.training.checkpoints import Checkpoint

_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkpoint",
        metavar="FILE",
        type=files.writable,
        help="save the run at intervals and when it stops, and resume it if the file exists",
    )
    parser.add_argument(
        "--checkpoint-every", metavar="SECONDS", type=float, help=f"that interval (default: {_SECONDS})"
    )


def open_checkpoint(
    chosen: argparse.Namespace, policy: Policy, opponent: Policy | None
) -> tuple[Checkpoint | None, Snapshot | None]:
    """The snapshot is there if the run resumes. The policy then gets the weights that it had."""
    path, interval = chosen.checkpoint, chosen.checkpoint_every
    if path is None:
        if interval is not None:
            raise ValueError("--checkpoint-every needs --checkpoint FILE")
        return None, None
    for flag in ("save", "csv", "plot"):
        if (other := vars(chosen).get(flag)) and other.resolve() == path.resolve():
            raise ValueError(f"--{flag} would overwrite the checkpoint; give it another file")
    interval = _SECONDS if interval is None else checks.real_number("--checkpoint-every", interval, 0, 1e18)
    checkpoint = Checkpoint(path, interval, _settings(chosen, policy, opponent))
    if not path.exists():
        return checkpoint, None

    saved = snapshot.read(path, chosen.game, opponent.source if opponent else None)
    if saved.checkpoint is None:
        raise ValueError(f"{path} is a snapshot, but not the checkpoint of a command; name another file")
    games = saved.arguments["num_games"]
    earlier = saved.checkpoint["settings"] | {"--games": games}
    for name, value in (checkpoint.settings | {"--games": chosen.games or games}).items():
        if earlier.get(name) != value:
            raise ValueError(
                f"{path} is of a run with {name} {earlier.get(name)}, not {value}; "
                "repeat that run's arguments, or name another file"
            )
    checkpoint.resumed = saved.checkpoint
    policy.parameters = checkpoint.learned.get("parameters", policy.parameters)
    common.announce(f"resuming {path} after step {saved.history.head.steps:,}")
    return checkpoint, saved


def _settings(chosen: argparse.Namespace, policy: Policy, opponent: Policy | None) -> Tree:
    game = headers.find_game(chosen.game, dict(chosen.options))

    def described(player: Policy) -> list[Any]:
        header = headers.find_policy(player.source, game, player.options)
        return [header.label, header.options]

    flags = ("seed", "seat", "max_turns", "rates", "population")
    return {
        "the command": chosen.name,
        "the options": game.options,
        "--policy": described(policy),
        "--opponent": opponent and described(opponent),
        **{f"--{flag.replace('_', '-')}": vars(chosen).get(flag) for flag in flags},
    }
