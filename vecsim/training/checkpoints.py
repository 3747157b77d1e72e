"""A checkpoint is a snapshot of a long run, from which the same command resumes.

| On resuming | The rule |
|---|---|
| `--parameter` | It must give the same numbers to the same parameters, whether typed or from a file. |
| weights | They come from the checkpoint. A file may be named only if the run began with it, or saved it. |
| `--csv`, `--plot` | They cover the whole run if its first part asked for either. |

If the first part asked for neither, they start at the oldest row that the checkpoint has, with a warning if
that is not the first.

After saving, Ctrl-C exits with status 0. SIGTERM exits with 143, so that a scheduler does not take the run
for finished. A second Ctrl-C does not wait for the save. If a save fails, the earlier checkpoint stays as it
was, and the run ends with its summary, its other files and status 1.

A second process on the same checkpoint is refused. The lock is held on the file `.NAME.lock` beside it, and
ends with the process, even if that is killed.

An older file cannot vouch for all code of your own: version 1 for none, and versions 2 and 3 only for
headers. It resumes with a warning if the names and shapes of the game's state fit, and a copy stays beside it
under a name such as `run.3fa9c2d1.npz`. Nor does version 1 record the weights that the run began with. If
other weights are named, there is a warning, and the checkpoint's own play on.
"""

import contextlib
import dataclasses
import signal
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.history.rows import Rows
from vecsim.stats.progress import Progress
from vecsim.storage import snapshot
from vecsim.storage.snapshot import Snapshot, Tree


class Playing(Protocol):
    """A simulator and a cluster both have these."""

    num_games: int
    device: str

    @property
    def history(self) -> Rows: ...

    def snapshot(self) -> Snapshot: ...


def checksum_of(parameters: ArrayLike | None) -> int | None:
    if parameters is None:
        return None
    return zlib.crc32(np.ascontiguousarray(devices.on_host(parameters), np.float32).data)


@dataclasses.dataclass
class Checkpoint:
    path: Path
    interval: float  # in seconds
    settings: Tree  # what decides the run's result, and so cannot change on the way
    fingerprint: str | None  # of the policy's code; the snapshot has those of the game and any opponent
    # Each player has checksums of the weights that name this run: those that it began with, and those that
    # it has stopped with, which `--save` may have put in their place. They are None if they are not known.
    weights: Tree
    resumed: Tree | None = None  # the `checkpoint` of the snapshot that the run goes on from
    signal: int | None = None  # that stopped the run
    failure: OSError | None = None  # of a save, which stops the run too

    @property
    def learned(self) -> Tree:
        return self.resumed["learned"] if self.resumed else {}

    def follow(
        self, sim: Playing, progress: Progress, go_on: Callable[[], None], learned: Callable[[], Tree]
    ) -> None:
        """Calls `go_on` until the run is done or told to stop, and saves at intervals and at the end."""
        if self.resumed:
            progress.resume(self.resumed["live"])
        with self._deferring_signals():
            due = time.monotonic() + self.interval
            while not progress.done:
                go_on()
                is_last = progress.done or bool(self.signal)  # one during the save waits for the next
                if is_last or time.monotonic() >= due:
                    self._save(sim, progress, learned(), is_last)
                    due = time.monotonic() + self.interval
                if is_last or self.failure:
                    break

    def raise_if_failed(self) -> None:
        """Raises a failed save's error. Call it once the run's other results are safe."""
        if self.failure:
            raise self.failure

    def _save(self, sim: Playing, progress: Progress, learned: Tree, is_last: bool) -> None:
        if is_last and (known := self.weights["policy"]):
            self.weights["policy"] = list(dict.fromkeys([*known, checksum_of(learned.get("parameters"))]))
        identity = {"settings": self.settings, "fingerprint": self.fingerprint, "weights": self.weights}
        run = identity | {"live": progress.state(), "learned": learned}
        try:
            snapshot.write(self.path, dataclasses.replace(sim.snapshot(), checkpoint=run))
        except OSError as error:
            self.failure = error

    @contextlib.contextmanager
    def _deferring_signals(self) -> Iterator[None]:
        """An exception could fall between a launch and its bookkeeping. Only a second Ctrl-C raises."""

        def note(number: int, _frame: object) -> None:
            if self.signal and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.signal = number

        before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
