"""What a game's methods are given and may return, and the header that they become."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from helpers import ROOT, assert_same, host, outputs
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator
from vecsim.translator.errors import TranslationError
from vecsim.translator.interfaces.games import translate


def test_cartpole_plays_as_its_header_does(device):
    both = [Simulator(game, 100, device=device) for game in ("cartpole", ROOT / "examples" / "cartpole.h")]
    for sim in both:
        sim.run(100)
    assert_same(*map(outputs, both))


@pytest.mark.unoptimised
def test_the_naive_connect_four_plays_as_the_built_in_one_does(device):
    naive, built_in = (
        Simulator(game, 64, device=device) for game in (ROOT / "examples" / "connect_four.py", "connect_four")
    )
    for _ in range(100):
        actions = built_in.random_actions()
        naive.step(actions)
        built_in.step(actions)
        for name in ("boards", "legal", "players", "rewards", "terminated", "final_boards", "final_scores"):
            assert_array_equal(host(getattr(naive, name)), host(getattr(built_in, name)), name)
    assert naive.history.totals.count > 200


class Painter(vecsim.Game):
    """Three at once, with dials for actions and a picture each. Its names are awkward in C++."""

    parameters = ("actions", "double", "größe")

    def __init__(self):
        self.players, self.simultaneous = 3, True
        self.observation_space = Box(0, 255, (150, 150), np.uint8)
        self.action_space = MultiDiscrete([[3, 4]], start=[[-1, 5]])
        self.actions, self.double, self.größe = [2, 3, 4], np.array([1, 2]), 2
        self.new = np.zeros((3, 2), int)

    def reset(self, random):
        pass

    def step(self, action, random):
        self.new += action[:, 0] * self.double
        return [self.actions[-1] * self.new[player, 0] for player in range(3)], False

    def observe(self, player):
        picture = np.zeros((150, 150), np.uint8)
        row, column = self.new[player] + 10
        picture[row : row + self.größe, column] = 200 + player
        return picture

    def measures(self):
        return {"this": self.new.sum(), "größe": 1}


@pytest.mark.unoptimised
def test_several_players_with_pictures_tables_and_awkward_names(device):
    sim, plain = (
        Simulator(Painter, 2, device=device, max_turns=2, parameters={"actions": [9, 8, 7, 6, 5]}),
        Painter(),
    )
    plain.actions = [9, 8, 7, 6, 5]
    action = np.array([[[-1, 5]], [[0, 8]], [[1, 6]]])
    for boards in ("boards", "final_boards"):
        sim.step(np.stack([action, action]))
        assert host(sim.rewards)[1].tolist() == plain.step(action, None)[0]
        assert_array_equal(host(getattr(sim, boards))[1], [plain.observe(player) for player in range(3)])
    assert sim.history.totals.measures["this"] == 2 * plain.new.sum()
    with pytest.raises(ValueError, match=r"'double' must have shape \(2,\)"):  # the rules use it whole
        sim.parameters["double"] = [1, 2, 3]


def test_a_large_picture_is_drawn_in_place_and_temporaries_are_fused():
    class Counter(Painter):
        def step(self, action, random):
            return [np.sum(np.abs(self.new - 3) * 2 > 5)] * 3, False

        def reset(self, random):
            self.new[0] = 1

    functions = translate(Counter()).text.split(" const {")
    assert "picture" not in functions[3]
    assert "< 150" not in functions[3].replace("< 150 ?", "")  # nothing clears or copies it
    assert "i64 array" not in functions[2]
    assert "bool array" not in functions[2]


class Sparse(vecsim.Game):
    def __init__(self, returns_another):
        self.observation_space, self.action_space = Discrete(200), Discrete(200)
        self.place, self.returns_another = 0, returns_another

    def reset(self, random):
        self.place = int(random.integers(200))

    def step(self, action, random):
        self.place = action
        return 0, random.random() < 0.1

    def observe(self):
        return self.place

    def legal(self):
        mask = np.zeros(200, bool)
        for hop in range(1 + self.place % 9):
            mask[self.place * hop % 199] = not mask[hop]
        mask[-1] = True
        if self.place % 5 == 0:
            return ~mask if self.returns_another else mask
        mask[self.place // 2], mask[7] = mask[0], False
        mask[30:40] |= mask[:10]
        return mask


@pytest.mark.unoptimised
@pytest.mark.parametrize("returns_another", [False, True])
def test_a_long_mask_is_built_in_its_bits_if_it_is_all_that_is_returned(returns_another, device):
    game = Sparse(returns_another)
    assert ("bool mask[200]" in translate(game).text) == returns_another
    sim = Simulator(game, 500, device=device, array="numpy")
    assert_array_equal(sim.legal, [each.legal() for each in sim.instances(range(500))])


class Walk(vecsim.Game):
    def __init__(self, **changes):
        self.observation_space, self.action_space = Box(0, 9, (2,), np.int8), Discrete(2)
        self.place, self.result, self.view, self.mask = 0, (0, False), (0, 0), (True, True)
        vars(self).update(changes)

    def reset(self, random):
        pass

    def step(self, action, random):
        return self.result

    def observe(self):
        return self.view

    def legal(self):
        return self.mask


@pytest.mark.parametrize(
    ("changes", "message", "line"),
    [
        (
            {"result": (0, 1, False, False, {})},
            "a reward and whether the episode is over",
            "return self.result",
        ),
        ({"result": None}, "not None", "return self.result"),
        ({"result": ((1, 2), False)}, "the reward must be one number", "return self.result"),
        ({"result": ("one", False)}, "must be a number", "return self.result"),
        ({"view": (1, 2, 3)}, r"must have the shape \(2,\), not a tuple of 3", "return self.view"),
        ({"view": (0.5, 1)}, "floats would lose their fractions", "return self.view"),
        ({"mask": (0, 1, 1)}, "a bool for each of the 2 actions", "return self.mask"),
        ({"mask": (0, 2)}, "not a list of actions", "return self.mask"),
        ({"observation_space": Dict()}, "with some values", "self.observation_space"),
        ({"observation_space": Box(0, 1, (600, 600))}, "262,144", "self.observation_space"),
        ({"action_space": Box(0, 1)}, "for a Discrete `action_space` alone", "def legal"),
        ({"players": 2}, r"define `mover\(\)`", "def __init__"),
        ({"players": 65}, "`players` must be", "def __init__"),
        ({"parameters": "place"}, "with the comma", "def __init__"),
        ({"parameters": ("speed",)}, "`__init__` does not set it", "def __init__"),
        ({"observe": 3}, "must be a method", "def __init__"),
    ],
)
def test_a_wrong_interface_is_refused_at_its_line(changes, message, line):
    with pytest.raises(TranslationError, match=message) as raised:
        translate(Walk(**changes))
    where, quoted, caret = str(raised.value).splitlines()
    assert where.startswith(__file__)
    assert line in quoted
    assert "^" in caret


def test_a_docstring_stays_a_comment():
    kind = type("Odd", (Walk,), {"__doc__": "one \x0c two \\\nint x = 1;"})
    assert translate(kind()).text.splitlines()[:2] == ["// one  two", "//"]


class Life(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Box(0, 1, (32, 32), np.uint8), Discrete(2)
        self.cells = np.zeros((32, 32), np.uint8)

    def reset(self, random):
        self.cells[:] = random.random((32, 32)) < 0.3

    def step(self, action, random):
        around = sum(np.roll(self.cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))
        self.cells[:] = (around == 3) | ((around == 4) & (self.cells == 1))
        return int(self.cells.sum()), False

    def observe(self):
        return self.cells


def test_loops_over_large_arrays_stay_loops():
    """Written out, these take NVRTC minutes."""
    loops = [line.split()[0] for line in translate(Life()).text.splitlines() if " for (" in line]
    assert len(loops) > 20
    assert all(hint.startswith("ROLLED") for hint in loops)


def test_print_does_nothing_whoever_has_replaced_it(monkeypatch):
    class Chatty(Walk):
        def reset(self, random):
            print(f"at {random.integers(3)}")

    monkeypatch.setattr("builtins.print", lambda text: open(text))  # noqa: PTH123, SIM115
    assert "integer(random, 0, 3)" in translate(Chatty()).text
