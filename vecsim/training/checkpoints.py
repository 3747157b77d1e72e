"""Keeps a long run in a file, from which the same command resumes."""

import contextlib
import dataclasses
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from vecsim.history.rows import Rows
from vecsim.stats.live import Live
from vecsim.storage import atomic, snapshot
from vecsim.storage.snapshot import Snapshot, Tree


class Playing(Protocol):
    """A simulator, or a cluster."""

    num_games: int
    device: str

    @property
    def history(self) -> Rows: ...

    def snapshot(self) -> Snapshot: ...


@dataclasses.dataclass
class Checkpoint:
    path: Path
    interval: float  # in seconds
    settings: Tree  # what decides the run's result, and so cannot change on the way
    resumed: Tree | None = None  # the `checkpoint` of the snapshot that the run goes on from
    signal: int | None = None  # that stopped the run

    @property
    def learned(self) -> Tree:
        return self.resumed["learned"] if self.resumed else {}

    def follow(
        self, sim: Playing, live: Live, go_on: Callable[[], None], learned: Callable[[], Tree]
    ) -> None:
        """Calls `go_on` until the run is done or told to stop, and saves at intervals and at the end."""
        atomic.remove_drafts(self.path)
        if self.resumed:
            live.resume(self.resumed["live"])
        with self._deferring_signals():
            due = time.monotonic() + self.interval
            while not live.done:
                go_on()
                is_last = live.done or self.signal  # one that comes during the save waits for the next
                if is_last or time.monotonic() >= due:
                    run = {"settings": self.settings, "live": live.state(), "learned": learned()}
                    snapshot.write(self.path, dataclasses.replace(sim.snapshot(), checkpoint=run))
                    due = time.monotonic() + self.interval
                if is_last:
                    break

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
