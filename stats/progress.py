"""The state of a loop that plays: how far it has come, and its figures so far."""

import dataclasses
import math
import time
from collections.abc import Mapping

from vecsim import checks
from vecsim.history import overflow
from vecsim.history.bookmark import Bookmark
from vecsim.history.rows import Excerpt, History, Rows, Totals, joined
from vecsim.stats.averages import MovingAverages, excerpt_of
from vecsim.storage.snapshot import Tree

_SECONDS = 0.1  # The rows are read about this often, if nobody asks for a figure in between.


class Progress:
    """Follows a history towards a planned number of steps or seconds. `Live` draws it, and describes it.

    Most updates only move a bookmark. The figures are those at the bookmark, worked out when asked for.
    """

    def __init__(
        self, history: Rows, *, steps: int | None, seconds: float | None, span: float | None, keep_rows: bool
    ) -> None:
        self._history, self._span = history, span
        self._steps = None if steps is None else checks.whole_number("steps", steps, 0)
        self._seconds = None if seconds is None else checks.real_number("seconds", seconds, 0, 1e18)
        rows = excerpt_of(history)
        self._restarts, self._averages = rows.restarts, MovingAverages(span)
        self._averages.take_in(rows, repeats_a_row=False)
        self._kept = [rows] if keep_rows else None
        self._totals, self._has_floats = rows.totals, rows.head.layout.has_floats
        self._lost_rows = self._steps_seen = self._moves_seen = 0
        self._bookmark: Bookmark | None = None
        self._unread_updates, self._updates_per_read = 0, 1.0
        self._started = self._updated = self._read = time.perf_counter()
        self._earlier_seconds = 0.0  # those that a resumed run does not count against its plan

    @property
    def totals(self) -> Totals:
        """`history.totals` at the last update."""
        self.catch_up()
        return self._totals

    @property
    def ema(self) -> float:
        """The same as `stats.ema(history)[-1]` at the last update."""
        self.totals.sum  # noqa: B018 (it raises if the scores are spoilt)
        return self._averages.score.value

    @property
    def measures(self) -> Mapping[str, float]:
        """The same for each measure, by name."""
        return overflow.derived(self.totals.measures, lambda name: self._averages.measures[name].value)

    @property
    def lost_rows(self) -> int:
        """How many rows the ring dropped between two updates. The EMA misses them; the totals do not."""
        self.catch_up()
        return self._lost_rows

    @property
    def has_floats(self) -> bool:
        self.catch_up()
        return self._has_floats

    @property
    def rows(self) -> Excerpt:
        """With `keep_rows`, every row up to the last update, back to any gap. Otherwise the ring's rows."""
        self.catch_up()
        return self._history.since(0) if self._kept is None else joined(self._kept)

    @property
    def elapsed(self) -> float:
        """Seconds from the start to the last update."""
        return self._updated - self._started

    @property
    def steps_per_second(self) -> float:
        """The speed from the start to the last update, counting each game's step."""
        self.catch_up()
        return self._moves_seen / self.elapsed if self._moves_seen else 0.0

    @property
    def done(self) -> bool:
        """Whether the planned steps or seconds were reached at the last update."""
        return self.progress >= 1

    @property
    def progress(self) -> float:
        """From 0 to 1: how much of the planned steps or seconds was done, for a schedule to follow."""
        plans = [] if self._steps is None else [(self._steps - self.steps_left, self._steps)]
        timed = [] if self._seconds is None else [(self.elapsed - self._earlier_seconds, self._seconds)]
        return min(1, max((made / plan if plan else 1 for made, plan in (*plans, *timed)), default=0))

    @property
    def steps_left(self) -> float:
        if self._steps is None:
            return math.inf
        unread = self._bookmark.steps - self._totals.steps if self._bookmark and self._unread_updates else 0
        return self._steps - self._steps_seen - unread

    def update(self) -> None:
        """Notes where the history stands. It is cheap, and waits for the device only now and then."""
        if not self._bookmark and isinstance(self._history, History) and self._history.buffer:
            self._bookmark = Bookmark(self._history, self._history.buffer, self.catch_up)
        may_wait = self._bookmark and self._bookmark.move()
        self._unread_updates += 1
        self._updated = time.perf_counter()
        # The host may be far ahead of a GPU, so its clock alone does not say how much has been played.
        is_due = self._unread_updates >= self._updates_per_read or self._updated - self._read >= _SECONDS
        if is_due or not may_wait:
            self.catch_up()

    def catch_up(self) -> None:
        """Reads the rows up to the last update, which waits for the device."""
        if not (updates := self._unread_updates):
            return
        began, source, seen = time.perf_counter(), self._bookmark or self._history, self._totals.steps
        rows = source.since(max(seen - 1, 0))  # An adapter may have added cut episodes to the last row.
        if rows.restarts != self._restarts:  # The simulator was reset with a seed.
            seen, rows = 0, source.since(0)
            self._restarts, self._averages = rows.restarts, MovingAverages(self._span)
        new_steps = rows.head.steps - seen
        repeats_a_row = len(rows) > new_steps
        self._averages.take_in(rows, repeats_a_row)
        self._totals, self._has_floats = rows.totals, rows.head.layout.has_floats
        self._lost_rows += max(new_steps - len(rows), 0)
        if self._kept is not None:
            if seen == 0 or new_steps > len(rows):  # Rows know their steps by counting back from the last.
                self._kept.clear()
            elif repeats_a_row:
                self._kept[-1] = dataclasses.replace(self._kept[-1], fields=self._kept[-1].fields[:-1])
            self._kept.append(rows)
        self._steps_seen += new_steps
        self._moves_seen += new_steps * rows.num_games

        now = time.perf_counter()
        self._updated += now - began  # The steps were not played until the wait was over.
        self._updates_per_read = min(
            updates * _SECONDS / max(now - self._read, 1e-9), 2 * self._updates_per_read + 1
        )
        self._unread_updates, self._read = 0, now

    def state(self) -> Tree:
        """Gives what a checkpoint keeps. If the seconds are used up, the run that resumes gets them anew."""
        self.catch_up()
        is_time_up = self._seconds is not None and self.elapsed - self._earlier_seconds >= self._seconds
        average, *measures = self._averages.state()
        return {
            "steps": self._steps_seen,
            "seconds": self.elapsed,
            "earlier_seconds": self.elapsed if is_time_up else self._earlier_seconds,
            "average": average,
            "measures": measures,
            "rows": None if self._kept is None else self.rows.fields,
        }

    def resume(self, state: Tree) -> None:
        """The history must stand where it did at `state`. Rows that were kept until then go on being kept."""
        self._steps_seen, self._moves_seen = state["steps"], state["steps"] * self._history.num_games
        self._started, self._earlier_seconds = self._updated - state["seconds"], state["earlier_seconds"]
        self._averages.resume([state["average"], *state.get("measures", ())])
        if state["rows"] is not None:
            self._kept = [dataclasses.replace(excerpt_of(self._history), fields=state["rows"])]
