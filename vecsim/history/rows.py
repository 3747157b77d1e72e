"""The history as users read it: one row per step, about the games that ended on that step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.history import ledger
from vecsim.history.ledger import Head, Ledger


@dataclass(frozen=True)
class Totals:
    """The whole run in exact integers, rows that the ring has dropped included."""

    steps: int = 0
    count: int = 0
    sum: int = 0
    squares: int = 0
    turns: int = 0
    truncated: int = 0
    illegal: int = 0
    min: int | None = None
    max: int | None = None
    wrapped: int = 0  # how often a score left the range of int32; if ever, the figures on scores are wrong

    @property
    def mean(self) -> float:
        return self.sum / self.count if self.count else float("nan")

    @property
    def variance(self) -> float:
        """Of the scores, dividing by their number."""
        return (self.count * self.squares - self.sum**2) / self.count**2 if self.count else float("nan")


class Record(NamedTuple):
    """Names one finished episode. With the seed, that is enough to replay it."""

    score: int
    game: int  # its row plus the simulator's `first_game`
    step: int  # on which it ended


class Rows(ABC):
    """Columns of a history, oldest row first. Each is a new NumPy array."""

    num_games: int

    @abstractmethod
    def since(self, step: int) -> "Excerpt":
        """The rows after that step, copied from the device at this moment."""

    @property
    @abstractmethod
    def totals(self) -> Totals: ...

    @property
    def best(self) -> Record | None:
        """The whole run's highest score. Ties go to the earliest step, then the lowest game."""
        return self._record(0, _highest_score)

    @property
    def worst(self) -> Record | None:
        """The whole run's lowest score, with ties as in `best`."""
        return self._record(1, _lowest_score)

    def __len__(self) -> int:
        return len(self.since(0).fields)

    @property
    def step(self) -> NDArray[np.int64]:
        """The number of each row's step. The first step is 1."""
        rows = self.since(0)
        return np.arange(1 - len(rows), 1) + rows.totals.steps

    @property
    def count(self) -> NDArray[np.int64]:
        """Games that ended, by the rules or by a limit."""
        return self._sum_column(ledger.COUNT)

    @property
    def sum(self) -> NDArray[np.int64]:
        return self._sum_column(ledger.SUM)

    @property
    def min(self) -> NDArray[np.int64]:
        """The lowest score; 2^31 - 1 where no game ended, so that a minimum over rows is right."""
        return _lowest_score((self.since(0).fields[:, ledger.WORST] >> 32).astype(np.int64))  # type: ignore[no-any-return]

    @property
    def max(self) -> NDArray[np.int64]:
        """The highest score; -2^31 where no game ended."""
        return _highest_score((self.since(0).fields[:, ledger.BEST] >> 32).astype(np.int64))  # type: ignore[no-any-return]

    @property
    def squares(self) -> NDArray[np.object_]:
        """The sum of squared scores, as Python ints: three large scores pass 2^63."""
        fields = self.since(0).fields
        high, low = (fields[:, half].astype(object) for half in (ledger.SQUARES_HIGH, ledger.SQUARES_LOW))
        return np.asarray(high * 2**32 + low)

    @property
    def turns(self) -> NDArray[np.int64]:
        """The summed lengths of the episodes that ended."""
        return self._sum_column(ledger.TURNS)

    @property
    def truncated(self) -> NDArray[np.int64]:
        """How many of `count` a limit ended."""
        return self._sum_column(ledger.TRUNCATED)

    @property
    def illegal(self) -> NDArray[np.int64]:
        """Games, ended or not, that played an illegal action."""
        return self._sum_column(ledger.ILLEGAL)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns and `mean`, for pandas. Where no game ended, `mean`, `min` and `max` are NaN."""
        rows = self.since(0)
        table = {name: getattr(rows, name) for name in _COLUMNS}
        missing = np.where(table["count"] > 0, 0, np.nan)
        mean = table["sum"] / (table["count"] + missing)
        return table | {"min": table["min"] + missing, "max": table["max"] + missing, "mean": mean}

    def _record(self, which: int, score_of: Callable[[int], int]) -> Record | None:
        rows = self.since(_NEVER)
        word, step = rows.head.extremes[which]
        return Record(score_of(word >> 32), rows.first_game + (~word & 0xFFFFFFFF), step) if word else None

    def _sum_column(self, field: int) -> NDArray[np.int64]:
        return self.since(0).fields[:, field].astype(np.int64)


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
        count, total, turns, squares_low, squares_high, truncated, illegal = self.head.sums
        best, worst = self.best, self.worst
        return Totals(
            steps=self.head.steps,
            count=count,
            sum=total,
            squares=(squares_high << 32) + squares_low,
            turns=turns,
            truncated=truncated,
            illegal=illegal,
            min=worst.score if worst else None,
            max=best.score if best else None,
            wrapped=self.head.wrapped,
        )


class History(Rows):
    """The live history of a simulator or recorder. Reading it waits for the device; nothing else does."""

    def __init__(self, books: Ledger | None = None, num_games: int = 0, first_game: int = 0) -> None:
        self.num_games = num_games
        self._first_game = first_game
        self._ledger = books  # None until a recorder learns its device
        self._latest = EMPTY

    def start(self, books: Ledger) -> None:
        self._ledger = books

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels as the rows that it has now."""
        return Excerpt, tuple(vars(self.since(0)).values())

    def since(self, step: int) -> Excerpt:
        step = checks.whole_number("step", step, 0)
        if (books := self._ledger) is None:
            return EMPTY
        head = books.head()
        start = min(max(step, head.steps - books.rows), head.steps)
        # Columns are often read one after another: one copy from the device serves them all.
        latest = self._latest
        is_current = latest is not EMPTY and (latest.restarts, latest.head) == (books.restarts, head)
        if not is_current or len(latest.fields) < head.steps - start:
            fields = books.read(start, head.steps)
            self._latest = Excerpt(fields, head, self.num_games, self._first_game, books.restarts)
        return self._latest.since(start)

    @property
    def totals(self) -> Totals:
        return self.since(_NEVER).totals


def joined(excerpts: Sequence[Excerpt]) -> Excerpt:
    """Of one history, each beginning where the one before ends."""
    return replace(excerpts[-1], fields=np.concatenate([rows.fields for rows in excerpts]))


_COLUMNS = ("step", "count", "sum", "min", "max", "squares", "turns", "truncated", "illegal")
_NEVER = 2**64
EMPTY = Excerpt(np.zeros((0, ledger.FIELDS), np.uint64), Head(0, [0] * ledger.BEST, [(0, 0)] * 2))


def _highest_score(ordered: Any) -> Any:
    return ordered - 2**31


def _lowest_score(ordered: Any) -> Any:
    return 2**31 - 1 - ordered
