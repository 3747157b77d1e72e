"""A mistake in compiled rules stops that game, and raises what Python would, with the line and the game."""

import inspect
import pickle

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import host

import vecsim
from vecsim import Simulator
from vecsim.compiler import headers

pytestmark = pytest.mark.xdist_group("faults")
PRICES = {1: 10, 2: 20}


class OutOfTurn(Exception):
    def __init__(self, who, when):
        super().__init__(who, when)


class Straight(vecsim.Game):
    """A CPU plays these abreast. Each action from 1 on is a mistake."""

    parameters = ("first",)

    def __init__(self):
        self.observation_space, self.action_space = Box(-np.inf, np.inf, (2,)), Discrete(12)
        self.first, self.count, self.last = 1, 0, 0

    def reset(self, random):
        self.count = 10 // self.first  # fails in reset

    def step(self, action, random):
        self.count += 1
        self.last = action
        assert action != 1, "one is wrong"  # asserts
        reward = 6 // (action - 2)  # divides
        reward += PRICES[1 + 6 * (action == 3)]  # looks up
        if action == 4:
            raise OutOfTurn("four", action)  # raises
        if action != 5:
            bonus = 1
        return reward + bonus, action == 11  # is unbound

    def observe(self):
        return self.count, 1 % (self.last - 6)  # fails in observe


class Winding(Straight):
    """And these one at a time."""

    def __init__(self):
        super().__init__()
        self.cells = np.zeros(5, np.int8)

    def step(self, action, random):
        self.cells[100_000 * (action == 7) - 6 * (action == 8)] += 1  # indexes
        place = 0
        while action == 9:  # never ends
            place = (place + 1) % 5
        for _ in range(2**30 * (action == 10)):  # takes too long
            self.cells[place] += 1
        return super().step(action, random)


MISTAKES = [
    (Straight, 1, AssertionError, "one is wrong", "asserts"),
    (Straight, 2, ZeroDivisionError, "division or modulo by zero", "divides"),
    (Straight, 3, KeyError, "^7, ", "looks up"),
    (Straight, 4, OutOfTurn, "four", "raises"),
    (Straight, 5, UnboundLocalError, "`bonus`", "is unbound"),
    (Straight, 6, ZeroDivisionError, "by zero", "fails in observe"),
    (Winding, 2, ZeroDivisionError, "by zero", "divides"),
    (Winding, 6, ZeroDivisionError, "by zero", "fails in observe"),
    (Winding, 7, IndexError, "index 100000 is out of range for a length of 5", "indexes"),
    (Winding, 8, IndexError, "index -6 is out of range", "indexes"),
    (Winding, 9, RuntimeError, "has not ended", "never ends"),
    (Winding, 10, RuntimeError, "has not ended", "takes too long"),
]
HEADERS = {}


def simulator(game, count, device, **keywords):
    HEADERS[game] = HEADERS.get(game) or headers.find_game(game)
    return Simulator(HEADERS[game], count, device=device, **keywords)


def place_of(comment):
    lines = inspect.getsource(inspect.getmodule(Straight)).splitlines()
    return f"{__file__}:{1 + next(n for n, line in enumerate(lines) if line.endswith(f'  # {comment}'))}\n"


def step(sim, actions):
    sim.step(actions)
    sim.backend.wait()


@pytest.mark.parametrize(("game", "action", "kind", "message", "comment"), MISTAKES)
def test_it_names_the_line_and_the_game_and_stops_only_that_one(device, game, action, kind, message, comment):
    sim = simulator(game, 100, device, first_game=1000)
    actions = np.zeros(100, int)
    actions[[70, 90]] = action
    with pytest.raises(kind, match=message) as raised:
        step(sim, actions)
    assert f"in game 1070, at {place_of(comment)}" in str(raised.value)

    with pytest.raises(
        (RuntimeError, kind), match=r"game 1070( was stopped by an earlier error|.*\n.*observe)"
    ):
        step(sim, np.full(100, 11))
    assert host(sim.terminated).tolist() == (actions == 0).tolist()
    assert sim.history.totals.count == 98

    sim.reset(mask=actions != 0)
    step(sim, np.full(100, 11))
    assert sim.history.totals.count == 198


@pytest.mark.parametrize("game", [Straight, Winding])
def test_a_fault_in_a_restart_and_in_run(device, game):
    sim = simulator(game, 70, device, parameters={"first": np.ones(70, int)})
    sim.parameters["first"][65] = 0
    with pytest.raises(ZeroDivisionError) as raised:
        step(sim, np.full(70, 11))
    assert f"in game 65, at {place_of('fails in reset')}" in str(raised.value)
    sim.parameters["first"] = 0
    with pytest.raises(ZeroDivisionError, match="in game 0"):  # noqa: PT012
        sim.reset(seed=0)
        sim.backend.wait()

    sim.parameters["first"] = 1
    sim.reset(seed=1)
    with pytest.raises(Exception, match="in game 0, at") as raised:  # noqa: PT012
        sim.run(200)
        sim.history.totals  # noqa: B018 (a GPU's next wait)
    assert raised.type in {kind for _, _, kind, _, _ in MISTAKES}


def test_a_whole_batch_of_endless_loops_ends(device):
    sim = simulator(Winding, 2**12 if device == "cpu" else 2**20, device)
    with pytest.raises(RuntimeError, match=r"has not ended.* in game 0,"):
        step(sim, np.full(sim.num_games, 9))


@pytest.mark.unoptimised
def test_a_stopped_game_stays_so_through_restarts_copies_and_pickles(device):
    sim = simulator(Straight, 3, device, autoreset="next_step")
    with pytest.raises(AssertionError):
        step(sim, [0, 1, 0])
    sim.copy_games(1, 2)
    sim.reset(mask=np.array([False, True, False]))
    for each in (sim, pickle.loads(pickle.dumps(sim))):
        for _ in range(2):
            with pytest.raises(RuntimeError, match="game 2 was stopped"):
                step(each, [0, 0, 0])
        assert host(each.turns)[:2].tolist() == [3, 2]


def test_a_gpu_raises_without_being_waited_for(cupy):
    """A trainer may only ever wait through its own library."""
    sim, actions = simulator(Straight, 8, "cuda"), cupy.ones(8, int)
    with pytest.raises(AssertionError, match="one is wrong"):  # noqa: PT012
        sim.step(actions)
        cupy.cuda.Device().synchronize()
        sim.step(actions)
