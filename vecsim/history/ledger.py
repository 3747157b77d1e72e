"""The history's memory on a device: a ring of rows, and lifetime totals. kernels/history.h writes it."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.backends.base import Backend
from vecsim.kernels import abi

DEFAULT_ROWS = 131_072

COUNT, SUM, TURNS, SQUARES_LOW, SQUARES_HIGH, TRUNCATED, ILLEGAL, BEST, WORST = range(FIELDS := 9)

_HEAD_WORDS = 2 + 2 * FIELDS + 1  # steps, folded, totals, wraps
_LEDGER_WORDS = _HEAD_WORDS + abi.MAX_BLOCKS


class Head(NamedTuple):
    """Where a run stands."""

    steps: int
    sums: list[int]  # of the fields before BEST
    extremes: list[tuple[int, int]]  # the best and the worst game's packed word (0 if none), and step
    wrapped: int = 0  # how often a score has left the range of int32


def checked_head(stored: Mapping[str, Any]) -> Head:
    steps = checks.whole_number("steps", stored["steps"], 0, 2**62)
    sums = [checks.whole_number("a total", total, -(2**127), 2**127 - 1) for total in stored["sums"]]
    extremes = [
        (checks.whole_number("an extreme", word, 0, 2**64 - 1), checks.whole_number("a step", step, 0, steps))
        for word, step in stored["extremes"]
    ]
    if (len(sums), len(extremes)) != (BEST, FIELDS - BEST):
        raise ValueError("some totals are missing")
    return Head(steps, sums, extremes, checks.whole_number("wrapped", stored["wrapped"], 0, 2**64 - 1))


def check_rows(rows: int) -> int:
    return checks.whole_number("history_rows", rows, 1)


def size_of(rows: int) -> int:
    return 8 * (_LEDGER_WORDS + FIELDS * _capacity(rows))


def _capacity(rows: int) -> int:
    # A launch writes its rows, reads those of the one before, and clears those of the one after.
    return max(rows, 2 * abi.MAX_LAUNCH_STEPS) + abi.MAX_LAUNCH_STEPS


class Ledger:
    def __init__(self, backend: Backend, rows: int, most_games: int = abi.MAX_GAMES) -> None:
        self.backend = backend
        self.rows = rows
        self.restarts = 0
        self.words = backend.zeros(size_of(rows)).view(np.uint64)
        self._ring = self.words[_LEDGER_WORDS:].reshape(-1, FIELDS)
        self.argument = abi.HistoryArgument(
            backend.address(self.words),
            backend.address(self._ring),
            len(self._ring),
            min(-(-most_games // 32), abi.MAX_BLOCKS),
        )

    def restart(self) -> None:
        self.backend.fill(self.words)
        self.restarts += 1

    def restore(self, head: Head, rows: NDArray[np.uint64]) -> None:
        """Makes a run stand at `head`, with these as its last rows."""
        words = np.zeros(self.words.shape, np.uint64)
        totals = [(total % 2**64, (total >> 64) % 2**64) for total in head.sums] + head.extremes
        words[:_LEDGER_WORDS] = head.steps  # also as `folded`, and on every block's clock
        words[2:_HEAD_WORDS] = np.array([*itertools.chain(*totals), head.wrapped], np.uint64)
        ring, rows = words[_LEDGER_WORDS:].reshape(-1, FIELDS), rows[-self.rows :]
        ring[np.arange(head.steps - len(rows), head.steps) % len(ring)] = rows
        self.backend.write(self.words, words)
        self.restarts += 1

    def head(self) -> Head:
        steps, folded, *words, wrapped = self.backend.to_host(self.words[:_HEAD_WORDS]).tolist()
        totals = list(zip(words[::2], words[1::2], strict=True))
        # The device folds a launch's rows during the next one; the last launch's are folded here.
        last = self.read(folded, steps)
        sums = [
            low + ((high - (high >> 63 << 64)) << 64) + sum(last[:, field].view(np.int64).tolist())
            for field, (low, high) in enumerate(totals[:BEST])
        ]
        extremes = [
            max(
                [total, *zip(last[:, field].tolist(), range(folded + 1, steps + 1), strict=True)],
                key=lambda extreme: (extreme[0] != 0, extreme[0] >> 32),  # the first of equals wins
            )
            for field, total in enumerate(totals[BEST:], BEST)
        ]
        return Head(steps, sums, extremes, wrapped)

    def read(self, start: int, stop: int) -> NDArray[np.uint64]:
        """The rows of steps start + 1 to stop, which the ring must still hold."""
        first = start % len(self._ring)
        wrapped = first + stop - start - len(self._ring)
        rows = self.backend.to_host(self._ring[first : first + stop - start])
        return np.concatenate([rows, self.backend.to_host(self._ring[:wrapped])]) if wrapped > 0 else rows
