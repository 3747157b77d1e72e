"""`check_game` and `vecsim check`, on games in Python."""

import inspect
import math
import re

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import ROOT

import vecsim
from vecsim import checker
from vecsim.cli import main
from vecsim.compiler import headers

pytestmark = pytest.mark.unoptimised

BUILT_IN = sorted(headers.python_games())
COUNT, BIT, ARRAY, REWARD, ENDING, MASK, MOVER, MEASURE, VIEW, SPACE, PYTHON, COMPILED, BOTH = range(1, 14)
IS_PLAIN = False  # The tests set it once a game is translated, so that the two sides have other rules.


class Flawed(vecsim.Game):
    parameters = ("flaw",)

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,), np.int32), Discrete(2)
        self.players, self.max_turns, self.flaw = 2, 5, 0
        self.count, self.total, self.share, self.cells = 0, 0, 0.0, [0, 0, 0]

    def slip(self, flaw):
        return self.flaw == flaw and self.count == 3 and IS_PLAIN

    def reset(self, random):
        self.count, self.total, self.share, self.cells = 0, 0, 0.0, [0, 0, 0]

    def step(self, action, random):
        self.count += 1
        self.total = self.count * 1_000_000_000_000_000_000 + self.slip(COUNT)
        self.share = 0.1 * self.count + self.slip(BIT) * 5e-17
        self.cells[2] = int(self.slip(ARRAY))
        assert not self.slip(PYTHON), "too large"
        if self.count == 3 and self.flaw >= COMPILED:
            self.cells[0 if self.slip(COMPILED) else self.count] = 1
        return int(self.slip(REWARD)), self.slip(ENDING) or (self.flaw == MEASURE and self.count == 3)

    def legal(self):
        return True, not self.slip(MASK)

    def mover(self):
        return int(self.slip(MOVER))

    def measures(self):
        return {"slips": self.slip(MEASURE), "share": self.share}

    def observe(self, player):
        return (10 if self.flaw == SPACE else int(player == 1 and self.slip(VIEW)),)


class Plain(vecsim.Game):
    observation_space, action_space = Box(-np.inf, np.inf, (1,)), Discrete(2)
    x = 0.0

    def observe(self):
        return (self.x,)


class Fall(Plain):
    """With doubles it lands after 50 steps, and with float32 after 51."""

    parameters = ("flawed_turn", "pace")

    def __init__(self, float_type=None):
        self.float_type, self.flawed_turn, self.pace, self.x, self.turn = float_type, 0, 0.02, 1.0, 0

    def reset(self, random):
        self.x, self.turn = 1.0, 0

    def step(self, action, random):
        self.turn += 1
        self.x -= self.pace + 0.001 * (IS_PLAIN and self.turn == self.flawed_turn)
        return 1, self.x <= 0


class Fees(Plain):
    float_type, max_turns = np.float32, 200

    def reset(self, random):
        self.x = 1e6

    def step(self, action, random):
        self.x -= 0.01
        return 0.1, False


class Career(Plain):
    """Plain Python goes wrong only in its third episode."""

    persistent, max_turns = ("level",), 2

    def __init__(self):
        self.level, self.moves, self.trail, self.x = 0, 0, np.zeros(2, int), 0.0

    def reset(self, random):
        self.np_random = random
        self.level += 1 + (IS_PLAIN and self.level == 2)
        self.x = self.np_random.random()

    def step(self, action, random):
        self.moves += self.level == 15  # long after the first episodes
        self.trail[action] += self.np_random.integers(1, 9)
        return self.level, False


class Chaos(Plain):
    """A difference in the last bit soon grows to the size of the state."""

    max_turns = 100

    def __init__(self):
        self.x, self.vector, self.narrow = 0.0, np.zeros(3), np.zeros(2, np.float32)
        self.matrix, self.__angles = np.random.default_rng(0).normal(size=(3, 3)), np.arange(1.0, 400)

    def reset(self, random):
        self.x, self.vector = random.gumbel(), random.normal(size=3)
        self.narrow = np.zeros(2, np.float32)

    def step(self, action, random):
        self.x = (
            9 * math.sin(self.x) + abs(self.x) ** 0.3 + math.log(2 + self.x**2, 3) + math.atan2(self.x, 2)
        )
        self.vector = np.tanh(3 * self.matrix @ self.vector) + np.exp(-self.vector.dot(self.vector))
        self.narrow = 5 * np.cos(self.narrow + np.float32(self.x))
        self.x += (
            np.sum(np.exp(self.__angles / 400)) % 1e-9 * 1e9
        )  # Python works this out for the translator.
        return self.x, False


class Veiled(Plain):
    """The twin does not follow a property into its code."""

    max_turns = 300

    @property
    def ahead(self):
        return 9 * math.tan(self.x / 9) % 7 + math.sinh(self.x / 5) + IS_PLAIN * (self.x > 7) * 1e-7

    def reset(self, random):
        self.x = random.random()

    def step(self, action, random):
        self.x = self.ahead
        return 0, False


class Doubler:
    __slots__ = ("value",)

    def __setattr__(self, name, value):
        object.__setattr__(self, name, 2 * value)


class Hooked(Plain):
    max_turns = 3

    def __init__(self):
        self.box = Doubler()
        self.box.value = 1

    def reset(self, random):
        pass

    def step(self, action, random):
        self.box.value += action
        return self.box.value, False


class Crowded(Plain):
    """Without being restored, its `reset` would never find a free cell."""

    def __init__(self):
        self.is_taken = np.zeros(3, bool)

    def reset(self, random):
        while self.is_taken[cell := random.integers(3)]:
            pass
        self.is_taken[cell] = True

    def step(self, action, random):
        self.is_taken[:] = True
        return 0, True


class Rounded(vecsim.Game):
    """Its comparisons go the other way in float32, and it makes every kind of draw."""

    parameters = ("pace",)

    def __init__(self, float_type):
        self.float_type, self.persistent = float_type, ()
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
        self.hits += random.binomial(20, 0.3) + int(random.integers(2**40)) % 7
        self.noise = (random.normal() + random.exponential() + random.random() + 4096) - 4096 + action[0]
        return self.noise, self.time >= 0.7

    def observe(self):
        return self.time, self.time > 0.3, self.noise


class Slow(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Discrete(100), Discrete(100)
        self.board = np.zeros(100, int)
        self.product = 1
        self.total = 0
        self.share = 0.0

    def reset(self, random):
        self.board[:50] = random.integers(2**40)

    def step(self, action, random):
        while self.board[action]:
            action = (action + 1) % 100
        self.board[:] = self.board[::-1]
        self.product *= action
        self.total += action * 1000
        self.share += action / 3
        return 0, False

    def observe(self):
        return 0


def check(game, **keywords):
    return vecsim.check_game(game, **{"num_games": 4, "steps": 40, "device": "cpu"} | keywords)


@pytest.fixture
def flawed(monkeypatch):
    """Gives a game whose plain Python goes astray."""

    def translated(game):
        header = headers.find_game(game)
        monkeypatch.setitem(globals(), "IS_PLAIN", True)
        return header

    return translated


@pytest.mark.parametrize(
    "game",
    [pytest.param(name, marks=[pytest.mark.slow] * (name != "kuhn_poker")) for name in BUILT_IN],
)
def test_built_in_games_differ_at_most_by_rounding(game, device):
    report = check(game, steps=100, device=device)
    is_whole = game in ("backgammon", "kuhn_poker", "leduc_poker")
    assert "Plain Python agreed in 4 of the games." in report if is_whole else "kept its promises" in report
    assert "restores" not in report


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        (COUNT, r"self.total is 3000000000000000001 in Python, and 3000000000000000000 compiled"),
        (BIT, r"self.share is 0.3000000000000001 in Python, and 0.30000000000000004 compiled"),
        (ARRAY, r"self.cells\[2\] is 1 in Python, and 0 compiled"),
        (REWARD, "the reward is 1.0 in Python, and 0.0 compiled"),
        (ENDING, "whether the episode is over is True in Python"),
        (MASK, r"legal\(\)\[1\] is False in Python"),
        (MOVER, r"mover\(\) is 1 in Python"),
        (MEASURE, r"measures\(\)\['slips'\] is 1.0 in Python"),
        (VIEW, r"observe\(1\)\[0\] is 1 in Python"),
        (PYTHON, r"only plain Python raises AssertionError: too large.*test_twin.py:\d+\n +assert not self"),
        (COMPILED, "compiled rules raise IndexError.*Plain Python raises nothing"),
        (BOTH, "compiled rules raise IndexError.*Plain Python raises IndexError"),
    ],
)
def test_the_first_difference_is_reported(flawed, flaw, message):
    with pytest.raises(ValueError, match=f"(?s){message}.*in game 2 after 3 steps, on turn 3"):
        check(flawed(Flawed), parameters={"flaw": [0, 0, flaw, 0]})


def test_an_observation_outside_its_space_is_reported():
    assert check(Flawed).splitlines()[2:-1] == ["Plain Python agreed in 4 of the games."]
    with pytest.raises(ValueError, match="outside its bounds: value 0 is 10, not from 0 to 9"):
        check(Flawed, parameters={"flaw": SPACE})


def test_one_instance_plays_every_episode(flawed):
    report = check(Career)
    assert "Plain Python agreed" in report
    assert re.search("restores them before `reset`.*: self.trail, self.moves.$", report, re.MULTILINE)
    with pytest.raises(ValueError, match=r"(?s)self.level is 4 in Python, and 3 compiled.*after 4 steps"):
        check(flawed(Career))


@pytest.mark.slow
def test_what_is_restored_is_named_even_if_no_episode_ends_or_reset_needs_it():
    assert "self.trail" in check(Career, max_turns=99, steps=5)
    assert "self.is_taken" in check(Crowded, num_games=1)


def test_restoring_runs_no_hook():
    assert "Plain Python agreed" in check(Hooked)
    assert vecsim.Simulator(Hooked, 1, device="cpu").instances([0])[0].box.value == 2


def test_doubles_need_no_forgiving(capsys):
    assert "Plain Python agreed" in check(Rounded(None), parameters={"pace": [0.1, 0.05, 0.7, 0.01]})
    assert not capsys.readouterr().out


def test_an_attribute_may_be_a_double_in_reset_and_a_float32_later():
    assert "Plain Python agreed" in check(ROOT / "examples" / "lander.py")


def test_float32_is_forgiven_and_not_called_agreement(device):
    report = check(Rounded(np.float32), parameters={"pace": [0.1, 0.05, 0.7, 0.01]}, device=device)
    assert "rounding was forgiven" in report
    assert "agreed" not in report


@pytest.mark.parametrize("parameters", [{}, {"pace": 0.02}])
def test_a_float32_game_is_told_where_its_episodes_part(parameters):
    report = check(Fall(np.float32), steps=110, parameters=parameters)
    assert "8 of 12 episodes parted from Python's, first in game 0 after 50 steps, on turn 50" in report
    assert re.search(r"over is True in Python, and False compiled\n  self.x is -\d", report)
    assert "has 51 steps compiled, against 50 in Python" in report


def test_a_float32_game_is_told_what_adds_up():
    report = check(Fees, steps=200, num_games=1)
    assert re.search(r"self.x is 999997.99\d+ in Python, and 1000000.0 compiled, .* on turn 200", report)
    assert "the score is 20.0 in Python, and 20.00004" in report
    assert "No episode parted" in report


@pytest.mark.parametrize("turn", [1, 30, 51])
def test_a_fault_shows_through_float32_even_after_a_parting(flawed, turn):
    with pytest.raises(ValueError, match=rf"(?s)self.x is .* compiled.*on turn {turn} "):
        check(flawed(Fall(np.float32)), steps=60, parameters={"flawed_turn": turn})


def test_the_twin_has_our_mathematics_and_the_process_keeps_its_own():
    before = math.sin, np.tanh, Chaos.step.__code__, dict(globals())
    report = check(Chaos, steps=60)
    assert "Plain Python agreed" in report
    assert re.search("given vecsim's .*`cos`.*last bit", report)
    assert before == (math.sin, np.tanh, Chaos.step.__code__, globals())


def test_a_last_bit_that_the_twin_cannot_copy_is_forgiven_aloud(flawed):
    report = check(Veiled, steps=80)
    assert "The last bit of `sinh` and `tan` was forgiven" in report
    assert "agreed" not in report
    with pytest.raises(ValueError, match=r"self\.x is"):
        check(flawed(Veiled), steps=80)


def test_what_is_slow_is_named_with_its_line():
    lines, start = inspect.getsourcelines(Slow)
    paragraphs = checker.advice(headers.find_game(Slow))
    for cause, code in (
        ("and `board` has 800", "np.zeros"),
        ("int64", "np.zeros"),
        ("loop's length", "while"),
        ("indexed at a place", "while"),
        ("temporary", "[::-1]"),
        ("more than 64 bits", "*= action"),
        ("more than 32 bits", "total = 0"),
        ("float_type", "action / 3"),
    ):
        number = next(number for number, text in enumerate(lines, start) if code in text)
        assert any(cause in each and f"test_twin.py:{number}:" in each for each in paragraphs), cause
    assert checker.advice(headers.find_game("cartpole")) == []


def test_the_command_gives_advice_or_the_header(capsys):
    main(["check", str(headers.GAMES / "sokoban.py"), "--steps", "5", "--device", "cpu"])
    assert "What may make it slow" in capsys.readouterr().out
    main(["check", "cartpole", "--header"])
    assert capsys.readouterr().out == headers.find_game("cartpole").translation.text
