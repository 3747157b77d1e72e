"""The history as users read it: one row per step, about the games that ended on that step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.history import layout, overflow
from vecsim.history.buffer import COUNTERS, Head, HistoryBuffer
from vecsim.history.overflow import Guarded, Overflow


@dataclass(frozen=True, eq=False, repr=False)
class Totals(Guarded):
    """Figures of the whole run, with the rows that the history has dropped. Later steps do not change them.

    With integer rewards, all that is said of scores is in exact Python ints. Reading a figure that a score or
    measure of 2^31 or more in size has spoilt raises an `OverflowError`.

    Attributes:
        steps: the steps that each game has played.
        count: the episodes that have ended.
        sum: the sum of their scores.
        squares: the sum of their squared scores.
        turns: the sum of their lengths.
        truncated: how many of them a limit ended.
        illegal: how often a game played an illegal action. Against an opponent, these are the learner's.
        min: the lowest score, or None until an episode ends.
        max: the highest score, or None likewise.
        wrapped: how often a score left the range of int32.
        non_finite: the moves with a NaN or infinite reward.
        excluded: the episodes that are in no other figure, as a score or measure was not finite.
        measures: the sum of each measure.
        forfeits: the episodes that the opponent ended with an illegal action.
        overflows: how often a value was too large, for each of "score", "turns" and "measures/NAME" that
            it has happened to.
    """

    steps: int = 0
    count: int = 0
    sum: float = 0
    squares: float = 0
    turns: int = 0
    truncated: int = 0
    illegal: int = 0
    min: float | None = None
    max: float | None = None
    wrapped: int = 0
    non_finite: int = 0
    excluded: int = 0
    measures: Mapping[str, float] = field(default_factory=dict)
    forfeits: int = 0
    overflows: dict[str, int] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Totals) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.steps, self.count))

    @property
    def mean(self) -> float:
        """The mean score, or NaN until an episode ends."""
        return self.sum / self.count if self.count else float("nan")

    @property
    def variance(self) -> float:
        """The variance of the scores, dividing by their number."""
        spread = max(self.count * self.squares - self.sum**2, 0)  # rounding floats could leave less
        return spread / self.count**2 if self.count else float("nan")


class Record(NamedTuple):
    """Names one finished episode. With the seed, that is enough to replay it.

    Attributes:
        score: its score, which is an int if the game's rewards are.
        game: its row plus the simulator's `first_game`.
        step: the step on which it ended.
    """

    score: float
    game: int
    step: int


class Rows(ABC):
    """Columns of a history, oldest row first. Each access gives a new NumPy array of shape (rows,).

    Reading a column that too large a value has spoilt raises an `OverflowError`.
    """

    num_games: int

    @abstractmethod
    def since(self, step: int) -> "Excerpt":
        """A frozen copy of the rows after that step. It has the same columns and `totals`."""

    @property
    @abstractmethod
    def totals(self) -> Totals:
        """The figures of the whole run so far."""

    @property
    def best(self) -> Record | None:
        """The whole run's highest score, or None. Ties go to the earliest step, then the lowest game."""
        return overflow.checked(self.since(_NEVER).record(layout.BEST))

    @property
    def worst(self) -> Record | None:
        """The whole run's lowest score, with ties as in `best`."""
        return overflow.checked(self.since(_NEVER).record(layout.WORST))

    def __len__(self) -> int:
        return len(self.since(0).fields)

    @property
    def step(self) -> NDArray[np.int64]:
        """int64 (rows,). The number of each row's step. The first step is 1."""
        rows = self.since(0)
        return np.arange(1 - len(rows), 1) + rows.totals.steps

    @property
    def count(self) -> NDArray[np.int64]:
        """int64 (rows,). How many episodes ended, by the rules or by a limit."""
        return self._sum_column(layout.COUNT)

    @property
    def sum(self) -> NDArray[Any]:
        """int64 (rows,), or float64 with float rewards. The sum of those episodes' scores."""
        rows = self._with_sums()
        if not rows.head.layout.has_floats:
            return rows._sum_column(layout.SUM)
        return np.array(rows.head.layout.sum(_Exact(rows.fields)), np.float64)

    @property
    def min(self) -> NDArray[Any]:
        """Like `sum`, but their lowest score. It is 2^31 - 1 or infinity where no episode ended."""
        return self._extremes(layout.WORST)

    @property
    def max(self) -> NDArray[Any]:
        """Like `sum`, but their highest score. It is -2^31 or minus infinity where no episode ended."""
        return self._extremes(layout.BEST)

    @property
    def squares(self) -> NDArray[Any]:
        """object (rows,), or float64 with float rewards. The sum of the squared scores.

        The objects are Python ints, since the squares of three large scores pass 2^63.
        """
        rows = self._with_sums()
        squares = rows.head.layout.squares(_Exact(rows.fields))
        return np.array(squares, np.float64 if rows.head.layout.has_floats else object)

    @property
    def measures(self) -> Mapping[str, NDArray[np.float64]]:
        """float64 (rows,) for each measure, and for the other players' scores. Its sum over the episodes."""
        rows = self.since(0)
        sums = rows.head.layout.measure_sums(_Exact(rows.fields))
        return _measures(rows.head, {name: np.array(column, np.float64) for name, column in sums.items()})

    @property
    def turns(self) -> NDArray[np.int64]:
        """int64 (rows,). The sum of the lengths of the episodes that ended."""
        rows = self.since(0)
        return overflow.checked(rows.head.overflow(overflow.TURNS) or rows._sum_column(layout.TURNS))

    @property
    def truncated(self) -> NDArray[np.int64]:
        """int64 (rows,). How many of those episodes a limit ended."""
        return self._sum_column(layout.TRUNCATED)

    @property
    def illegal(self) -> NDArray[np.int64]:
        """int64 (rows,). How many games, ended or not, played an illegal action."""
        return self._sum_column(layout.ILLEGAL)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns, `mean`, and each measure's mean as `mean_NAME`, for pandas.

        Where no game ended, the means, `min` and `max` are NaN.
        """
        rows = self.since(0)
        table = {name: getattr(rows, name) for name in _COLUMNS}
        missing = np.where(table["count"] > 0, 0, np.nan)
        sums = {"mean": table["sum"]} | {f"mean_{name}": column for name, column in rows.measures.items()}
        means = {name: column / (table["count"] + missing) for name, column in sums.items()}
        return table | {"min": table["min"] + missing, "max": table["max"] + missing} | means

    def _extremes(self, which: int) -> NDArray[Any]:
        rows = self.since(0)
        scores = rows.head.layout.scores(which, rows.fields[:, which])
        return overflow.checked(_spoilt_extremes(rows.head) or scores)

    def _with_sums(self) -> "Excerpt":
        """Gives the rows, unless their sums of scores are spoilt.

        Their extremes tell which rows a large float is in. An integer that wrapped may be in any.
        """
        rows = self.since(0)
        if spoilt := rows.head.overflow(overflow.SCORE):
            is_in_rows = rows.max.max(initial=0) >= 2**31 or rows.min.min(initial=0) <= -(2**31)
            return overflow.checked(spoilt if is_in_rows else rows)
        return rows

    def _sum_column(self, which: int) -> NDArray[np.int64]:
        return self.since(0).fields[:, which].astype(np.int64)


@dataclass
class _Exact:
    """Gives each field that is asked for as a column of Python ints."""

    fields: NDArray[np.uint64]

    def __getitem__(self, which: int) -> NDArray[np.object_]:
        return self.fields[:, which].astype(np.int64).astype(object)


@dataclass(frozen=True, eq=False, repr=False)
class Excerpt(Rows):
    """Rows in host memory. Later steps do not change them."""

    fields: NDArray[np.uint64]
    head: Head
    num_games: int = 0
    first_game: int = 0
    restarts: int = 0  # tells one run of a simulator from the next

    def since(self, step: int) -> "Excerpt":
        later = self.head.steps - checks.whole_number("step", step, 0)
        return replace(self, fields=self.fields[max(len(self.fields) - later, 0) :])

    @property
    def totals(self) -> Totals:
        head, spoilt = self.head, self.head.overflow(overflow.SCORE)
        sums = dict(zip(head.layout.sums, head.sums, strict=True))
        extremes = {"min": self.record(layout.WORST), "max": self.record(layout.BEST)}
        figures: dict[str, Any] = {
            "sum": spoilt or head.layout.sum(sums),
            "squares": spoilt or head.layout.squares(sums),
            "turns": head.overflow(overflow.TURNS) or sums[layout.TURNS],
            **{name: each.score if isinstance(each, Record) else each for name, each in extremes.items()},
            **{name: getattr(head, name) for name in COUNTERS},
        }
        overflows = {name: n for name, n in zip(head.layout.columns, head.overflows, strict=True) if n}
        measures = head.layout.measure_sums(sums)
        if head.layout.are_incidental:
            measures = {
                name: measures[name] for name in measures if not overflows.pop(overflow.MEASURE + name, 0)
            }
        return Totals(
            steps=head.steps,
            count=sums[layout.COUNT],
            truncated=sums[layout.TRUNCATED],
            illegal=sums[layout.ILLEGAL],
            measures=_measures(head, measures),
            overflows=overflows,
            **figures,
        )

    def record(self, which: int) -> Record | Overflow | None:
        word, step = self.head.extremes[layout.EXTREMES.index(which)]
        score = self.head.layout.scores(which, np.array([word], np.uint64)).item()
        record = Record(score, self.first_game + (~word & 0xFFFFFFFF), step)
        return (_spoilt_extremes(self.head) or record) if word else None

    @classmethod
    def empty(cls, head: Head) -> "Excerpt":
        """Makes one that has no rows."""
        return cls(np.zeros((0, head.layout.fields), np.uint64), head)


class History(Rows):
    """The live history of a simulator or recorder, with a row for each step on the episodes that it ended.

    Reading it waits for the device. Each column is a new NumPy array, oldest row first, and is yours.
    """

    def __init__(self, buffer: HistoryBuffer | None = None, num_games: int = 0, first_game: int = 0) -> None:
        self.num_games = num_games
        self.first_game = first_game
        self.buffer = buffer  # It is None until a recorder learns its device.
        self._latest = EMPTY

    @classmethod
    def of_recorder(cls, saved: Excerpt) -> "History":
        """Makes one that shows these rows until it is started."""
        history = cls(num_games=saved.num_games)
        history._latest = saved
        return history

    def start(self, buffer: HistoryBuffer) -> None:
        """Goes on in that buffer. For a reader this is the same run, and no restart."""
        if self._latest.head.steps:
            buffer.restore(self._latest.head, self._latest.fields)
        self.buffer, buffer.restarts = buffer, self._latest.restarts

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels as the rows that it has now."""
        return Excerpt, tuple(vars(self.since(0)).values())

    def since(self, step: int) -> Excerpt:
        """Gives a frozen copy of the rows after that step. It has the same columns and `totals`."""
        step = checks.whole_number("step", step, 0)
        if (buffer := self.buffer) is None:
            return self._latest.since(step)
        head = buffer.head()
        start = min(max(step, head.steps - buffer.rows), head.steps)
        # Columns are often read one after another: one copy from the device serves them all.
        latest = self._latest
        is_current = latest is not EMPTY and (latest.restarts, latest.head) == (buffer.restarts, head)
        if not is_current or len(latest.fields) < head.steps - start:
            fields = buffer.read(start, head.steps)
            self._latest = Excerpt(fields, head, self.num_games, self.first_game, buffer.restarts)
        return self._latest.since(start)

    @property
    def totals(self) -> Totals:
        """The figures of the whole run so far, with the rows that the history has dropped."""
        return self.since(_NEVER).totals


def joined(excerpts: Sequence[Excerpt]) -> Excerpt:
    """Joins excerpts of one history, each of which begins where the one before ends."""
    return replace(excerpts[-1], fields=np.concatenate([rows.fields for rows in excerpts]))


def _spoilt_extremes(head: Head) -> Overflow | None:
    """A float that is too large for the sums is still right as an extreme."""
    return None if head.layout.has_floats else head.overflow(overflow.SCORE)


def _measures(head: Head, sums: dict[str, Any]) -> Mapping[str, Any]:
    return overflow.guarded({name: head.overflow(overflow.MEASURE + name) or sums[name] for name in sums})


_COLUMNS = ("step", "count", "sum", "min", "max", "squares", "turns", "truncated", "illegal")
_NEVER = 2**64
EMPTY = Excerpt.empty(Head.empty())
