"""The arguments `--checkpoint` and `--checkpoint-every`."""

import argparse
import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from vecsim import checks
from vecsim.cli import common, files, parameters
from vecsim.cli.policies import Setup
from vecsim.storage import atomic
from vecsim.storage.snapshot import Snapshot, Tree
from vecsim.training import any_game, resuming
from vecsim.training.checkpoints import Checkpoint

_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    description = "save the run at intervals and when it stops, and resume it if the file exists"
    files.add_output(parser, "--checkpoint", description, _require_file)
    parser.add_argument(
        "--checkpoint-every", metavar="SECONDS", type=float, help=f"that interval (default: {_SECONDS})"
    )


@contextlib.contextmanager
def opened(chosen: argparse.Namespace, setup: Setup) -> Iterator[tuple[Checkpoint | None, Snapshot | None]]:
    path, interval = chosen.checkpoint, chosen.checkpoint_every
    if path is None:
        if interval is not None:
            raise ValueError("--checkpoint-every needs --checkpoint FILE")
        yield None, None
        return
    interval = _SECONDS if interval is None else checks.real_number("--checkpoint-every", interval, 0, 1e18)
    run = resuming.Run(
        chosen.name, setup.game, setup.policy, setup.opponent, chosen.games, _flags(chosen, setup)
    )
    with resuming.opened(path, interval, run) as (checkpoint, saved):
        if saved:
            if (chosen.csv or chosen.plot) and (step := resuming.first_kept_step(saved)) > 1:
                message = f"{path} has no rows before step {step:,}, so --csv and --plot start there"
                warnings.warn(message, stacklevel=1)
            common.announce(f"resuming {path} after step {saved.history.head.steps:,}")
        yield checkpoint, saved


def _flags(chosen: argparse.Namespace, setup: Setup) -> Tree:
    flags = ["seed", "seat", "max_turns"]
    flags += [flag for trainer in any_game.ALL_TRAINERS for flag in trainer.flags]
    values = {name: parameters.describe(given) for name, given in setup.parameters.items()}
    return {
        **{f"--{flag.replace('_', '-')}": vars(chosen).get(flag) for flag in flags},
        **{f"--parameter {name}": values.get(name, "at its default") for name in setup.game.parameters},
    }


def _require_file(path: Path) -> None:
    if atomic.is_stream(path):
        raise ValueError(f"a run cannot be resumed from {path}; name a file")
