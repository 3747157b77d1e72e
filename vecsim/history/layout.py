"""The fields of a row, as kernels/sinks/history.h has them, and the numbers that they stand for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.history import overflow

COUNT, SUM, TURNS, SQUARES_LOW, SQUARES_HIGH, TRUNCATED, ILLEGAL, BEST, WORST = range(_USUAL := 9)
SUM_FRACTION, SQUARES_FRACTION, SQUARES_REST = range(_USUAL, _USUAL + 3)  # of float scores only
EXTREMES = [BEST, WORST]


class Layout(NamedTuple):
    """The methods take `fields[which]`: of one row as Python ints, or of many as arrays of them."""

    has_floats: bool = False
    measures: tuple[str, ...] = ()
    are_incidental: bool = False  # Nobody chose the measures, so totals do without one that overflows.

    @property
    def words(self) -> tuple[bool, tuple[str, ...]]:
        """All that decides what the words of a row mean."""
        return self.has_floats, self.measures

    @property
    def fields(self) -> int:
        return _USUAL + 3 * self.has_floats + 2 * len(self.measures)

    @property
    def sums(self) -> list[int]:
        """The fields that add up."""
        return [which for which in range(self.fields) if which not in EXTREMES]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that can overflow, in the order of their counters."""
        return overflow.SCORE, overflow.TURNS, *(overflow.MEASURE + name for name in self.measures)

    def launch_steps(self, usual_steps: int) -> int:
        """Wider rows make shorter launches, which need the same room."""
        return usual_steps * _USUAL // self.fields

    def sum(self, fields: Any) -> Any:
        return _fixed_point(fields[SUM], fields[SUM_FRACTION]) if self.has_floats else fields[SUM]

    def squares(self, fields: Any) -> Any:
        whole = fields[SQUARES_HIGH] * 2**32 + fields[SQUARES_LOW]
        if not self.has_floats:
            return whole
        return (whole * 2**64 + fields[SQUARES_FRACTION] * 2**32 + fields[SQUARES_REST]) / 2**64

    def measure_sums(self, fields: Any) -> dict[str, Any]:
        places = range(self.fields - 2 * len(self.measures), self.fields, 2)
        return {
            name: _fixed_point(fields[at], fields[at + 1])
            for name, at in zip(self.measures, places, strict=True)
        }

    def scores(self, which: int, words: NDArray[np.uint64]) -> NDArray[Any]:
        """Unpacks words of `BEST` or `WORST`. Where no game ended, it gives what every score beats."""
        ranks = (words >> 32).astype(np.int64) - 2**31
        ranks = ranks if which == BEST else ~ranks
        if not self.has_floats:
            return ranks
        bits = np.where(words, ranks ^ (ranks >> 31 & 2**31 - 1), 0).astype(np.int32)
        return np.where(words, bits.view(np.float32).astype(np.float64), -np.inf if which == BEST else np.inf)


def _fixed_point(whole: Any, fraction: Any) -> Any:
    return (whole * 2**32 + fraction) / 2**32  # Python's integers round once
