"""Scores, measures, parameters and states of 64 bits, against Python's own arithmetic."""

import functools
import operator

import numpy as np
import pytest
from editing import edited
from helpers import LEDGER, assert_go_on_alike, host
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator, stats
from vecsim.cli import parameters

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("doubles")]

FLAT_FEE = {"fees": [0.01], "term": 1000}
GAINS = [1e6, *[-0.01] * 999]


def added(rewards):
    """In order, as `+=` does. From Python 3.12 on, `sum` would carry the rounding errors along."""
    return functools.reduce(operator.add, rewards)


def near(total, terms):
    return pytest.approx(total, rel=0, abs=terms * 2**-32)


def serials(sim):
    return host(sim.boards)[:, ::-1].copy().view(np.int64)[:, 0]


def test_a_score_adds_up_in_a_double_and_is_shown_as_a_float(device):
    sim = Simulator(LEDGER, 70, device=device, parameters=FLAT_FEE)
    sim.run(600)
    for _ in range(399):
        sim.step(sim.random_actions())
    assert {host(array).dtype.name for array in (sim.rewards, sim.scores, sim.final_scores)} == {"float32"}
    assert_array_equal(host(sim.scores), np.float32(added(GAINS[:-1])))
    sim.run(1)
    assert_array_equal(host(sim.final_scores), np.float32(score := added(GAINS)))
    totals = sim.history.totals
    assert (totals.mean, totals.measures["balance"] / 70) == near((score, score), 2)
    assert totals.max == np.float32(score) != np.float64(score)


def test_each_players_score_is_a_double(device):
    result = stats.evaluate(LEDGER, episodes=3, options={"seats": 2}, parameters=FLAT_FEE, device=device)
    scores = [added(GAINS), added(gain / 3 for gain in GAINS)]
    assert [result.mean, result.measures["score_1"]] == near(scores, 2)
    assert_array_equal(result.scores, np.float32([scores] * 3), strict=True)
    assert [result.quantiles[0.5], result.to_dict()["score_1"][0]] == scores


def test_a_learners_score_against_an_opponent_is_a_double(device):
    keywords = {"options": {"seats": 2}, "opponent": "random", "seat": 1, "parameters": FLAT_FEE}
    sim = Simulator(LEDGER, 3, device=device, **keywords)
    for _ in range(500):
        sim.step(sim.random_actions())
    assert sim.history.totals.mean == near(added(gain / 3 for gain in GAINS), 2)


def test_parameters_and_states_keep_64_bits(device):
    sim = Simulator(LEDGER, 3, device=device, max_turns=2)
    assert [each.dtype for each in sim.spec.parameters[:4]] == [np.float64, np.int64] * 2
    assert (host(sim.parameters["fees"]).tolist(), serials(sim)[0]) == ([0.01, 0.07], 2**53 + 1)
    starts = [2**62 + 1, -(2**63), 5]
    sim.parameters.update({"serial": starts, "deposit": 1e9 + 0.125, "steps": [0, 2**60 + 3]})
    sim.reset()
    sim.step([1, 1, 1])
    assert serials(sim).tolist() == [start + 2**60 + 3 for start in starts]
    sim.step([0, 0, 0])
    assert sim.history.totals.sum == 3 * (1e9 + 0.125 - 0.01)
    with pytest.raises(ValueError, match="'serial' is int64"):
        sim.parameters["serial"] = 2**63


def test_the_command_line_rounds_no_integer():
    for text in (f"{2**62 + 1},2", f"[{2**62 + 1}, 2]"):
        assert (typed := parameters._parsed("steps", text)).tolist() == [2**62 + 1, 2]
        assert parameters.describe(typed) != parameters.describe(typed - [1, 0])


def test_snapshots_and_copies_keep_the_doubles(device, tmp_path):
    sim = Simulator(LEDGER, 70, device=device, parameters=FLAT_FEE)
    sim.run(900)
    sim.copy_games(3)
    sim.save(tmp_path / "saved.npz")
    loaded = vecsim.load(tmp_path / "saved.npz", game=LEDGER, device="cpu")
    assert_go_on_alike(sim, loaded)
    assert loaded.history.totals.mean == near(added(GAINS), 2)


def test_a_snapshots_scores_are_converted_by_value(device, tmp_path):
    single = edited(tmp_path, "using Type = double;", "using Type = float;", original=LEDGER)
    for saver, loader in ((single, LEDGER), (LEDGER, single)):
        sim = Simulator(saver, 3, device=device, parameters={"deposit": [1.5, -3e8, 7], "fees": [0.25]})
        sim.step([0, 0, 0])
        other = Simulator(loader, 3, device=device)
        with pytest.warns(UserWarning, match="not the text"):
            other.restore(sim.snapshot())
        other.step([0, 0, 0])
        assert_array_equal(host(other.scores), np.float32([1.25, -3e8 - 0.25, 6.75]))
