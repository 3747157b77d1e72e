"""A simulator or a policy keeps the text that it was made from."""

import copy

import pytest
from editing import edited
from helpers import CATCH, HEADERS, assert_same, everything, host

import vecsim
from vecsim import Policy, Simulator, stats
from vecsim.compiler import base

pytestmark = pytest.mark.unoptimised


def test_a_simulator_keeps_its_rules_when_the_file_changes_or_goes(device, tmp_path):
    sim, expected = Simulator(edited(tmp_path), 70, device=device), Simulator(CATCH, 70, device=device)
    edited(tmp_path, "paddle;\n  };", "paddle, trail[40];\n  };", "? 1 : -1", "? 5 : -5")
    for each in (sim, expected):
        each.run(20)
    (tmp_path / "mine.h").unlink()
    sim = copy.deepcopy(sim)
    for each in (sim, expected):
        each.step(each.random_actions())
        each.run(20)
    assert_same(everything(sim), everything(expected))


def test_games_of_an_edited_header_are_not_mixed_up_with_the_old(tmp_path):
    old = Simulator(edited(tmp_path), 3, device="cpu")
    old.save(tmp_path / "a.npz")
    header = edited(tmp_path, "? 1 : -1", "? 5 : -5")
    with pytest.warns(UserWarning, match="the game's header is not the text that saved"):
        new = vecsim.load(tmp_path / "a.npz", game=header, device="cpu")
    with pytest.raises(ValueError, match=r"cannot copy games of mine\.h \(text"):
        new.copy_games(0, source=old)


def test_a_new_policy_plays_the_new_text_and_an_old_one_the_old(device, tmp_path):
    def paddle_after(policy):
        sim.reset()
        sim.run(1, policy)
        return host(sim.boards)[0, -1].argmax()

    sim, path = Simulator(CATCH, 1, device=device), edited(tmp_path, original=HEADERS / "favourite.h")
    old = Policy(path)
    assert paddle_after(path) == 1
    edited(tmp_path, "u32(parameters[0])", "2", original=HEADERS / "favourite.h")
    assert [paddle_after(policy) for policy in (Policy(path), path, old)] == [3, 3, 1]
    path.unlink()
    assert paddle_after(path) == 3


def test_a_mistyped_option_is_reported_before_anything_is_compiled(monkeypatch):
    monkeypatch.setattr(base.Compiler, "build", lambda *_: pytest.fail("compiled"))
    wrong = Policy("mcts", options={"simulation": 5})
    for call in (
        lambda: stats.evaluate("go", wrong),
        lambda: stats.evaluate("go", opponent=wrong),
        lambda: stats.replay("go", (1, 0, 9), policy=wrong),
    ):
        with pytest.raises(ValueError, match="mcts has no option 'simulation'"):
            call()
