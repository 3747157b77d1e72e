import math
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from helpers import host
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Simulator, stats
from vecsim.stats import extremes


def test_first_k_example(xp):
    keys, values = stats.first_k(xp.asarray([1, 2, 2, 3, 3, 3]), xp.asarray([6, 7, 8, 5, 7, 8]), 2)
    assert isinstance(keys, xp.ndarray)
    assert (keys.tolist(), values.tolist()) == ([2, 2, 3, 3], [7, 8, 5, 7])


@given(keys=st.lists(st.integers(-3, 3), max_size=60), k=st.integers(1, 8), is_sorted=st.booleans())
def test_first_k_equals_a_loop(xp, keys, k, is_sorted):
    keys = sorted(keys) if is_sorted else keys
    kept = [i for i, key in enumerate(keys) if keys.count(key) >= k and keys[:i].count(key) < k]
    rows = np.arange(2.0 * len(keys)).reshape(-1, 2)
    kept_keys, kept_rows = stats.first_k(xp.asarray(np.array(keys, np.int16)), xp.asarray(rows), k)
    assert_array_equal(host(kept_keys), np.array(keys, np.int16)[kept], strict=True)
    assert_array_equal(host(kept_rows), rows[kept], strict=True)


def test_first_k_is_stable_in_a_long_log(xp):
    keys = np.random.default_rng(0).integers(50, size=200_000)
    expected = np.sort(np.concatenate([np.flatnonzero(keys == key)[:100] for key in range(50)]))
    assert_array_equal(host(stats.first_k(xp.asarray(keys), xp.arange(len(keys)), 100)[1]), expected)


@given(
    count=st.integers(1, 700),
    dimensions=st.sampled_from([1, 5, 16, 33, 128, 161]),
    dtype=st.sampled_from([np.float32, np.int8]),
    seed=st.integers(0, 99),
)
def test_nearest_equals_a_loop(xp, count, dimensions, dtype, seed):
    rng = np.random.default_rng(seed)
    distinct = rng.uniform(-128, 127, (count // 2 + 1, dimensions)).astype(dtype)
    vectors = distinct[rng.integers(len(distinct), size=count)]  # with repeats, which tie
    queries = rng.uniform(-128, 127, (3, dimensions)).astype(dtype)
    together = stats.nearest(xp.asarray(vectors), xp.asarray(queries))
    for place, query in enumerate(queries.tolist()):
        squares = [
            math.fsum((a - b) ** 2 for a, b in zip(vector, query, strict=True)) for vector in vectors.tolist()
        ]
        index, distance = stats.nearest(xp.asarray(vectors), queries[place])
        assert (index, distance) == (
            squares.index(min(squares)),
            pytest.approx(min(squares) ** 0.5, rel=1e-12),
        )
        assert (together.index[place], together.distance[place]) == (index, distance)


def test_nearest_among_boards(device):
    sim = Simulator("2048", 50_000, device=device)
    boards = host(sim.boards)
    first_twin = np.flatnonzero((boards == boards[-1]).all(axis=(1, 2)))[0]
    assert stats.nearest(sim.boards, sim.boards[-1]) == (first_twin, 0)
    assert first_twin < 49_999


def test_nearest_neither_overflows_nor_minds_strides(xp):
    vectors = xp.asarray(np.array([[3e30, 0, 4e30], [9e30, 0, 9e30]], np.float32))[::-1, ::2]
    assert stats.nearest(vectors, [0, 0]) == (1, pytest.approx(5e30))
    assert stats.nearest(vectors, xp.zeros((0, 2))).index.shape == (0,)


@pytest.mark.parametrize(
    "dtype", [np.bool_, np.int8, np.uint16, np.int32, np.uint64, np.float16, np.float32, np.float64]
)
# Hypothesis draws doubles, and discards those that overflow a float16.
@settings(suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much])
@given(data=st.data(), skip=st.integers(0, 5))
def test_minmax_equals_python(xp, dtype, data, skip):
    elements = {"allow_nan": False, "allow_subnormal": False} if np.dtype(dtype).kind == "f" else None
    values = data.draw(hnp.arrays(dtype, st.integers(skip + 1, 300), elements=elements))
    expected = min(values[skip:].tolist()), max(values[skip:].tolist())
    assert stats.minmax(xp.asarray(values)[skip:]) == expected
    with mock.patch.object(extremes, "_FITS_CACHE", 0):  # or a host array this small would skip the kernel
        assert stats.minmax(xp.asarray(values)[skip:]) == expected


@pytest.mark.parametrize("place", [0, 1, 77, 4096, 1_500_000, -2, -1])
def test_minmax_misses_no_place(xp, place):
    values = xp.zeros(3_000_004, np.float32)[1:]
    values[place], values[123_456] = -1, 2
    assert stats.minmax(values) == stats.minmax(values.reshape(3, -1).T) == (-1, 2)
    values[place] = math.nan
    with pytest.raises(ValueError, match="contains NaN"):
        stats.minmax(values)


def naive_repetition(sequence, window):
    windows = [tuple(sequence[start : start + window]) for start in range(len(sequence) - window + 1)]
    counts = [Counter(each[:length] for each in windows) for length in range(window + 1)]
    sums = [sum(count * math.log10(count) for count in counted.values()) for counted in counts[1:]]
    entropy = -sum(
        count / len(windows) * math.log2(count / counts[-2][whole[:-1]])
        for whole, count in counts[-1].items()
    )
    return sums, min(sums), entropy


def assert_repetition(xp, sequences, window):
    expected = zip(*(naive_repetition(sequence, window) for sequence in sequences.tolist()), strict=True)
    for actual, wanted in zip(stats.repetition(xp.asarray(sequences), window), expected, strict=True):
        assert isinstance(actual, xp.ndarray)
        assert_allclose(host(actual), np.array(wanted, float), rtol=1e-12, atol=1e-11, strict=True)


def test_repetition_examples(xp):
    result = stats.repetition(xp.asarray([1, 2, 3, 5, 1, 2, 5]), 3)
    assert_allclose(host(result.by_length), [[0.602, 0.602, 0]], atol=1e-4)
    assert result.minimum.tolist() == [0]
    assert stats.repetition(xp.asarray([[0, 0, 3, 4, 4], [0, 2, 1, 1, 3]]), 3).minimum.tolist() == [0, 0]
    assert [part.shape for part in stats.repetition(xp.zeros((0, 9), int), 4)] == [(0, 4), (0,), (0,)]


@given(data=st.data(), alphabet=st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=4))
def test_repetition_equals_counting(xp, data, alphabet):
    shape = st.tuples(st.integers(1, 4), st.integers(1, 90))
    sequences = data.draw(hnp.arrays(np.int64, shape, elements=st.sampled_from(alphabet)))
    assert_repetition(xp, sequences, data.draw(st.integers(1, sequences.shape[1])))


@pytest.mark.parametrize(("batch", "length", "window"), [(3, 5000, 12), (2, 1030, 7), (5000, 12, 3)])
def test_repetition_of_long_and_of_many_sequences(xp, batch, length, window):
    """The symbols differ only in their top bits, which packing would lose."""
    assert_repetition(xp, np.random.default_rng(0).integers(3, size=(batch, length)) << 61, window)


@pytest.mark.parametrize("mode", ["same_step", "disabled"])
@pytest.mark.unoptimised
def test_recent_actions_are_those_played(device, mode):
    sim = Simulator("2048", 70, device=device, keep_actions=50, autoreset=mode)
    twin, played = Simulator("2048", 70, device="cpu", autoreset=mode), []
    assert sim.recent_actions().shape == (70, 0)
    for steps in (3, 45, 1, 80, 400):
        sim.run(steps)
        sim.step(sim.random_actions())
        for _ in range(steps + 1):
            waiting = (twin.final_turns > 0) & (mode == "disabled")
            played.append(np.where(waiting, -1, twin.random_actions()))
            twin.step(twin.random_actions())
        assert_array_equal(host(sim.recent_actions()), np.array(played[-50:]).T)


@pytest.mark.unoptimised
def test_a_loop_has_no_entropy_and_random_play_has(device):
    sim = Simulator("2048", 20, device=device, keep_actions=400)
    sim.run(400)
    assert stats.repetition(sim.recent_actions(), 2).entropy.min() > 1.8
    for step in range(400):
        sim.step([step % 3] * 20)
    assert stats.repetition(sim.recent_actions(), 2).entropy.tolist() == [0] * 20


def test_gpu_and_cpu_give_the_same_floats(cupy):
    rng = np.random.default_rng(0)
    calls = [(stats.repetition, rng.integers(5, size=(100, 1000)), 10)]
    for dimensions in (7, 50, 644):
        vectors = rng.standard_normal((5000, dimensions), np.float32)
        calls.append((stats.nearest, vectors, rng.standard_normal((20, dimensions), np.float32)))
    for function, array, argument in calls:
        for on_gpu, on_cpu in zip(
            function(cupy.asarray(array), argument), function(array, argument), strict=True
        ):
            assert_array_equal(host(on_gpu), on_cpu, strict=True)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (stats.first_k, ([1, 2], [1], 1), ValueError, r"not \(2,\) and \(1,\)"),
        (stats.first_k, ([1, math.nan], [1, 2], 1), ValueError, "keys contains NaN"),
        (stats.first_k, ([1, 2], [1, math.nan], 1), ValueError, "values contains NaN"),
        (stats.first_k, ([1, 2], [1, 2], 0), ValueError, "k must be at least 1"),
        (stats.nearest, ([[0, 0], [math.nan, 1]], [0, 0]), ValueError, "NaN"),
        (stats.nearest, ([[0, 0]], [[0, 0], [math.nan, 1]]), ValueError, "NaN"),
        (stats.nearest, ([[0, 0]], [0, 0, 0]), ValueError, r"query must have shape \(2,\)"),
        (stats.nearest, (np.zeros((0, 2)), [0, 0]), ValueError, "N at least 1"),
        (stats.nearest, ([[1j]], [0]), TypeError, "vectors must be integers or floats"),
        (stats.minmax, ([],), ValueError, "empty"),
        (stats.repetition, ([[1, 2]], 3), ValueError, "at most the sequences' length, 2"),
        (stats.repetition, ([[1, 2]], 0), ValueError, "window must be at least 1"),
        (stats.repetition, ([[1.5, 2]], 1), TypeError, "must be integers"),
        (stats.repetition, ([[[1]]], 1), ValueError, r"shape \(batch, length\)"),
    ],
)
def test_bad_input(xp, function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(xp.asarray(arguments[0]), *arguments[1:])
