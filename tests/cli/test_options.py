"""An option's text becomes a value of the type that the game declares."""

import enum
import json
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from helpers import MARKET

from vecsim.cli import options
from vecsim.games.sokoban import Sokoban

pytestmark = pytest.mark.unoptimised


class Mode(enum.Enum):
    EASY, HARD = "gentle", "harsh"


class Defaults:
    def __init__(self, walls=True, top=10.0, count=3, name="maze", size=(3, 4), mode=Mode.EASY, free=None):
        pass


class Annotated(Defaults):
    def __init__(
        self,
        lit: "bool | None" = None,
        rooms: int = 3,
        label: str | None = None,
        limit: str | bool | int = 1,
        side: Literal["left", 2] = 2,
        plan: Path | None = None,
        **others,
    ):
        pass


class Unresolved:
    def __init__(self, walls: "OnlyForTypeCheckers" = True):  # noqa: F821
        pass


@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("walls", ["no", "off", "false", "FALSE", "False", "No", "0"], False),
        ("walls", ["yes", "ON", "true", "True", "1"], True),
        ("lit", ["no"], False),
        ("top", ["20"], 20),
        ("top", ["2.5", "25e-1"], 2.5),
        ("top", ["None"], None),
        ("count", ["2.5"], 2.5),
        ("count", ["true"], True),
        ("count", ["(3,4)"], (3, 4)),
        ("count", ["'auto'", '"auto"'], "auto"),
        ("rooms", ["1000", "1e3", "1_000"], 1000),
        ("name", ["007", "'007'"], "007"),
        ("name", ["true"], "true"),
        ("name", ["1,2"], "1,2"),
        ("label", ["1e3"], "1e3"),
        ("label", ["None"], None),
        ("size", ["(5,6)", "5,6"], (5, 6)),
        ("size", ["5"], 5),
        ("mode", ["HARD", "hard", "harsh"], Mode.HARD),
        ("limit", ["1"], 1),
        ("limit", ["off"], False),
        ("limit", ["auto"], "auto"),
        ("side", ["2"], 2),
        ("side", ["left"], "left"),
        ("plan", ["12"], Path("12")),
        ("free", ["12"], 12),
        ("free", ["false", "FALSE"], False),
        ("free", ["[1, 2]"], [1, 2]),
        ("free", ["boxoban/"], "boxoban/"),
    ],
)
def test_a_value_follows_the_annotation_or_the_default(name, texts, value):
    for text in texts:
        found = options.value_of(Annotated, name, text)
        assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("name", "texts", "wanted"),
    [
        ("walls", ["nope", "2", "", "0.5"], "one of true, yes, on, false, no, off, 1, 0"),
        ("top", ["1O", "1,5", "ten", "no", ""], "a number"),
        ("rooms", ["2.5", "inf", "nan"], "a whole number"),
        ("rooms", ["(3,4)", "true"], "a number"),
        ("size", ["3x4", "(3,4"], "a list in brackets, such as (3,4)"),
        ("mode", ["medium", "1"], "one of gentle, harsh, EASY, HARD"),
        ("side", ["right"], "one of left, 2"),
    ],
)
def test_a_value_of_another_type_is_refused(name, texts, wanted):
    for text in texts:
        with pytest.raises(ValueError, match="the option") as refusal:
            options.value_of(Annotated, name, text)
        assert str(refusal.value) == f"the option {name} must be {wanted}, not {text!r}"


def test_the_default_serves_if_an_annotation_cannot_be_read():
    assert options.value_of(Unresolved, "walls", "no") is False


def test_sokobans_levels_are_a_path_or_an_array():
    assert options.value_of(Sokoban, "levels", "2024") == "2024"
    assert options.value_of(Sokoban, "levels", "[[[8]]]") == [[[8]]]


def test_the_commands_use_it(printed, refusal):
    described = json.loads(printed("games spread -o continuous=no -o agents=2 --json"))
    assert described["options"] == {"agents": 2, "continuous": False}
    assert "the option agents must be a number, not '2x'" in refusal("run spread -o agents=2x")
    assert "no option 'agent'" in refusal("run spread -o agent=2")
    assert "a number, as in width=10, not 'size=no'" in refusal("run go -o size=no")
    assert "a number, as in width=10, not 'coherence=no'" in refusal("run 2048 --policy ntuple:coherence=no")


def test_a_parameter_takes_the_same_words(command):
    np.save("gains.npy", np.float32([[1] * 4] + [[0] * 4] * 3))
    means = {
        word: command(f"eval {MARKET} --episodes 4 -p gains=gains.npy -p doubled={word}")["mean"]
        for word in ("1", "True", "yes", "0", "FALSE", "off")
    }
    assert means["1"] == means["True"] == means["yes"] != means["0"] == means["FALSE"] == means["off"]
