"""Sends a run's figures to TensorBoard, or to a function."""

import time
from collections.abc import Callable
from typing import Protocol, runtime_checkable

_SECONDS = 1  # between entries; a loop may update thousands of times as often

Figures = dict[str, float]


@runtime_checkable
class Writer(Protocol):
    """What the `SummaryWriter` of torch and that of tensorboardX have in common."""

    def add_scalar(self, tag: str, value: float, step: int, /) -> object: ...

    def flush(self) -> object: ...


Log = Writer | Callable[[Figures], object]


class Logger:
    def __init__(self, log: Log) -> None:
        if not isinstance(log, Writer) and not callable(log):
            raise TypeError(f"log must be a TensorBoard SummaryWriter or a function of a dict, not {log!r}")
        self._log, self._due = log, time.monotonic() + _SECONDS
        self._steps: float | None = None

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def send(self, figures: Figures) -> None:
        """Sends them, unless no step was made since the last entry."""
        steps, self._due = figures["steps"], time.monotonic() + _SECONDS
        if steps == self._steps:
            return
        self._steps = steps
        if not isinstance(self._log, Writer):
            self._log(figures)
            return
        for name, value in figures.items():
            if name != "steps":
                self._log.add_scalar(name, value, int(steps))

    def finish(self, figures: Figures) -> None:
        self.send(figures)
        if isinstance(self._log, Writer):
            self._log.flush()
