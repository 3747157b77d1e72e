"""The state of a loop that plays: how far it has come, and its figures so far."""

import dataclasses
import math
import time

from vecsim import checks
from vecsim.history.rows import Excerpt, Rows, joined
from vecsim.stats.averages import MovingAverage, excerpt_of
from vecsim.storage.snapshot import Tree


class Progress:
    """Follows a history towards a planned number of steps or seconds. `Live` draws it, and describes it."""

    def __init__(
        self, history: Rows, *, steps: int | None, seconds: float | None, span: float | None, keep_rows: bool
    ) -> None:
        self._history, self._span = history, span
        self._steps = None if steps is None else checks.whole_number("steps", steps, 0)
        self._seconds = None if seconds is None else checks.real_number("seconds", seconds, 0, 1e18)
        rows = excerpt_of(history)
        self._start(rows)
        self._average_in(rows)
        self._kept = [rows] if keep_rows else None
        self.totals = rows.totals
        self.lost_rows = 0
        self._steps_seen = self._moves_seen = 0
        self._started = self._updated = time.perf_counter()
        self._earlier_seconds = 0.0  # those that a resumed run does not count against its plan

    @property
    def ema(self) -> float:
        return self._average.value

    @property
    def measures(self) -> dict[str, float]:
        return {name: average.value for name, average in self._measures.items()}

    @property
    def has_floats(self) -> bool:
        return isinstance(self.totals.sum, float)

    @property
    def rows(self) -> Excerpt:
        """With `keep_rows`, every row up to the last update, back to any gap. Otherwise the ring's rows."""
        return self._history.since(0) if self._kept is None else joined(self._kept)

    @property
    def elapsed(self) -> float:
        """Seconds from the start to the last update."""
        return self._updated - self._started

    @property
    def steps_per_second(self) -> float:
        """Counting each game's step, from the start to the last update."""
        return self._moves_seen / self.elapsed if self._moves_seen else 0.0

    @property
    def done(self) -> bool:
        """Whether the planned steps or seconds were reached at the last update."""
        return self.progress >= 1

    @property
    def progress(self) -> float:
        """From 0 to 1: how much of the planned steps or seconds was done, for a schedule to follow."""
        plans = ((self._steps_seen, self._steps), (self.elapsed - self._earlier_seconds, self._seconds))
        return min(
            1, max((made / plan if plan else 1 for made, plan in plans if plan is not None), default=0)
        )

    def update(self) -> None:
        """Reads the rows that are new, which waits for the device."""
        seen = self.totals.steps
        rows = self._history.since(seen)
        if rows.restarts != self._restarts:  # the simulator was reset with a seed
            seen, rows = 0, self._history.since(0)
            self._start(rows)
        self._average_in(rows)
        self.totals = rows.totals
        new_steps = self.totals.steps - seen
        self.lost_rows += new_steps - len(rows)
        if self._kept is not None:
            if seen == 0 or new_steps > len(rows):  # rows know their steps by counting back from the last
                self._kept.clear()
            self._kept.append(rows)
        self._steps_seen += new_steps
        self._moves_seen += new_steps * rows.num_games
        self._updated = time.perf_counter()

    @property
    def steps_left(self) -> float:
        return math.inf if self._steps is None else self._steps - self._steps_seen

    def state(self) -> Tree:
        """For a checkpoint. If the seconds are used up, the run that resumes it gets them anew."""
        is_time_up = self._seconds is not None and self.elapsed - self._earlier_seconds >= self._seconds
        return {
            "steps": self._steps_seen,
            "seconds": self.elapsed,
            "earlier_seconds": self.elapsed if is_time_up else self._earlier_seconds,
            "average": [self._average.level, self._average.weight],
            "measures": [[average.level, average.weight] for average in self._measures.values()],
            "rows": None if self._kept is None else self.rows.fields,
        }

    def resume(self, state: Tree) -> None:
        """The history must stand where it did at `state`. Rows that were kept until then go on being kept."""
        self._steps_seen, self._moves_seen = state["steps"], state["steps"] * self._history.num_games
        self._started, self._earlier_seconds = self._updated - state["seconds"], state["earlier_seconds"]
        self._average.level, self._average.weight = state["average"]
        for average, saved in zip(self._measures.values(), state.get("measures", ()), strict=False):
            average.level, average.weight = saved
        if state["rows"] is not None:
            self._kept = [dataclasses.replace(excerpt_of(self._history), fields=state["rows"])]

    def _start(self, rows: Excerpt) -> None:
        self._restarts, self._average = rows.restarts, MovingAverage(self._span)
        self._measures = {name: MovingAverage(self._span) for name in rows.head.layout.measures}

    def _average_in(self, rows: Excerpt) -> None:
        take_in = self._average.follow if rows.head.layout.has_floats else self._average.extend
        take_in(rows, rows.sum)
        for name, sums in rows.measures.items():
            self._measures[name].follow(rows, sums)
