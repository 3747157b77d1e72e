"""Opens a checkpoint, and checks that any run in it is the one asked for."""

import contextlib
import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vecsim import lineups
from vecsim.arrays import ArrayLike
from vecsim.compiler import headers
from vecsim.engine.players.policy import Policy
from vecsim.storage import atomic, locks, snapshot
from vecsim.storage.snapshot import Snapshot, Tree
from vecsim.training.checkpoints import Checkpoint, checksum_of

_ADVICE = "repeat that run's arguments, or name another file"


class Run(NamedTuple):
    """All of this decides a run's result, and so cannot change when it resumes."""

    command: str
    game: headers.Header
    policy: Policy
    opponent: Policy | list[Policy] | None
    num_games: int | None  # None accepts the checkpoint's
    flags: Tree  # the other arguments, by the names that the user typed

    @property
    def players(self) -> dict[str, Policy]:
        return {"policy": self.policy, **lineups.by_role(self.opponent)}

    @property
    def code(self) -> dict[str, headers.Header]:
        return {"game": self.game} | {role: player.header(self.game) for role, player in self.players.items()}

    @property
    def settings(self) -> Tree:
        described = {role: [header.label, header.plain_options] for role, header in self.code.items()}
        players = {f"--{role}": described.get(role) for role in (*self.players, "opponent")}
        order = {
            "the order of --opponent": lineups.roles(self.opponent)
            if isinstance(self.opponent, list)
            else None
        }
        return (
            {"the command": self.command, "the options": self.game.plain_options}
            | order
            | players
            | self.flags
        )


@contextlib.contextmanager
def opened(path: Path, interval: float, run: Run) -> Iterator[tuple[Checkpoint, Snapshot | None]]:
    """The snapshot is there if the run resumes. The players then get the weights that they had."""
    weights = {role: [checksum_of(player.parameters)] for role, player in run.players.items()}
    checkpoint = Checkpoint(path, interval, run.settings, run.code["policy"].fingerprint, weights)
    with locks.holding(path):
        atomic.remove_drafts(path)
        yield checkpoint, _resume(checkpoint, run) if path.exists() else None


def first_kept_step(saved: Snapshot) -> int:
    """A checkpoint has every row if its run asked for them, and otherwise those of the ring."""
    rows = saved.checkpoint["live"]["rows"] if saved.checkpoint else None
    return saved.history.head.steps - len(saved.history.fields if rows is None else rows) + 1


def _resume(checkpoint: Checkpoint, run: Run) -> Snapshot:
    path = checkpoint.path
    saved = snapshot.read(path, run.game, lineups.mapped(run.opponent, lambda policy: policy.source))
    if (stored := saved.checkpoint) is None:
        raise ValueError(f"{path} is a snapshot, but not the checkpoint of a command; name another file")
    _check_settings(path, stored["settings"] | {"--games": saved.arguments["num_games"]}, run)
    checkpoint.resumed = stored
    run.policy.parameters = checkpoint.learned.get("parameters", run.policy.parameters)
    playing = {"policy": checkpoint.learned.get("parameters")}
    for role, opponent in lineups.by_role(saved.opponent).items():
        playing[role] = run.players[role].parameters = opponent.parameters
    for role, weights in playing.items():
        _check_weights(checkpoint, role, stored.get("weights", {}).get(role), weights)
    _check_code(path, saved, run)
    return saved


def _check_settings(path: Path, earlier: Tree, run: Run) -> None:
    for role in run.players:
        if described := earlier.get(f"--{role}"):
            earlier[f"--{role}"] = [described[0], run.code[role].with_new_options(described[1])]
    for name, value in (run.settings | {"--games": run.num_games or earlier["--games"]}).items():
        if earlier.get(name) != value:
            raise ValueError(f"{path} is of a run with {name} {earlier.get(name)}, not {value}; {_ADVICE}")


def _check_weights(
    checkpoint: Checkpoint, role: str, known: list[int | None] | None, playing: ArrayLike | None
) -> None:
    """A file of version 1 knows only the weights that are playing, which may have been learned since."""
    path, (given,) = checkpoint.path, checkpoint.weights[role]
    if given is not None and given not in (known or []) and given != checksum_of(playing):
        if known:
            raise ValueError(f"{path} is of a run whose {role} began with other weights; {_ADVICE}")
        _warn(f"{path} does not say which weights its {role} began with; its own play on, not those given")
    checkpoint.weights[role] = known


def _check_code(path: Path, saved: Snapshot, run: Run) -> None:
    """An older file may lack fingerprints. If it may be of other code, a copy of it is kept."""
    stored = saved.checkpoint or {}
    earlier = saved.fingerprints | ({"policy": stored["fingerprint"]} if "fingerprint" in stored else {})
    for role, header in run.code.items():
        if earlier.get(role, header.fingerprint) != header.fingerprint:
            raise ValueError(
                f"{path} is of a run whose {role} had other code than {header.label} has now; "
                f"give that run's {headers.code_for(header.label)}, or name another file"
            )
    if own := [
        header.label for role, header in run.code.items() if header.fingerprint and role not in earlier
    ]:
        saved.fitting(run.game)  # which checks the names and shapes of its state
        content = path.read_bytes()
        copy = path.with_stem(f"{path.stem}.{hashlib.sha256(content).hexdigest()[:8]}")
        with atomic.replacing(copy) as file:
            file.write(content)
        _warn(f"{path} does not say if it ran the code of {' and '.join(own)}; a copy is kept as {copy}")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
