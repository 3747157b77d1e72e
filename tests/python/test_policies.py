"""Policies in Python."""

import copy
import importlib
import pickle

import numpy as np
import pytest
from helpers import ROOT, assert_go_on_alike, assert_same, everything, host
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator, stats

pytestmark = pytest.mark.unoptimised

WEIGHTS = np.random.default_rng(0).integers(-9, 10, (70, 18)).astype(np.float32)


def favourite(board, legal, weights, random):
    """For tic-tac-toe. Whole weights make its floats exact."""
    values = weights[:9] + weights[9:] * board.ravel()[::-1]
    return np.argmax(np.where(legal, values, -np.inf))


def by_hand(sim, weights):
    rows = zip(host(sim.boards), host(sim.legal), np.broadcast_to(weights, (sim.num_games, 18)), strict=True)
    return [favourite(*row, None) for row in rows]


def pushing(board, legal, weights, random):
    return int(board[2] + board[3] > 0) + int(weights[0])


@pytest.mark.parametrize("weights", [WEIGHTS, WEIGHTS[0]], ids=["a row each", "shared"])
def test_it_plays_a_header_as_plain_python_does(device, weights):
    ran, stepped = (Simulator("tic_tac_toe", 70, device=device) for _ in range(2))
    ran.run(20, Policy(favourite, parameters=weights))
    for _ in range(20):
        stepped.step(by_hand(stepped, weights))
    assert_same(everything(ran), everything(stepped))


def test_it_is_an_opponent_that_is_saved_and_pickled(device, tmp_path):
    sim = Simulator("tic_tac_toe", 70, device=device, opponent=Policy(favourite, parameters=WEIGHTS), seat=1)
    assert_array_equal(host(sim.boards).reshape(70, 9).argmin(axis=1), WEIGHTS[:, :9].argmax(axis=1))
    sim.save(path := tmp_path / "a.npz")
    with pytest.raises(ValueError, match="'favourite in Python', which is not built in; give that code"):
        vecsim.load(path)
    unpickled = pickle.loads(pickle.dumps(sim))
    assert_go_on_alike(sim, vecsim.load(path, device=device, opponent=favourite))
    assert_go_on_alike(unpickled, vecsim.load(path, device=device, opponent=Policy(favourite)))


def test_it_is_evaluated_saved_and_loaded(device, tmp_path):
    def scores(policy):
        return stats.evaluate("cartpole", policy, 40, device=device, array="numpy", quiet=True).scores

    Policy(pushing, parameters=[0]).save(path := tmp_path / "w.npz")
    with pytest.raises(ValueError, match="give that code as the source"):
        Policy.load(path)
    found = scores(copy.deepcopy(Policy.load(path, source=pushing)))
    assert_array_equal(found, scores(lambda boards, _: np.int32(boards[:, 2] + boards[:, 3] > 0)))
    assert found.mean() > 400


def test_its_errors_name_the_line_and_the_game(device):
    sim = Simulator("cartpole", 9, device=device, array="numpy")
    with pytest.raises(ValueError, match=r"is not in Discrete\(2\), in game 7, at .*test_policies"):
        sim.run(1, Policy(pushing, parameters=5 * (np.arange(9) == 7)[:, None]))


def test_a_file_is_read_when_the_policy_is_made(tmp_path):
    sim, path = Simulator("cartpole", 1, device="cpu", keep_actions=4), tmp_path / "mine.py"
    path.write_text("def choose(board, legal, weights, random):\n    return 1\n")
    sim.run(1, first := Policy(path))
    path.write_text("def choose(board, legal, weights, random):\n    return  0\n")
    sim.run(1, path)
    sim.run(1, first)
    path.unlink()
    sim.run(1, path)
    assert sim.recent_actions().tolist() == [[1, 0, 1, 0]]


def test_mistakes_are_named(tmp_path):
    sim = Simulator("cartpole", 3, device="cpu")
    (tmp_path / "empty.py").write_text("")
    for attempt, error, message in [
        (lambda: sim.run(1, pushing), TypeError, r"give `vecsim.Policy\(choose\)`"),
        (lambda: Simulator("tic_tac_toe", 1, opponent=favourite), TypeError, r"vecsim.Policy\(choose\)"),
        (lambda: Policy(lambda boards, legal: 0), TypeError, r"takes `\(boards, legal\)`"),
        (lambda: Policy(np.argmax), TypeError, "is a function"),
        (lambda: Policy(tmp_path / "empty.py"), ValueError, "must define a function `choose"),
        (lambda: Policy(tmp_path / "gone.py"), FileNotFoundError, "no policy at"),
        (lambda: sim.run(1, Policy(pushing, options={"depth": 2})), ValueError, "has no options"),
        (lambda: sim.run(1, Policy(pushing, parameters=0.0)), ValueError, r"shape \(count,\)"),
        (lambda: sim.run(1, Policy(pushing, parameters=[[0], [0]])), ValueError, r"\(3, 1\), not \(2, 1\)"),
    ]:
        with pytest.raises(error, match=message):
            attempt()


@pytest.mark.slow
def test_the_example_evolves_a_swing_up(monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.syspath_prepend(ROOT / "examples")
    best = importlib.import_module("evolve").evolve(40)
    assert stats.evaluate("pendulum", best, 1000, seed=1, quiet=True).mean > -200
