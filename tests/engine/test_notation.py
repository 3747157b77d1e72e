"""Actions as text. The games' own tests compare their notations with oracles."""

import numpy as np
import pytest
from helpers import DUEL

from vecsim import Simulator

chess = pytest.mark.xdist_group("chess")


def test_a_game_with_no_notation_has_names_or_numbers(device):
    named, numbered = (Simulator(game, 2, device=device) for game in ("snake", DUEL))
    for sim, names in ((named, ["up", "right", "down", "left"]), (numbered, ["0", "1", "2"])):
        actions = sim.random_actions().tolist()
        assert sim.to_text(actions) == [names[action] for action in actions]
        assert sim.from_text([f" {names[action].upper()}\n" for action in actions]).tolist() == actions


def test_a_header_is_scanned_once_and_not_for_each_text(monkeypatch):
    sim = Simulator("snake", 1, device="cpu")
    assert sim.to_text([1]) == ["right"]
    monkeypatch.setitem(vars(sim.header), "code", None)
    assert sim.to_text([2]) == ["down"]


@chess
@pytest.mark.unoptimised
def test_a_finished_game_has_no_text(device):
    sim = Simulator("chess", 2, device=device, autoreset="disabled")
    sim.step([0, 2426])  # the first is illegal, and loses
    assert sim.from_text(["anything", "e7e5"]).tolist() == [0, 2426]
    assert sim.to_text([9999, 2426]) == ["", "e7e5"]


@chess
@pytest.mark.parametrize(
    ("call", "given", "kind", "message"),
    [
        ("to_text", [2426, 0], ValueError, "action 0 is not legal in game 1"),
        ("to_text", [2426 + 4672, 2426], ValueError, "not legal in game 0"),
        ("to_text", [2426 - 4672, 2426], ValueError, "not legal in game 0"),
        ("to_text", [2426], ValueError, "actions must have shape"),
        ("to_text", np.ones(2), TypeError, "must be integers"),
        (
            "from_text",
            ["e2e4", "e2e5"],
            ValueError,
            "'e2e5' is not a legal move in game 1; choose from a2a3 ",
        ),
        ("from_text", "e4", TypeError, "a str for each of the 2 games"),
        ("from_text", ["e2e4", 5], TypeError, "a str for each of the 2 games"),
    ],
)
def test_a_mistake_is_named(call, given, kind, message):
    with pytest.raises(kind, match=message):
        getattr(Simulator("chess", 2, device="cpu"), call)(given)


def test_only_a_discrete_action_has_a_text():
    with pytest.raises(ValueError, match="only a Discrete action"):
        Simulator("pendulum", 1, device="cpu").to_text([0])
