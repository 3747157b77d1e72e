"""A fingerprint follows the Python that the rules reach, and nothing else."""

import pytest
from helpers import STORED

from vecsim.translator.interfaces import loading
from vecsim.translator.source import fingerprints

TEXT = '''"""A game."""
import dataclasses
import enum
import functools
import time
from collections import namedtuple
from math import floor

import numpy as np
from gymnasium.spaces import Discrete

import neighbour
import vecsim

FEE, UNUSED, TABLE, action = 3, 4, np.arange(5), time.time()
WORDS, NESTED = {"oak", "ash", "elm"}, {"a": [[1.5, 2.0], [3.0, 4.0]]}
Spot = namedtuple("Spot", "row column")


class Phase(enum.Enum):
    DAY, NIGHT = 1, 2


@dataclasses.dataclass(frozen=True)
class Card:
    rank: int = 7

    def __add__(self, other):
        return self.rank + other


class Purse:
    __slots__ = ("coins", "made")

    def __init__(self):
        self.coins, self.made = 11, time.time()


def times(factor):
    return lambda value: value * factor


@functools.cache
def bonus(value, extra=13, *, more=14):
    return value + extra + more


class Base(vecsim.Game):
    rate = 15

    def observe(self):
        return 0


class Shop(Base):
    parameters = ("gravity",)
    colour = "red"

    def __init__(self):
        self.observation_space, self.action_space = Discrete(1), Discrete(2)
        self.gravity, self.prize, self.level, self.__secret = 1.6, 16, 17, 18
        self.purse, self.scale, self.began, self.folder = Purse(), times(19), time.time(), __file__
        self.reset(np.random.default_rng())

    def reset(self, random):
        self.deal(random)

    def deal(self, random):
        self.luck = random.random()

    @property
    def worth(self):
        return self.purse.coins * 20

    def step(self, action, random):
        """Pays."""
        self.level += 1  # a comment
        assert self.level < 99, f"{self.level:>{FEE}} is too high"
        total = FEE + TABLE[action] + len(WORDS) + NESTED["a"][0][1] + Spot(1, 2).row + Phase.DAY.value
        total += (Card() + 1) + bonus(self.rate) + self.scale(self.prize) + self.worth + self.__secret
        return floor(total * self.gravity * self.luck) + neighbour.tip() + getattr(self, "tax", 0), False

    def render(self):
        return self.colour + str(self.began)
'''
NEIGHBOUR = "TIP, OTHER = 21, 22\n\n\ndef tip():\n    return TIP\n"


def fingerprint(folder, old="", new="", name="shop.py"):
    folder.mkdir()
    assert old in TEXT + NEIGHBOUR
    for file, text in {name: TEXT, "neighbour.py": NEIGHBOUR}.items():
        (folder / file).write_text(text.replace(old, new))
    return fingerprints.of_game(loading.class_in(folder / name)())


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return fingerprint(tmp_path_factory.mktemp("usual") / "a")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# a comment", "\n\n        # another"),
        ('"""Pays."""', '"""Pays more."""'),
        ("FEE + TABLE[action]", "(FEE\n+TABLE[ action ])"),
        ("def step(self, action, random):", "def step(self, action: int, random) -> tuple:"),
        ("Base", "Root"),
        ("3, 4, np", "3, 5, np"),
        ('"red"', '"blue"'),
        ("+ str(self.began)", ""),
        ("1.6", "9.8"),
        ("21, 22", "21, 23"),
        ('"oak", "ash"', '"ash", "oak"'),
        ("    colour =", "    hidden = False\n    colour ="),
    ],
)
def test_these_do_not_count(old, new, usual, tmp_path):
    assert fingerprint(tmp_path / "b", old, new, "other.py") == usual


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), f"{number}0") for number in (3, 7, 11, 13, 14, 15, 16, 17, 18, 19, 20, 21)),
        ("self.level += 1", "self.level -= 1"),
        ("self.level += 1", "self.level += 1.0"),
        ("arange(5)", "arange(1, 6)"),
        ("arange(5)", "arange(5, dtype=np.uint64)"),
        ('"elm"', '"yew"'),
        ("2.0]", "2.5]"),
        ("row column", "column row"),
        ("= 1, 2", "= 2, 1"),
        ("rank + other", "rank - other"),
        ("import floor", "import ceil as floor"),
        ("random.random()", "random.normal()"),
        ("return 0", "return 1"),
        ("return TIP", "return -TIP"),
        ("Discrete(2)", "Discrete(3)"),
        *(("    colour =", f"    {line}\n    colour =") for line in ("tax = 1", "max_turns = 9")),
        *(
            ("    colour =", f"    {line}\n    colour =")
            for line in ("persistent = ()", "float_type = np.float32")
        ),
    ],
)
def test_these_count(old, new, usual, tmp_path):
    assert fingerprint(tmp_path / "b", old, new) != usual


def test_a_name_that_is_worked_out_may_be_any(tmp_path):
    def of(tax):
        class Taxed(loading.class_in(STORED / "lander.py")):
            def observe(self):
                return getattr(self, "t" + "ax"), 0

        (game := Taxed()).tax = tax
        return fingerprints.of_game(game)

    assert of(1) == of(1) != of(2)


def test_they_are_those_that_files_hold(usual):
    """Neither a release nor another Python may change them."""
    policy = fingerprints.of_policy(loading.policy_in(STORED / "eager.py"))
    assert (usual, policy) == ("03f113d5abcd0c0caabbcdba541dcfda", "df0f2727b449120d73f880defeaeb352")
