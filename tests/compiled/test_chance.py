"""Generators of every kind, in an Env and in a Game."""

import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from synced import Pair

import vecsim
from vecsim.backends.devices import on_host

pytestmark = pytest.mark.unoptimised


class Drawing(gymnasium.Env):
    observation_space, action_space = spaces.Box(-np.inf, np.inf, (6,), np.float64), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seed(seed)
        return np.array(self.draw(), float), {}

    def step(self, action):
        return np.array(self.draw(), float), 0, bool(action == 0), False, {}

    def seed(self, seed):
        pass


class Deck:
    def deal(self):
        return self.rng.permutation(9)[2]


class Kept(Drawing):
    def __init__(self):
        self.deck, self.old, self.own = Deck(), np.random.RandomState(3), random.Random(5)

    def seed(self, seed):
        self.deck.rng = self.np_random
        self.level = np.random.default_rng(self.np_random.integers(2**62))
        if seed is not None:
            self.old.seed(seed)
            self.own = random.Random(seed)

    def draw(self):
        own = self.own.random(), self.own.randint(1, 6)
        return self.deck.deal(), self.level.integers(7), self.old.rand(), self.old.randint(9), *own


def test_generators_are_kept_passed_on_and_made(device):
    Pair(Kept, device=device).play(400, 2).play(10, 3)


class Pythons(Drawing):
    observation_space = spaces.Box(-np.inf, np.inf, (21,), np.float64)

    def seed(self, seed):
        if seed is not None:
            self.own = random.Random(seed * 2**31)

    def draw(self):
        own, order = self.own, [0, 1, 2, 3, 4]
        own.shuffle(order)
        whole = own.randrange(3, 50, 4), own.getrandbits(40), own.choice((2, 7, 9)), *order[:2]
        several = *own.sample(range(9), 3), *own.sample(range(99), 3), *own.choices((1, 2, 5), k=2)
        real = own.uniform(-1, 3), own.expovariate(2), own.normalvariate(1, 2), own.gauss(0, 1)
        return *whole, *several, *own.choices((1, 2, 5), (0.2, 1, 3), k=3), *real, own.random()


def test_pythons_generator_gives_its_very_numbers(device):
    pair = Pair(Pythons, device=device, verify=False)
    pair.tolerance = 1e-14
    pair.play(150)


class Global(Drawing):
    def draw(self):
        numpys = np.random.rand(), np.random.randint(3), np.random.randn()  # noqa: NPY002
        return *numpys, random.random(), random.choice([0, 1, 5]), self.action_space.sample()


class GlobalGame(vecsim.Game):
    observation_space, action_space = (
        spaces.Dict(drawn=Drawing.observation_space),
        spaces.Discrete(4, start=0),
    )
    draw = Global.draw

    def reset(self, random):
        self.drawn = np.array(self.draw(), float)

    def step(self, action, random):
        self.reset(random)
        return 0, False

    def observe(self):
        return {"drawn": self.drawn}


def assert_distributed(drawn):
    np.testing.assert_allclose(drawn.mean(axis=0), [0.5, 1, 0, 0.5, 2, 1.5], atol=0.06)
    np.testing.assert_allclose(drawn.var(axis=0), [1 / 12, 2 / 3, 1, 1 / 12, 14 / 3, 1.25], rtol=0.06)
    assert abs(np.corrcoef(drawn.T) - np.eye(6)).max() < 0.04


def test_global_generators_follow_the_seed_with_the_right_distribution(device):
    def drawn(count, seed):
        envs = vecsim.make_vec(Global, count, device=device)
        return np.array([envs.reset(seed=seed)[0], *(envs.step(np.arange(count) * 0)[0] for _ in range(3))])

    many = drawn(4000, 0)
    assert_distributed(many.reshape(-1, 6))
    np.testing.assert_array_equal(drawn(3, 10), many[:, 10:13])


def test_a_game_draws_from_them_too(device):
    sim = vecsim.Simulator(GlobalGame, 16000, device=device)
    sim.run(2)
    assert_distributed(on_host(sim.boards["drawn"]))


def test_a_copy_draws_a_future_of_its_own_from_every_generator(device):
    sim = vecsim.Simulator(Kept, 64, device=device, array="numpy")
    sim.copy_games(0)
    assert len(np.unique(sim.boards, axis=0)) == 1
    sim.step(np.ones(64, int))
    assert all(len(np.unique(column)) > 4 for column in sim.boards.T)


def test_neighbouring_seeds_of_a_simulator_share_nothing():
    one, other = (vecsim.Simulator(Kept, 64, seed=seed, device="cpu").boards[:, 2] for seed in (0, 1))
    assert len({*one, *other}) == 128
