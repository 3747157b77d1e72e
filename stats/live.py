"""The live progress bar."""

import itertools
import math
from typing import Self, TypedDict

from vecsim import bars
from vecsim.history.rows import Rows
from vecsim.stats.logger import Log, Logger
from vecsim.stats.progress import Progress
from vecsim.stats.wording import format_mean, format_measures

_MOST_MEASURES = 4  # that a line has room for
_TROUBLES = {
    "illegal": "illegal",
    "wrapped": "scores wrapped",
    "non_finite": "rewards not finite",
    "excluded": "games excluded",
    "lost_rows": "rows lost",
}


class LiveKeywords(TypedDict, total=False):
    """Those of `Live` that a loop hands on."""

    span: float | None
    quiet: bool
    keep_rows: bool
    log: Log | None


class Live(Progress):
    """A bar with the EMA score, games finished, steps/s and measures. Call `update` in your loop.

    Args:
        history: a simulator's or a recorder's.
        steps: how many more steps are planned, if the bar should fill by those.
        seconds: the same for time.
        span: of the EMA, as in `ema`.
        quiet: draws nothing, but keeps the figures.
        keep_rows: collects the rows that it reads, so that `rows` outlasts the ring.
        log: gets the figures about once a second, and at the end: a TensorBoard `SummaryWriter`, or a
            function of a dict, such as `wandb.log`.

    Attributes:
        ema: the same as `stats.ema(history)[-1]` at the last update.
        measures: the same for each measure, by name.
        totals: `history.totals` at the last update.
        lost_rows: rows that the ring dropped between two updates. The EMA misses them; the totals do not.
    """

    def __init__(
        self,
        history: Rows,
        *,
        steps: int | None = None,
        seconds: float | None = None,
        span: float | None = None,
        quiet: bool = False,
        keep_rows: bool = False,
        log: Log | None = None,
    ) -> None:
        self._logger = None if log is None else Logger(log)
        super().__init__(history, steps=steps, seconds=seconds, span=span, keep_rows=keep_rows)
        has_end = steps is not None or seconds is not None
        self._bar = bars.bar(
            total=1 if has_end else None,
            bar_format="{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
            if has_end
            else "{desc} [{elapsed}]",
            miniters=0,
            dynamic_ncols=True,
            quiet=quiet,
        )

    def update(self) -> None:
        """Reads the rows that are new, which waits for the device, and redraws at most ten times a second."""
        super().update()
        if not self._bar.disable:
            self._bar.set_description_str(self._status(), refresh=False)
            self._bar.update(self.progress - self._bar.n)
        if self._logger and self._logger.is_due:
            self._logger.send(self.figures)

    def close(self) -> None:
        """Takes in the last rows, logs them, and leaves the bar on the screen."""
        with self._bar:
            self.update()
        if self._logger:
            self._logger.finish(self.figures)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def figures(self) -> dict[str, float]:
        """What the bar shows, by name, with every measure. An average of no games is left out."""
        averages = {"ema": self.ema} | {f"measures/{name}": value for name, value in self.measures.items()}
        return {
            "steps": self.totals.steps * self._history.num_games,
            "games": self.totals.count,
            "steps_per_second": self.steps_per_second,
            **{name: float(value) for name, value in averages.items() if not math.isnan(value)},
            **self._troubles(),
        }

    def _troubles(self) -> dict[str, int]:
        counts = vars(self.totals) | {"lost_rows": self.lost_rows}
        return {name: counts[name] for name in _TROUBLES if counts[name]}

    def _status(self) -> str:
        parts = [
            "EMA -" if math.isnan(self.ema) else f"EMA {format_mean(self.ema, self.has_floats)}",
            f"{bars.short(self.totals.count)} games",
            f"{bars.short(self.steps_per_second)} steps/s",
        ]
        parts += [f"{bars.short(count)} {_TROUBLES[name]}" for name, count in self._troubles().items()]
        if self.measures and not math.isnan(self.ema):  # last, as a narrow terminal cuts the line
            parts.append(format_measures(dict(itertools.islice(self.measures.items(), _MOST_MEASURES))))
        return ", ".join(parts)
