"""The live progress bar."""

import math
from typing import Self, TypedDict

from vecsim import bars
from vecsim.history.overflow import or_none, readable
from vecsim.history.rows import Rows
from vecsim.stats.logger import Log, Logger
from vecsim.stats.progress import Progress
from vecsim.stats.wording import format_mean, format_measures

_MOST_MEASURES = 4  # that a line has room for
_TROUBLES = {
    "illegal": "illegal",
    "forfeits": "forfeits",
    "wrapped": "scores wrapped",
    "overflows": "overflows",
    "non_finite": "rewards not finite",
    "excluded": "games excluded",
    "lost_rows": "rows lost",
}


class LiveKeywords(TypedDict, total=False):
    """A loop hands these on to `Live`."""

    span: float | None
    quiet: bool
    keep_rows: bool
    log: Log | None


class Live(Progress):
    """A bar with the EMA score, games finished, steps/s and measures. Call `update` in your loop.

    Call `update` at least once per `history_rows` steps, or the bar says how many rows the EMA has lost. Most
    calls do not wait for a GPU: new rows are read about ten times a second, or every 1,024 steps if that is
    sooner. After steps that a CUDA graph replayed, an update does wait.

    The figures are exact as of the last update, so reading one waits for the device. `elapsed` does not wait,
    and nor do `progress` and `done` unless `steps` was given. The end of a `with` block calls `close`.

    Args:
        history: a simulator's or a recorder's.
        steps: how many more steps are planned, if the bar should fill by those.
        seconds: the same for time.
        span: of the EMA, as in `ema`.
        quiet: draws nothing, but keeps the figures.
        keep_rows: collects the rows that it reads, so that `rows` outlasts the ring. Each takes as much
            memory as a row of the history.
        log: gets the figures about once a second, and at the end: a TensorBoard `SummaryWriter`, or a
            function of a dict, such as `wandb.log`.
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

    def catch_up(self) -> None:
        """Also redraws the bar, at most ten times a second, and logs."""
        if not self._unread_updates:
            return
        super().catch_up()
        if not self._bar.disable:
            self._bar.set_description_str(self._status(), refresh=False)
            self._bar.update(self.progress - self._bar.n)
        if self._logger and self._logger.is_due:
            self._logger.send(self.figures)

    def close(self) -> None:
        """Takes in the last rows, logs them, and leaves the bar on the screen."""
        with self._bar:
            self.update()
            self.catch_up()
        if self._logger:
            self._logger.finish(self.figures)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def figures(self) -> dict[str, float]:
        """What the bar shows, by name, with every measure. An average that is NaN or spoilt is left out."""
        averages = {"ema": or_none(getattr, self, "ema")}
        averages |= {f"measures/{name}": value for name, value in readable(self.measures).items()}
        return {
            "steps": self.totals.steps * self._history.num_games,
            "games": self.totals.count,
            "steps_per_second": self.steps_per_second,
            **{name: float(ema) for name, ema in averages.items() if ema is not None and not math.isnan(ema)},
            **self._troubles(),
        }

    def _troubles(self) -> dict[str, int]:
        counts = vars(self.totals) | {
            "overflows": sum(self.totals.overflows.values()),
            "lost_rows": self.lost_rows,
        }
        return {name: counts[name] for name in _TROUBLES if counts[name]}

    def _status(self) -> str:
        ema = or_none(getattr, self, "ema")
        has_games = ema is None or not math.isnan(ema)
        parts = [
            f"EMA {format_mean(ema, self.has_floats) if has_games else '-'}",
            f"{bars.short(self.totals.count)} games",
            f"{bars.short(self.steps_per_second)} steps/s",
        ]
        parts += [f"{bars.short(count)} {_TROUBLES[name]}" for name, count in self._troubles().items()]
        if self.measures and has_games:  # They come last, as a narrow terminal cuts the line.
            parts.append(format_measures(self.measures, _MOST_MEASURES))
        return ", ".join(parts)
