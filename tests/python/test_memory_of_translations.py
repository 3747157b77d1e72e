"""A translation is used again only for the same game."""

import os
import pickle
import threading
from collections import namedtuple

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils import EzPickle

import vecsim
from vecsim.compiler import headers, pickling
from vecsim.translator.source import identity

pytestmark = pytest.mark.unoptimised

Spot = namedtuple("Spot", "row column")
BONUS = [0]


class Purse:
    __slots__ = ("coins",)

    def __init__(self):
        self.coins = 0

    def __reduce__(self):
        return Purse, ()


class Prize(vecsim.Game, EzPickle):
    rate = 1

    def __init__(self):
        EzPickle.__init__(self)
        self.observation_space, self.action_space = Discrete(1), Discrete(2)
        self.prize, self.purse, self.spot, self.table = 1, Purse(), Spot(0, 0), np.zeros(3, np.int32)

    def reset(self, random):
        pass

    def step(self, action, random):
        return self.rate * self.prize + self.purse.coins + self.spot.row + self.table[action] + BONUS[0], True

    def observe(self):
        return 0


CHANGES = {
    "attribute": lambda game, _: setattr(game, "prize", 5),
    "slot": lambda game, _: setattr(game.purse, "coins", 5),
    "tuple": lambda game, _: setattr(game, "spot", Spot(5, 0)),
    "array": lambda game, _: game.table.fill(5),
    "class": lambda _, patch: patch.setattr(Prize, "rate", 5),
    "global": lambda _, patch: patch.setitem(globals(), "BONUS", [5]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_translated(change, monkeypatch):
    usual = headers.find_game(game := Prize())
    assert headers.find_game(Prize()) is usual
    CHANGES[change](game, monkeypatch)
    changed = headers.find_game(game)
    assert changed.identity != usual.identity
    assert changed.fingerprint != usual.fingerprint


def test_a_librarys_data_counts(monkeypatch):
    def choose(board, legal, weights, random):
        return int(os.environ["LEVEL"])

    before = identity.digest_of(choose)
    monkeypatch.setenv("LEVEL", "of this test")
    assert identity.digest_of(choose) != before


@pytest.mark.parametrize("has_lock", [False, True])
def test_instances_and_pickles_have_the_real_attributes(has_lock, monkeypatch):
    game = Prize()
    game.prize, game.purse.coins, game.lock = 5, 20, threading.Lock() if has_lock else None
    sim = vecsim.Simulator(game, 1, device="cpu")
    game.prize = game.purse.coins = 0
    data = pickle.dumps(sim)
    monkeypatch.setattr(pickling, "_alive", {})  # as in another process
    for each in (sim, pickle.loads(data)):
        each.step([0])
        assert (each.rewards[0], each.instances([0])[0].step(0, None)[0]) == (25, 25)
