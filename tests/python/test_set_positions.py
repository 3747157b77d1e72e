"""`positions` and `set_positions`."""

import dataclasses
import enum

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import assert_go_on_alike, assert_same, everything, host
from numpy.testing import assert_array_equal, assert_equal

import vecsim
from vecsim import Simulator

pytestmark = pytest.mark.unoptimised


class Mood(enum.Enum):
    CALM, CROSS = "calm", "cross"


@dataclasses.dataclass(frozen=True)
class Mark:
    when: int
    worth: float


class Bag:
    def __init__(self):
        self.coins = 0


class Attic(vecsim.Game):
    """It keeps one of everything."""

    parameters = ("pace", "prices")

    def __init__(self):
        self.observation_space, self.action_space = Box(-1000, 1000, (2,)), Discrete(3)
        self.pace, self.prices = 0.5, np.array([1, 2, 3], np.int32)
        self.count, self.height, self.is_lit, self.bits = 0, 0.0, False, np.uint64(1)
        self.grid, self.shelf, self.place = np.zeros((2, 3), np.int8), [0, 0], (0, 0)
        self.mood, self.season, self.last = Mood.CALM, "spring", None
        self.mark, self.bag, self.stock = Mark(0, 0.0), Bag(), {"oil": 0}

    def reset(self, random):
        self.count = 0

    def step(self, action, random):
        self.count += 1
        self.height += self.pace
        self.is_lit = action == 1
        self.bits <<= np.uint64(1)
        self.grid[self.count % 2, action] += 1
        self.shelf[self.count % 2] = action
        self.place = self.place[1], action
        self.mood = Mood.CROSS if action else Mood.CALM
        self.season = "autumn" if action == 2 else "spring"
        self.last = action if action else None
        self.mark = Mark(self.count, self.height)
        self.bag.coins += int(self.prices[action])
        self.stock["oil"] += action
        return 1, self.count >= 50

    def legal(self):
        return [self.count >= 0, self.count >= 0, 0 <= self.count < 20]

    def observe(self):
        return self.height, self.prices[self.shelf[0]]


class Pile(vecsim.Game):
    players = 2

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 100, (1,), np.int32), Discrete(1)
        self.stones, self.turn = 9, 0

    def reset(self, random):
        self.stones = 9

    def mover(self):
        return self.turn

    def step(self, action, random):
        assert self.stones != 13
        self.stones, self.turn = self.stones - 1, 1 - self.turn
        return int(self.stones == 0), self.stones == 0

    def observe(self, player):
        return [self.stones]


@pytest.fixture
def sim(device):
    sim = Simulator(Attic, 70, device=device, parameters={"pace": np.arange(70) / 4})
    sim.run(5)
    return sim


def test_an_instance_holds_what_plain_python_would(device):
    sim, plain = Simulator(Attic, 3, device=device, parameters={"pace": [1, 2, 0.25]}), Attic()
    plain.pace = 0.25
    for action in (2, 0, 1, 2):
        sim.step([0, 1, action])
        plain.step(action, None)
        held, wanted = dict(vars(sim.instances([2])[0])), dict(vars(plain))
        assert held.pop("bag").coins == wanted.pop("bag").coins
        assert_equal(held, wanted)
        assert list(map(type, held.values())) == list(map(type, wanted.values()))
    row = {name: values[2].tolist() for name, values in sim.positions().items() if name != "mood"}
    assert row == {
        **{"count": 4, "height": 1, "is_lit": False, "bits": 16, "grid": [[1, 0, 1], [0, 1, 1]]},
        **{"shelf": [2, 1], "place": [1, 2], "season": "autumn", "last": 2, "last is not None": True},
        **{"mark.when": 4, "mark.worth": 1, "bag.coins": 9, "stock['oil']": 5},
    }
    assert sim.positions()["mood"].tolist() == [Mood.CALM, Mood.CROSS, Mood.CROSS]


def test_positions_go_into_another_simulator(sim, device):
    other = Simulator(Attic, 70, seed=1, device=device)
    other.run(2)
    totals = other.history.totals
    other.set_positions(sim.positions())
    assert_same(other.positions(), sim.positions())
    assert_array_equal(host(other.boards), host(sim.boards))
    assert not np.any([host(other.scores), host(other.turns), host(other.rewards)])
    assert other.history.totals == totals


def test_other_rows_and_fields_stay(sim):
    wanted = sim.positions()
    given = {"count": [30, 2], "bits": [2**63 + 1, 1], "mood": [Mood.CALM] * 2, "last": [7, 8]}
    sim.set_positions(given, rows=[69, 3])
    for name, values in (given | {"last is not None": [True] * 2}).items():
        wanted[name][[69, 3]] = np.array(values, wanted[name].dtype)
    assert_same(sim.positions(), wanted)
    assert host(sim.legal)[[69, 3], 2].tolist() == [False, True]
    assert np.flatnonzero(host(sim.turns) != 5).tolist() == [3, 69]
    sim.set_positions({"count": []}, rows=[])


def test_a_refusal_changes_nothing(sim, device):
    twin = Simulator(Attic, 70, device=device, parameters=sim.parameters.read())
    twin.run(5)
    for fields, rows, error, message in [
        ({"counts": [1, 1]}, [0, 1], ValueError, "no field 'counts'.*count"),
        ({"pace": [1, 1]}, [0, 1], ValueError, "no field 'pace'"),
        ({"count": [1, 1]}, None, ValueError, r"shape \(70,\)"),
        ({"count": [1, 1.5]}, [0, 1], TypeError, "integers"),
        ({"count": [1, 2**64]}, [0, 1], ValueError, "to 18,446,744,073,709,551,615"),
        ({"bits": [2**63, -1]}, [0, 1], ValueError, "uint64"),
        ({"is_lit": [1, 2]}, [0, 1], ValueError, "from 0 to 1"),
        ({"grid": np.full((2, 2, 3), 128)}, [0, 1], ValueError, "int8"),
        ({"height": ["a", "b"]}, [0, 1], TypeError, "numbers"),
        ({"season": ["spring", "winter"]}, [0, 1], ValueError, "not 'winter'"),
        ({"count": [1, 1]}, [1, 1], ValueError, "twice"),
        ({"count": [1, 1]}, [0, 70], ValueError, "from 0 to 69"),
        ({"count": [1, -1]}, [0, 66], ValueError, "game 66 has no legal action"),
        ({"shelf": [[1, 1], [5, 0]]}, [0, 66], IndexError, "in game 66"),
        ([1, 2], None, TypeError, "dict"),
    ]:
        with pytest.raises(error, match=message):
            sim.set_positions(fields, rows)
        assert_same(everything(sim) | sim.positions(), everything(twin) | twin.positions())
    assert_go_on_alike(sim, twin)


def test_an_opponent_opens_if_it_is_to_move(device):
    sim = Simulator(Pile, 3, device=device, opponent="random", seat=0)
    sim.set_positions({"stones": [5, 5, 1], "turn": [0, 1, 1]})
    assert host(sim.boards).ravel().tolist() == [5, 4, 0]
    with pytest.raises(AssertionError, match="in game 2"):
        sim.set_positions({"stones": [7, 7, 13], "turn": [1, 1, 1]})
    sim.step([0, 0, 0])
    assert host(sim.terminated).tolist() == [False, False, True]
    assert host(sim.boards).ravel().tolist()[:2] == [3, 2]
