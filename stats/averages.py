"""Mean scores over time. Each function gives one float per row of a history, NaN where it has no games.

With `measure`, it is of the measure of that name instead of the score.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.history import overflow
from vecsim.history.rows import Excerpt, Rows, Totals

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

SHORTEST_DEFAULT_SPAN = 3999


def ema(history: Rows, span: float | None = None, *, measure: str | None = None) -> Floats:
    """The exponential moving average of finished games' scores.

    It counts episodes, not steps: with alpha = 2 / (span + 1), a row of c games moves the average towards
    their mean by 1 - (1 - alpha)^c. It is corrected for its start, the oldest row kept. The default span
    is the larger of 3,999 and the number of games.
    """
    rows = excerpt_of(history)
    return MovingAverage(span).extend(rows, sums_of(rows, measure))


def windowed(
    history: Rows, steps: int | None = None, *, episodes: int | None = None, measure: str | None = None
) -> Floats:
    """The mean score over the last so many `steps` (by default 100), or the last so many `episodes`.

    Games of one step have no order, so a row at the edge of a window of episodes counts in part, at its mean.
    """
    if steps is not None and episodes is not None:
        raise ValueError("give the window in steps or in episodes, not both")
    rows = excerpt_of(history)
    counts, sums = rows.count, sums_of(rows, measure)
    games_before, stops = _running_total(counts), np.arange(1, len(rows) + 1)
    if episodes is None:
        steps = 100 if steps is None else checks.whole_number("steps", steps, 1)
        starts = np.maximum(stops - min(steps, len(rows)), 0)
        return _mean(_sums_between(sums, starts, stops), games_before[stops] - games_before[starts])

    games = np.minimum(games_before[stops], min(checks.whole_number("episodes", episodes, 1), 2**62))
    starts = np.searchsorted(games_before, games_before[stops] - games)  # the first row that counts in full
    from_edge = games - (games_before[stops] - games_before[starts])
    edge_sums = from_edge * (sums / np.maximum(counts, 1))[starts - 1]
    return _mean(_sums_between(sums, starts, stops) + edge_sums, games)


def running_mean(history: Rows, *, measure: str | None = None) -> Floats:
    """The mean score of all games so far, those of rows that the ring has dropped included."""
    rows = excerpt_of(history)
    counts, sums, earlier = rows.count, sums_of(rows, measure), _dropped(rows)
    stops = np.arange(1, len(rows) + 1)
    earlier_sum = earlier.sum if measure is None else earlier.measures[measure]
    return _mean(
        float(earlier_sum) + _sums_between(sums, np.zeros_like(stops), stops),
        earlier.count + np.cumsum(counts, dtype=np.float64),
    )


class MovingAverage:
    """An EMA that takes its rows in instalments."""

    def __init__(self, span: float | None) -> None:
        self._span = None if span is None else checks.real_number("span", span, 1, 1e18)
        self.level = self.weight = 0.0  # as if it had started from zero, and how much of that has worn off

    @property
    def value(self) -> float:
        return self.level / self.weight if self.weight else math.nan

    def extend(self, rows: Excerpt, sums: NDArray[Any]) -> Floats:
        """Takes in the rows, with their sums of what it averages, and returns the average after each."""
        log_decay = self._log_decay(rows)
        all_counts = rows.count
        has_games = all_counts > 0
        counts = all_counts[has_games]
        pull = -np.expm1(counts * log_decay)
        levels = _solve_recurrence(self.level, np.exp(counts * log_decay), pull * sums[has_games] / counts)
        weights = self.weight - (1 - self.weight) * np.expm1(np.cumsum(counts) * log_decay)
        averages = np.concatenate([[self.value], levels / weights])
        if len(counts):
            self.level, self.weight = float(levels[-1]), float(weights[-1])
        return averages[np.cumsum(has_games)]

    def follow(self, rows: Excerpt, sums: NDArray[Any]) -> None:
        """Takes them in one by one. That is slower, but no bit depends on where the instalments end."""
        has_games = rows.count > 0
        counts = rows.count[has_games]
        pulls = -np.expm1(counts * self._log_decay(rows))
        level, weight = self.level, self.weight
        for pull, mean in zip(pulls.tolist(), (sums[has_games] / counts).tolist(), strict=True):
            level, weight = (1 - pull) * level + pull * mean, (1 - pull) * weight + pull
        self.level, self.weight = level, weight

    def _log_decay(self, rows: Excerpt) -> float:
        span = self._span or max(SHORTEST_DEFAULT_SPAN, rows.num_games)
        return math.log1p(-2 / (span + 1)) if span > 1 else -math.inf


class MovingAverages:
    """The EMAs of a history's score and measures, which can take back their last row."""

    def __init__(self, span: float | None) -> None:
        self._span, self.score = span, MovingAverage(span)
        self.measures: dict[str, MovingAverage] = {}
        self._before_last_row: list[list[float]] | None = None

    def take_in(self, rows: Excerpt, repeats_a_row: bool) -> None:
        """With `repeats_a_row`, the first of the rows replaces the last that was taken in."""
        for name in rows.head.layout.measures:
            self.measures.setdefault(name, MovingAverage(self._span))
        if repeats_a_row and self._before_last_row:
            self.resume(self._before_last_row)
        elif repeats_a_row:  # A checkpoint has no state from before that row, which cannot have changed.
            rows = replace(rows, fields=rows.fields[1:])
        if len(rows):
            self._add(replace(rows, fields=rows.fields[:-1]))
            self._before_last_row = self.state()
            self._add(replace(rows, fields=rows.fields[-1:]))

    def state(self) -> list[list[float]]:
        return [[each.level, each.weight] for each in (self.score, *self.measures.values())]

    def resume(self, state: list[list[float]]) -> None:
        for each, saved in zip((self.score, *self.measures.values()), state, strict=False):
            each.level, each.weight = saved
        self._before_last_row = None

    def _add(self, rows: Excerpt) -> None:
        if not rows.count.any():
            return
        if (sums := overflow.or_none(sums_of, rows, None)) is not None:
            (self.score.follow if rows.head.layout.has_floats else self.score.extend)(rows, sums)
        for name, sums in overflow.readable(rows.measures).items():
            if sums is not None:
                self.measures[name].follow(rows, sums)


def excerpt_of(history: Rows) -> Excerpt:
    if not isinstance(history, Rows):
        raise TypeError(f"expected a history, such as sim.history, not {type(history).__name__}")
    return history.since(0)


def sums_of(rows: Excerpt, measure: str | None) -> NDArray[Any]:
    """Each row's sum of that measure, or with None, of the scores."""
    return rows.sum if measure is None else rows.measures[check_measure(measure, rows.head.layout.measures)]


def check_measure(measure: str, known: Collection[str]) -> str:
    if not isinstance(measure, str) or measure not in known:
        raise ValueError(f"there is no measure {measure!r}; the measures: {', '.join(known) or 'none'}")
    return measure


def _dropped(rows: Excerpt) -> Totals:
    """The sums of the rows before these. They are subtracted as integers, since floats would cancel."""
    head, fields = rows.head, rows.fields[:, rows.head.layout.sums].view(np.int64)
    highs, lows = (fields >> 32).sum(axis=0).tolist(), (fields & 0xFFFFFFFF).sum(axis=0).tolist()
    sums = [total - (high << 32) - low for total, high, low in zip(head.sums, highs, lows, strict=True)]
    return Excerpt.empty(head._replace(sums=sums)).totals


def _solve_recurrence(start: float, factors: Floats, terms: Floats) -> Floats:
    """Gives all of x[i] = factors[i] * x[i - 1] + terms[i], by doubling how far back each entry looks.

    The closed form would divide by the factors' running product, which soon underflows.
    """
    terms[:1] += factors[:1] * start
    reach = 1
    with np.errstate(under="ignore"):
        while reach < len(terms) and factors[reach:].any():
            terms[reach:] += factors[reach:] * terms[:-reach]
            factors[reach:] = factors[reach:] * factors[:-reach]
            reach *= 2
    return terms


def _running_total(values: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(values)])


def _sums_between(values: NDArray[Any], starts: Integers, stops: Integers) -> Floats:
    """Sums of values[start:stop]. Totalled in halves, they neither overflow nor cancel."""
    if values.dtype.kind == "f":  # multiples of 2^-32
        fractions, wholes = np.modf(values)
        ones, rest = (
            _sums_between(part.astype(np.int64), starts, stops) for part in (wholes, fractions * 2**32)
        )
        return ones + rest / 2**32
    high, low = _running_total(values >> 32), _running_total(values & 0xFFFFFFFF)
    highs, lows = high[stops] - high[starts], low[stops] - low[starts]
    return np.asarray((highs + (lows >> 32)) * 2.0**32 + (lows & 0xFFFFFFFF))


def _mean(sums: Floats, games: Floats | Integers) -> Floats:
    return sums / np.where(games > 0, games, np.nan)
