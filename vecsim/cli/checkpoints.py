"""`--checkpoint`: starts a run, or finds it in the file and checks that it is the one asked for."""

import argparse
import contextlib
import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from vecsim import checks, training
from vecsim.arrays import ArrayLike
from vecsim.cli import common, files, parameters
from vecsim.cli.policies import Setup
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy
from vecsim.storage import atomic, locks, snapshot
from vecsim.storage.snapshot import Snapshot, Tree
from vecsim.training.checkpoints import Checkpoint, checksum_of

_SECONDS = 60
_ADVICE = "repeat that run's arguments, or name another file"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    description = "save the run at intervals and when it stops, and resume it if the file exists"
    files.add_output(parser, "--checkpoint", description, _require_file)
    parser.add_argument(
        "--checkpoint-every", metavar="SECONDS", type=float, help=f"that interval (default: {_SECONDS})"
    )


@contextlib.contextmanager
def opened(chosen: argparse.Namespace, setup: Setup) -> Iterator[tuple[Checkpoint | None, Snapshot | None]]:
    """The snapshot is there if the run resumes. The players then get the weights that they had."""
    path, interval = chosen.checkpoint, chosen.checkpoint_every
    if path is None:
        if interval is not None:
            raise ValueError("--checkpoint-every needs --checkpoint FILE")
        yield None, None
        return
    interval = _SECONDS if interval is None else checks.real_number("--checkpoint-every", interval, 0, 1e18)
    weights = {role: [checksum_of(player.parameters)] for role, player in _players(setup).items()}
    fingerprint = setup.policy.header(setup.game).fingerprint
    checkpoint = Checkpoint(path, interval, _settings(chosen, setup), fingerprint, weights)
    with locks.holding(path):
        atomic.remove_drafts(path)
        yield checkpoint, _resume(checkpoint, chosen, setup) if path.exists() else None


def _resume(checkpoint: Checkpoint, chosen: argparse.Namespace, setup: Setup) -> Snapshot:
    path = checkpoint.path
    saved = snapshot.read(path, setup.game, setup.opponent.source if setup.opponent else None)
    if (run := saved.checkpoint) is None:
        raise ValueError(f"{path} is a snapshot, but not the checkpoint of a command; name another file")
    games = saved.arguments["num_games"]
    earlier = run["settings"] | {"--games": games}
    for role, player in _players(setup).items():
        if described := earlier.get(f"--{role}"):
            earlier[f"--{role}"] = [described[0], player.header(setup.game).with_new_options(described[1])]
    for name, value in (checkpoint.settings | {"--games": chosen.games or games}).items():
        if earlier.get(name) != value:
            raise ValueError(f"{path} is of a run with {name} {earlier.get(name)}, not {value}; {_ADVICE}")

    checkpoint.resumed = run
    setup.policy.parameters = checkpoint.learned.get("parameters", setup.policy.parameters)
    playing = {"policy": checkpoint.learned.get("parameters")}
    if setup.opponent and saved.opponent:
        playing["opponent"] = setup.opponent.parameters = saved.opponent.parameters
    for role, weights in playing.items():
        _check_weights(checkpoint, role, run.get("weights", {}).get(role), weights)
    _check_code(path, saved.fingerprints and saved.fingerprints | {"policy": run["fingerprint"]}, setup)

    steps = saved.history.head.steps
    rows = saved.history.fields if run["live"]["rows"] is None else run["live"]["rows"]
    if (chosen.csv or chosen.plot) and len(rows) < steps:
        _warn(f"{path} has no rows before step {steps - len(rows) + 1:,}, so --csv and --plot start there")
    common.announce(f"resuming {path} after step {steps:,}")
    return saved


def _check_weights(
    checkpoint: Checkpoint, role: str, known: list[int | None] | None, playing: ArrayLike | None
) -> None:
    """A file of version 1 knows only those that are playing, which may have been learned since."""
    path, (given,) = checkpoint.path, checkpoint.weights[role]
    if given is not None and given not in (known or []) and given != checksum_of(playing):
        if known:
            raise ValueError(f"{path} is of a run whose {role} began with other weights; {_ADVICE}")
        _warn(f"{path} does not say which weights its {role} began with; its own play on, not those given")
    checkpoint.weights[role] = known


def _check_code(path: Path, earlier: Tree, setup: Setup) -> None:
    """A file of version 1 has no fingerprints. If it may be of other code, a copy of it is kept."""
    if earlier:
        for role, header in _headers(setup).items():
            if earlier[role] != header.fingerprint:
                raise ValueError(
                    f"{path} is of a run whose {role} had other code than {header.label} has now; "
                    f"give that run's {headers.code_for(header.label)}, or name another file"
                )
    elif own := [header.label for header in _headers(setup).values() if header.fingerprint]:
        content = path.read_bytes()
        copy = path.with_stem(f"{path.stem}.{hashlib.sha256(content).hexdigest()[:8]}")
        with atomic.replacing(copy) as file:
            file.write(content)
        _warn(f"{path} does not say if it ran the code of {' and '.join(own)}; a copy is kept as {copy}")


def _players(setup: Setup) -> dict[str, Policy]:
    return {"policy": setup.policy} | ({"opponent": setup.opponent} if setup.opponent else {})


def _headers(setup: Setup) -> dict[str, headers.Header]:
    return {"game": setup.game} | {
        role: player.header(setup.game) for role, player in _players(setup).items()
    }


def _settings(chosen: argparse.Namespace, setup: Setup) -> Tree:
    described = {role: [header.label, header.plain_options] for role, header in _headers(setup).items()}
    flags = ["seed", "seat", "max_turns"]
    flags += [flag for trainer in training.TRAINERS.values() for flag in trainer.flags]
    values = {name: parameters.describe(given) for name, given in setup.parameters.items()}
    return {
        "the command": chosen.name,
        "the options": setup.game.plain_options,
        "--policy": described["policy"],
        "--opponent": described.get("opponent"),
        **{f"--{flag.replace('_', '-')}": vars(chosen).get(flag) for flag in flags},
        **{f"--parameter {name}": values.get(name, "at its default") for name in setup.game.parameters},
    }


def _require_file(path: Path) -> None:
    if atomic.is_stream(path):
        raise ValueError(f"a run cannot be resumed from {path}; name a file")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
