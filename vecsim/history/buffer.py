"""The history's memory on a device: a ring of rows, and lifetime totals.

kernels/sinks/history.h writes it.
"""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.backends.base import Backend
from vecsim.history.layout import BEST, EXTREMES, Layout
from vecsim.kernels import abi

DEFAULT_ROWS = 131_072

_COUNTERS = ("wrapped", "non_finite", "excluded")
_USUAL = Layout()


class Head(NamedTuple):
    """Where a run stands."""

    steps: int
    sums: list[int]  # of the fields that add up
    extremes: list[tuple[int, int]]  # the best and the worst game's packed word (0 if none), and step
    wrapped: int = 0  # these three are as in `Totals`
    non_finite: int = 0
    excluded: int = 0
    layout: Layout = _USUAL

    @classmethod
    def empty(cls, layout: Layout = _USUAL, steps: int = 0) -> Self:
        return cls(steps, [0] * len(layout.sums), [(0, 0)] * len(EXTREMES), layout=layout)


def checked_head(stored: Mapping[str, Any]) -> Head:
    steps = checks.whole_number("steps", stored["steps"], 0, 2**62)
    sums = [checks.whole_number("a total", total, -(2**127), 2**127 - 1) for total in stored["sums"]]
    extremes = [
        (checks.whole_number("an extreme", word, 0, 2**64 - 1), checks.whole_number("a step", step, 0, steps))
        for word, step in stored["extremes"]
    ]
    has_floats, measures = stored["layout"]
    layout = Layout(bool(has_floats), tuple(map(str, measures)))
    if (len(sums), len(extremes)) != (len(layout.sums), len(EXTREMES)):
        raise ValueError("some totals are missing")
    counters = {name: checks.whole_number(name, stored[name], 0, 2**64 - 1) for name in _COUNTERS}
    return Head(steps, sums, extremes, layout=layout, **counters)


def check_rows(rows: int) -> int:
    return checks.whole_number("history_rows", rows, 1)


def size_of(rows: int, layout: Layout = _USUAL) -> int:
    return 8 * (_head_words(layout) + abi.MAX_BLOCKS + layout.fields * _capacity(rows))


def _head_words(layout: Layout) -> int:
    return 2 + 2 * layout.fields + len(_COUNTERS)  # steps, folded, totals and counters


def _capacity(rows: int) -> int:
    # A launch writes its rows, reads those of the one before, and clears those of the one after.
    return max(rows, 2 * abi.MAX_LAUNCH_STEPS) + abi.MAX_LAUNCH_STEPS


class HistoryBuffer:
    """No launch that writes it may have more than `most_blocks`."""

    def __init__(self, backend: Backend, rows: int, most_blocks: int, layout: Layout = _USUAL) -> None:
        self.backend, self.rows, self.layout = backend, rows, layout
        self.restarts = 0
        self.words = backend.zeros(size_of(rows, layout)).view(np.uint64)
        self._head_words = _head_words(layout)
        self._ring = self.words[self._head_words + abi.MAX_BLOCKS :].reshape(-1, layout.fields)
        self.argument = abi.HistoryArgument(
            backend.address(self.words),
            backend.address(self._ring),
            len(self._ring),
            most_blocks,
        )

    def restart(self) -> None:
        self.backend.fill(self.words)
        self.restarts += 1

    def restore(self, head: Head, rows: NDArray[np.uint64]) -> None:
        """Makes a run stand at `head`, with these as its last rows."""
        words = np.zeros(self.words.shape, np.uint64)
        totals = [(total % 2**64, (total >> 64) % 2**64) for total in head.sums]
        totals[BEST:BEST] = head.extremes
        counters = [getattr(head, name) for name in _COUNTERS]
        words[: -self._ring.size] = head.steps  # also as `folded`, and on every block's clock
        words[2 : self._head_words] = np.array([*itertools.chain(*totals), *counters], np.uint64)
        ring, rows = words[-self._ring.size :].reshape(self._ring.shape), rows[-self.rows :]
        ring[np.arange(head.steps - len(rows), head.steps) % len(ring)] = rows
        self.backend.write(self.words, words)
        self.restarts += 1

    def head(self) -> Head:
        steps, folded, *words, wrapped, non_finite, excluded = self.backend.to_host(
            self.words[: self._head_words]
        ).tolist()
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
        return Head(steps, sums, extremes, wrapped, non_finite, excluded, self.layout)

    def read(self, start: int, stop: int) -> NDArray[np.uint64]:
        """The rows of steps start + 1 to stop, which the ring must still hold."""
        first = start % len(self._ring)
        wrapped = first + stop - start - len(self._ring)
        rows = self.backend.to_host(self._ring[first : first + stop - start])
        return np.concatenate([rows, self.backend.to_host(self._ring[:wrapped])]) if wrapped > 0 else rows
