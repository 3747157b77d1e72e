import math
from fractions import Fraction

import numpy as np
import pytest
from helpers import history_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from vecsim import Simulator, stats

scores = st.integers(-(2**31), 2**31 - 1)
runs = st.lists(st.lists(scores, max_size=4), max_size=40)


def assert_close(actual, expected):
    assert_allclose(actual, np.array(expected, float), rtol=1e-11, atol=1e-4)


def mean(values):
    return Fraction(sum(values), len(values)) if values else math.nan


def one_game_at_a_time(values, span):
    alpha, level, weight = 2 / (span + 1), 0, 0
    for value in values:
        level += alpha * (value - level)
        weight += alpha * (1 - weight)
        yield level / weight


@given(st.lists(scores, max_size=100), st.sampled_from([1, 1.5, 9, 3999, 10**9]))
def test_ema_is_the_usual_recursion_when_one_game_ends_per_step(values, span):
    assert_close(
        stats.ema(history_of([[value] for value in values]), span), list(one_game_at_a_time(values, span))
    )


@given(runs, st.sampled_from([1, 3, 50]))
def test_ema_takes_a_row_as_that_many_games_at_its_mean(steps, span):
    expected, games = [], []
    for row in steps:
        games += [float(mean(row))] * len(row)
        expected.append([math.nan, *one_game_at_a_time(games, span)][-1])
    assert_close(stats.ema(history_of(steps), span), expected)


def test_ema_stays_right_over_many_spans():
    values = np.random.default_rng(0).integers(-1000, 5000, 5000).tolist()
    assert_close(stats.ema(history_of([[value] for value in values]), 3), list(one_game_at_a_time(values, 3)))


@pytest.mark.parametrize(("games", "span"), [(10, 3999), (5000, 5000)])
def test_default_span(games, span):
    sim = Simulator("2048", games, device="cpu")
    sim.run(300)
    assert_allclose(stats.ema(sim.history), stats.ema(sim.history, span), rtol=0)
    assert stats.ema(sim.history)[-1] != stats.ema(sim.history, span + 1)[-1]


@given(runs, st.integers(1, 50))
def test_windowed_by_steps(steps, window):
    expected = [
        mean([score for row in steps[max(0, stop - window) : stop] for score in row])
        for stop in range(1, len(steps) + 1)
    ]
    assert_close(stats.windowed(history_of(steps), steps=window), expected)


@given(runs, st.integers(1, 50))
def test_windowed_by_episodes(steps, window):
    expected, games = [], []
    for row in steps:
        games += [mean(row)] * len(row)
        expected.append(mean(games[-window:]))
    assert_close(stats.windowed(history_of(steps), episodes=window), expected)


@given(runs, st.integers(1, 50))
def test_running_mean_remembers_dropped_rows(steps, kept):
    expected = [mean([score for row in steps[:stop] for score in row]) for stop in range(1, len(steps) + 1)]
    assert_close(stats.running_mean(history_of(steps, history_rows=kept)), expected[-kept:])


def test_a_small_window_is_exact_after_huge_sums():
    history = history_of([np.full(2**20, 2**31 - 1)] * 40 + [[1], [2]])
    assert stats.windowed(history, steps=2)[-1] == 1.5


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda history: stats.ema(history, 0), ValueError, "span must be from 1"),
        (lambda history: stats.ema(history, math.nan), ValueError, "span must be from 1"),
        (lambda history: stats.windowed(history, 0), ValueError, "steps must be at least 1"),
        (lambda history: stats.windowed(history, 5, episodes=5), ValueError, "not both"),
        (lambda history: stats.ema([1, 2]), TypeError, "expected a history"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(history_of([[1]]))
