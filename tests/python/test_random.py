"""Compiled draws have the distributions and shapes of NumPy's own."""

import functools

import numpy as np
import pytest
from cases import each_of
from gymnasium.spaces import Box, Discrete
from helpers import host

import vecsim

pytestmark = pytest.mark.unoptimised

GAMES, WIDTH = 2000, 8
ROWS = np.arange(6).reshape(3, 2)
WORTH = {"low": 1, "high": 5}


def shuffled(random, items):
    random.shuffle(items)
    return items


def a_free_cell(random):
    is_free = random.random(5) < 0.5
    is_free[3] = True
    cell = random.choice(np.flatnonzero(is_free))
    return cell, is_free[cell]


CASES = [
    lambda random: (random.integers(5), random.integers(-3, 2), random.integers(1, 3, endpoint=True)),
    lambda random: random.integers(0, 4, size=(2, 2), dtype=np.int8),
    lambda random: random.integers([0, 10], [3, 12]),
    lambda random: random.integers(1 + random.integers(4)),
    lambda random: (random.random(), random.uniform(), random.uniform(-2, 5), *random.random(2)),
    lambda random: random.uniform([0, -5], [1, 5], size=(3, 2)),
    lambda random: (random.normal(), random.normal(3, 0.1), random.standard_normal(), *random.normal(size=2)),
    lambda random: random.normal(np.array([0, 9]), 2),
    lambda random: (random.exponential(), *random.exponential(3, 2), random.standard_exponential()),
    lambda random: (random.poisson(), random.poisson(40), *random.poisson([0, 0.2, 6])),
    lambda random: (random.binomial(6, 0.3), random.geometric(0.3), random.geometric(1)),
    lambda random: (random.lognormal(1, 0.5), random.laplace(1, 2), random.gumbel(1, 2)),
    lambda random: (random.choice(4), random.choice([2, 7, 7]), random.choice(3, p=[0.2, 0, 0.8])),
    lambda random: random.choice((0.5, 1.5), size=(2, 2), p=(0.9, 0.1)),
    lambda random: np.sort(random.choice(5, 3, replace=False)),
    lambda random: random.choice([4, 5, 6], 2, replace=False, p=[0.7, 0.2, 0.1]),
    lambda random: random.choice(ROWS),
    lambda random: WORTH[random.choice(["low", "high"], p=[0.3, 0.7])],
    a_free_cell,
    lambda random: random.permutation(4),
    lambda random: random.permutation(ROWS),
    lambda random: shuffled(random, [1, 2, 3]),
    lambda random: shuffled(random, ROWS.copy()),
]


class Draws(vecsim.Game):
    def __init__(self):
        self.action_space, self.observation_space = Discrete(1), Box(-np.inf, np.inf, (len(CASES), WIDTH))
        self.rows = np.zeros((len(CASES), WIDTH))

    def reset(self, random):
        pass

    def step(self, action, random):
        for number, case in enumerate(list(CASES)):
            self.rows[number] = row_of(case(random))
        return 0, False

    def observe(self):
        return self.rows


def row_of(drawn):
    values, row = np.ravel(drawn), np.zeros(WIDTH)
    row[: len(values)], row[-1] = values, np.ndim(drawn)
    return row


@functools.cache
def compiled(device):
    sim = vecsim.Simulator(Draws, GAMES, device=device)
    sim.run(1)
    return host(sim.boards)


def distance(one, other):
    """Kolmogorov and Smirnov's, between two samples of one size."""
    points = np.concatenate([one, other])
    below = [np.searchsorted(np.sort(sample), points, "right") for sample in (one, other)]
    return np.abs(below[0] - below[1]).max() / len(one)


@each_of(CASES)
def test_a_draw_is_distributed_as_numpys(case, device):
    random = np.random.default_rng(0)
    found = compiled(device)[:, CASES.index(case)].astype(float)
    expected = np.array([row_of(case(random)) for _ in range(GAMES)], float)
    # Each value alone, and one mixture of them, which shows whether they depend on each other alike.
    for weights in (*np.eye(WIDTH), np.arange(1, WIDTH + 1) * (-1) ** np.arange(WIDTH)):
        assert distance(found @ weights, expected @ weights) < 2.3 * np.sqrt(2 / GAMES)
