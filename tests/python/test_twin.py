"""`check_game` and `vecsim check`, on games in Python."""

import inspect
import math

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import vecsim
from vecsim import checker
from vecsim.cli import main
from vecsim.compiler import headers

pytestmark = pytest.mark.unoptimised

BUILT_IN = sorted(path.stem for path in headers.GAMES.glob("[a-z]*.py"))
OVERFLOW, ARRAY, REWARD, ENDING, MASK, MOVER, MEASURE, VIEW, SPACE, TYPE, IN_PYTHON, COMPILED, BOTH = range(
    1, 14
)


class Flawed(vecsim.Game):
    """Most flaws rest on a product that wraps to 0 when it is compiled."""

    parameters = ("flaw",)

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,), np.int32), Discrete(2)
        self.players, self.max_turns, self.flaw = 2, 5, 0
        self.count, self.total, self.narrow, self.cells = 0, 0, 0, [0, 0, 0]

    def slip(self, flaw):
        return self.flaw == flaw and self.count == 3 and (self.count - 2) * 65536 * 65536 > 0

    def reset(self, random):
        pass

    def step(self, action, random):
        self.count += 1
        self.narrow = 0 if self.count == 1 else self.narrow
        self.total = self.count * 1_000_000_000 if self.flaw == OVERFLOW else 0
        if self.flaw == TYPE:  # compiled, it is an int on every path
            self.narrow = np.int8(100) if self.count < 3 else self.narrow + self.narrow
        self.cells[2] = int(self.slip(ARRAY))
        assert not self.slip(IN_PYTHON), "too large"
        if self.count == 3 and self.flaw >= COMPILED:
            self.cells[0 if self.slip(COMPILED) else self.count] = 1
        return int(self.slip(REWARD)), self.slip(ENDING) or (self.flaw == MEASURE and self.count == 3)

    def legal(self):
        return True, not self.slip(MASK)

    def mover(self):
        return int(self.slip(MOVER))

    def measures(self):
        return {"slips": self.slip(MEASURE)}

    def observe(self, player):
        return (10 if self.flaw == SPACE else int(player == 1 and self.slip(VIEW)),)


class Rounded(vecsim.Game):
    """Its comparisons go the other way in float64, and it makes every kind of draw."""

    parameters = ("pace",)

    def __init__(self):
        self.observation_space, self.action_space = Box(-np.inf, np.inf, (3,)), Box(-1, 1, (1,))
        self.pace, self.time, self.mark, self.hits, self.noise, self.deck = (
            0.1,
            0.0,
            0.0,
            0,
            0.0,
            np.arange(4),
        )

    def reset(self, random):
        self.mark = 0.1
        random.shuffle(self.deck)
        for card in self.deck:  # nothing has assigned it before this loop
            self.hits += int(card)

    def step(self, action, random):
        print("this is not shown")
        self.time += self.pace
        self.hits += (self.mark == 0.1) + math.floor(self.time * 10)
        self.hits += (self.mark + 0.2 == 0.3) + random.poisson(30) + int(random.integers(5))
        self.noise = (random.normal() + random.exponential() + random.random() + 4096) - 4096 + action[0]
        return self.noise, self.time >= 0.7

    def observe(self):
        return self.time, self.time > 0.3, self.noise


class Slow(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Discrete(100), Discrete(100)
        self.board = np.zeros(100, int)

    def reset(self, random):
        pass

    def step(self, action, random):
        while self.board[action]:
            action = (action + 1) % 100
        self.board[:] = self.board[::-1]
        return 0, False

    def observe(self):
        return 0


def check(game, **keywords):
    return vecsim.check_game(game, **{"num_games": 4, "steps": 40, "device": "cpu"} | keywords)


@pytest.fixture(scope="module")
def flawed():
    return headers.find_game(Flawed)


@pytest.mark.parametrize(
    "game",
    [pytest.param(name, marks=[pytest.mark.slow] * (name != "sokoban")) for name in BUILT_IN],
)
def test_built_in_games_agree(game, device):
    assert "Plain Python agreed in 4 of the games" in check(game, steps=60, device=device)


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        (OVERFLOW, r"self.total is 3000000000 in Python, and -1294967296 compiled; .* 32 bits and wraps"),
        (ARRAY, r"self.cells\[2\] is 1 in Python, and 0 compiled"),
        (TYPE, "self.narrow is -56 in Python, and 200 compiled; it may have wrapped"),
        (REWARD, "the reward is 1.0 in Python, and 0.0 compiled"),
        (ENDING, "whether the episode is over is True in Python"),
        (MASK, r"legal\(\)\[1\] is False in Python"),
        (MOVER, r"mover\(\) is 1 in Python"),
        (MEASURE, r"measures\(\)\['slips'\] is 1.0 in Python"),
        (VIEW, r"observe\(1\)\[0\] is 1 in Python"),
        (IN_PYTHON, r"only plain Python raises AssertionError: too large.*test_twin.py:\d+"),
        (COMPILED, "compiled rules raise IndexError.*Plain Python raises nothing"),
        (BOTH, "compiled rules raise IndexError.*Plain Python raises IndexError"),
    ],
)
def test_the_first_difference_is_reported(flawed, flaw, message):
    with pytest.raises(ValueError, match=f"(?s){message}.*in game 2 after 3 steps, on turn 3"):
        check(flawed, parameters={"flaw": [0, 0, flaw, 0]})


def test_an_observation_outside_its_space_is_reported(flawed):
    assert "kept its promises" in check(flawed)
    with pytest.raises(ValueError, match="outside its bounds: value 0 is 10, not from 0 to 9"):
        check(flawed, parameters={"flaw": SPACE})


def test_rounding_is_no_difference(capsys):
    assert "kept its promises" in check(Rounded, parameters={"pace": [0.1, 0.05, 0.7, 0.01]})
    assert not capsys.readouterr().out


def test_what_is_slow_is_named_with_its_line():
    lines, start = inspect.getsourcelines(Slow)
    paragraphs = checker.advice(headers.find_game(Slow))
    for cause, code in (
        ("state of 800 bytes", "np.zeros"),
        ("int64", "np.zeros"),
        ("loop's length", "while"),
        ("indexed at a place", "while"),
        ("temporary", "[::-1]"),
    ):
        number = next(number for number, text in enumerate(lines, start) if code in text)
        assert any(cause in each and f"test_twin.py:{number}:" in each for each in paragraphs), cause
    assert checker.advice(headers.find_game("cartpole")) == []


def test_the_command_gives_advice_or_the_header(capsys):
    main(["check", str(headers.GAMES / "sokoban.py"), "--steps", "5", "--device", "cpu"])
    assert "What may make it slow" in capsys.readouterr().out
    main(["check", "cartpole", "--header"])
    assert capsys.readouterr().out == headers.find_game("cartpole").translation.text
