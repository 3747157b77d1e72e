"""The history's memory on a device: a ring of rows, and lifetime totals.

kernels/sinks/history.h writes it.
"""

import itertools
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import DeviceArray
from vecsim.backends.base import Backend
from vecsim.history.layout import BEST, EXTREMES, Layout
from vecsim.history.overflow import Overflow
from vecsim.kernels import abi

DEFAULT_ROWS = 131_072

COUNTERS = ("wrapped", "non_finite", "excluded", "forfeits")
SPARE_ROWS = 1024  # The ring keeps this many more than it shows, for a reader that has put off reading.
_USUAL = Layout()
_GAMES_A_TRIBUTARY, _MOST_TRIBUTARIES = 4096, 256


class Head(NamedTuple):
    """Where a run stands."""

    steps: int
    sums: list[int]  # of the fields that add up
    extremes: list[tuple[int, int]]  # the best and the worst game's packed word (0 if none), and step
    wrapped: int = 0  # these four are as in `Totals`
    non_finite: int = 0
    excluded: int = 0
    forfeits: int = 0
    overflows: tuple[int, ...] = (0, 0)  # a count for each of `layout.columns`
    layout: Layout = _USUAL

    @classmethod
    def empty(cls, layout: Layout = _USUAL, steps: int = 0) -> Self:
        zeros = (0,) * len(layout.columns)
        return cls(steps, [0] * len(layout.sums), [(0, 0)] * len(EXTREMES), overflows=zeros, layout=layout)

    def overflow(self, column: str) -> Overflow | None:
        times = self.overflows[self.layout.columns.index(column)]
        return Overflow(column, times) if times else None


def checked_head(stored: Mapping[str, Any]) -> Head:
    steps = checks.whole_number("steps", stored["steps"], 0, 2**62)
    sums = [checks.whole_number("a total", total, -(2**127), 2**127 - 1) for total in stored["sums"]]
    extremes = [
        (checks.whole_number("an extreme", word, 0, 2**64 - 1), checks.whole_number("a step", step, 0, steps))
        for word, step in stored["extremes"]
    ]
    has_floats, measures = stored["layout"]
    layout = Layout(bool(has_floats), tuple(map(str, measures)))
    overflows = tuple(checks.whole_number("overflows", count, 0, 2**64 - 1) for count in stored["overflows"])
    if (len(sums), len(extremes), len(overflows)) != (len(layout.sums), len(EXTREMES), len(layout.columns)):
        raise ValueError("some totals are missing")
    counters = {name: checks.whole_number(name, stored[name], 0, 2**64 - 1) for name in COUNTERS}
    return Head(steps, sums, extremes, overflows=overflows, layout=layout, **counters)


def check_rows(rows: int) -> int:
    return checks.whole_number("history_rows", rows, 1)


def size_of(rows: int, layout: Layout = _USUAL) -> int:
    return 8 * (_head_words(layout) + abi.MAX_BLOCKS + layout.fields * _capacity(rows))


def _head_words(layout: Layout) -> int:
    return 2 + 2 * layout.fields + len(COUNTERS) + len(layout.columns)  # as in `HistoryHead`


def _tributaries_for(games: int) -> int:
    """The warps of a small batch add straight to the ring."""
    return min(1 << (games // _GAMES_A_TRIBUTARY).bit_length(), _MOST_TRIBUTARIES) * (
        games > 2 * _GAMES_A_TRIBUTARY
    )


def _capacity(rows: int) -> int:
    # A launch writes its rows, reads those of the one before, and clears those of the one after.
    return max(rows + SPARE_ROWS, 2 * abi.MAX_LAUNCH_STEPS) + abi.MAX_LAUNCH_STEPS


class HistoryBuffer:
    """No launch that writes it may have more than `most_blocks`. `games` are those of its `step`."""

    def __init__(
        self, backend: Backend, rows: int, most_blocks: int, layout: Layout = _USUAL, games: int = 0
    ) -> None:
        self.backend, self.rows, self.layout = backend, rows, layout
        self.restarts = 0
        self.before_restart: list[weakref.WeakMethod[Callable[[], None]]] = []  # of readers that lag behind
        self.words = backend.zeros(size_of(rows, layout)).view(np.uint64)
        self.head_words = self.words[: _head_words(layout)]
        self._ring = self.words[len(self.head_words) + abi.MAX_BLOCKS :].reshape(-1, layout.fields)
        count, width = (
            _tributaries_for(games) if backend.xp is not np else 0,
            layout.fields + -layout.fields % 16,
        )
        self._tributaries = backend.zeros(2 * count * width * 8).view(np.uint64).reshape(2, count, width)
        self.argument = abi.HistoryArgument(
            backend.address(self.words),
            backend.address(self._ring),
            len(self._ring),
            most_blocks,
            backend.address(self._tributaries),
            count,
        )

    def restart(self) -> None:
        self._begin_restart()
        self.backend.fill(self.words)

    def restore(self, head: Head, rows: NDArray[np.uint64]) -> None:
        """Makes a run stand at `head`, with these as its last rows.

        As after a launch, the last row is not yet in the totals, so a kernel may still add to it.
        """
        self._begin_restart()
        words, last = np.zeros(self.words.shape, np.uint64), rows[-1:, self.layout.sums].view(np.int64)
        sums = (total - unfolded for total, unfolded in zip(head.sums, last.sum(0).tolist(), strict=True))
        totals = [(total % 2**64, (total >> 64) % 2**64) for total in sums]
        totals[BEST:BEST] = head.extremes
        counters = [*(getattr(head, name) for name in COUNTERS), *head.overflows]
        words[: -self._ring.size] = head.steps  # This also sets every block's clock.
        words[1 : len(self.head_words)] = np.array(
            [head.steps - len(last), *itertools.chain(*totals), *counters], np.uint64
        )
        ring, rows = words[-self._ring.size :].reshape(self._ring.shape), rows[-self.rows :]
        ring[np.arange(head.steps - len(rows), head.steps) % len(ring)] = rows
        self.backend.write(self.words, words)

    def _begin_restart(self) -> None:
        for reference in self.before_restart:
            if catch_up := reference():
                catch_up()
        self.restarts += 1
        if self._tributaries.size:
            self.backend.fill(self._tributaries)

    @property
    def held_rows(self) -> int:
        """How many of the latest rows the ring has, with the spare ones."""
        return len(self._ring) - abi.MAX_LAUNCH_STEPS

    def head(self, copy: DeviceArray | None = None) -> Head:
        """Reads `head_words`, or an earlier copy of them whose last launch's rows are still held."""
        steps, folded, *words = self.backend.to_host(self.head_words if copy is None else copy).tolist()
        words, counters = words[: 2 * self.layout.fields], words[2 * self.layout.fields :]
        totals = list(zip(words[::2], words[1::2], strict=True))
        # The device folds a launch's rows during the next one; the last launch's are folded here.
        last = self.read(folded, steps)
        sums = [
            low + ((high - (high >> 63 << 64)) << 64) + sum(last[:, field].view(np.int64).tolist())
            for field, (low, high) in enumerate(totals)
            if field not in EXTREMES
        ]
        extremes = [
            max(
                [totals[field], *zip(last[:, field].tolist(), range(folded + 1, steps + 1), strict=True)],
                key=lambda extreme: (extreme[0] != 0, extreme[0] >> 32),  # the first of equals wins
            )
            for field in EXTREMES
        ]
        named = dict(zip(COUNTERS, counters, strict=False))
        return Head(
            steps, sums, extremes, overflows=tuple(counters[len(COUNTERS) :]), layout=self.layout, **named
        )

    def read(self, start: int, stop: int) -> NDArray[np.uint64]:
        """The rows of steps start + 1 to stop, which the ring must still hold."""
        first = start % len(self._ring)
        wrapped = first + stop - start - len(self._ring)
        rows = self.backend.to_host(self._ring[first : first + stop - start])
        rows = np.concatenate([rows, self.backend.to_host(self._ring[:wrapped])]) if wrapped > 0 else rows
        if self._tributaries.size and start < stop == self.backend.to_host(self.head_words[:1])[0]:
            parts = np.vstack(
                [rows[-1], self.backend.to_host(self._tributaries[(stop - 1) % 2])[:, : self.layout.fields]]
            )
            rows[-1] = parts.sum(axis=0)
            rows[-1, EXTREMES] = parts[:, EXTREMES].max(axis=0)
        return rows
