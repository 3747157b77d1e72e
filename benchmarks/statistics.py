"""The statistics module, beside the plain expression of the device's array library."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.timing import Call, Row, copy_bandwidth, duration, seconds, sized, times
from vecsim import Simulator, stats
from vecsim.arrays import DeviceArray
from vecsim.backends.base import Backend


def measure(backend: Backend) -> Iterator[Row]:
    # On the CPU, two sizes show how the time grows.
    for scale in sized([100, 10] if backend.name == "cpu" else [1], [10_000]):
        for count in sorted({1000, 1_000_000 // scale}):
            yield _nearest(backend, count)
        yield _minmax(backend, 256_000_000 // scale)
        for k in (2, 2000):
            yield _first_k(backend, 100_000_000 // scale, k)
        yield _repetition(backend, 1000 if scale == 1 else 10_000 // scale)
        yield _evaluate(backend, 10_000_000 // scale)
    if backend.name != "cpu":
        yield _bias(backend)


def _compare(backend: Backend, work: str, ours: Call, plain: Call, calls: int = 3, size: int = 0) -> Row:
    """`size` is the bytes that must be read, where bandwidth is the limit."""
    taken, other = seconds(backend, ours, plain, calls=calls, rounds=3)
    share = f"; {size / taken / copy_bandwidth(backend):.0%} of copy bandwidth" if size > 2**29 else ""
    return work, duration(taken) + share, f"{backend.xp.__name__} {duration(other)}", times(other / taken)


def _uniform(backend: Backend, *shape: int) -> DeviceArray:
    values: DeviceArray = backend.xp.random.default_rng(0).random(shape, dtype=np.float32)
    return values


def _nearest(backend: Backend, count: int) -> Row:
    vectors = _uniform(backend, count + 1, 644)
    vectors, query = vectors[:-1], vectors[-1]

    def plain() -> tuple[int, float]:
        squared = ((vectors - query) ** 2).sum(axis=1)
        index = int(squared.argmin())
        return index, math.sqrt(squared[index])

    ours = functools.partial(stats.nearest, vectors, query)
    assert ours().index == plain()[0]
    return _compare(
        backend, f"`nearest`, {count:,} x 644", ours, plain, 200 if count == 1000 else 5, vectors.nbytes
    )


def _minmax(backend: Backend, count: int) -> Row:
    values = _uniform(backend, count)

    def plain() -> tuple[float, float]:
        return float(values.min()), float(values.max())

    ours = functools.partial(stats.minmax, values)
    assert ours() == plain()
    return _compare(backend, f"`minmax`, {count:,} floats", ours, plain, 10, values.nbytes)


def _first_k(backend: Backend, count: int, k: int) -> Row:
    """Keys have 1.5 k entries on average."""
    xp = backend.xp
    keys = xp.sort(xp.random.default_rng(0).integers(0, int(count / 1.5 / k), count))
    values = _uniform(backend, count)

    def plain() -> tuple[DeviceArray, DeviceArray]:
        starts = xp.searchsorted(keys, keys)
        kept = (xp.arange(count) - starts < k) & (xp.searchsorted(keys, keys, side="right") - starts >= k)
        return keys[kept], values[kept]

    ours = functools.partial(stats.first_k, keys, values, k)
    assert xp.array_equal(ours()[1], plain()[1])
    return _compare(backend, f"`first_k`, {count:,} sorted int64 keys, k = {k:,}", ours, plain, 1)


def _repetition(backend: Backend, batch: int) -> Row:
    xp, window = backend.xp, 10
    sequences = xp.random.default_rng(0).integers(0, 5, (batch, 1000))

    def plain() -> Any:
        """Packs each prefix into an integer, which works only for so small an alphabet and window."""
        codes, sums = xp.arange(batch)[:, None], []
        for depth in range(window):
            codes = codes * 5 + sequences[:, depth : 1001 - window + depth]
            found, counts = xp.unique(codes, return_counts=True)
            sums.append(xp.bincount(found // 5 ** (depth + 1), counts * xp.log10(counts)))
        return xp.stack(sums, axis=1)

    ours = functools.partial(stats.repetition, sequences, window)
    assert xp.allclose(ours().by_length, plain())
    return _compare(
        backend, f"`repetition`, {batch:,} sequences of 1,000, five symbols, window 10", ours, plain
    )


def _evaluate(backend: Backend, episodes: int) -> Row:
    (taken,) = seconds(
        backend, lambda: stats.evaluate("2048", episodes=episodes, device=backend.name, quiet=True), rounds=3
    )
    return f"`evaluate`, {episodes:,} episodes of random 2048", duration(taken), "", ""


def _bias(backend: Backend) -> Row:
    sim, readings = Simulator("2048", 2**20, device=backend.name), []
    for steps in (128, 512, 4096):
        sim.run(steps - sim.history.totals.steps)
        readings.append(f"{sim.history.totals.mean:,.1f} after {steps:,} steps")
    fair = stats.evaluate("2048", episodes=sized(2**25, 100), device=backend.name, quiet=True)
    beside = "all finished games of 1M: " + ", ".join(readings)
    return (
        "mean of random 2048 by `evaluate`, 32M episodes",
        f"{fair.mean:,.1f} ± {fair.stderr:.1f}",
        beside,
        "",
    )
