import platform

import numpy as np
import pytest
from helpers import HAS_GCC, assert_mean, assert_same, everything, host, slow, slow_if
from numpy.testing import assert_array_equal
from plain import tetris as plain

from vecsim import Policy, Simulator, stats, training

SMALL = {"height": 10}
# Weights, and the mean lines on 10x10 with its standard error, from an independent program.
NAMED = {
    "dellacherie": ([-1, 1, -1, -1, -4, -1, 0, 0, 0], 2541, 107),
    "bcts": ([-12.63, 6.60, -9.22, -19.77, -13.08, -10.49, -1.61, -24.04, 0], 4494, 179),
    "dt10": ([-2.18, 2.42, -2.17, -3.31, 0.95, -2.22, -0.81, -9.65, 1.27], 5314, 206),
    "dt20": ([-2.68, 1.38, -2.41, -6.32, 2.03, -2.71, -0.43, -9.48, 0.89], 4919, 187),
}


@pytest.mark.parametrize(("width", "height"), [slow(10, 10), (10, 20), slow(7, 8), (4, 12), slow(16, 4)])
@pytest.mark.unoptimised
def test_each_game_plays_the_best_placement_by_its_own_weights(device, width, height):
    """Whole weights, so that sums are exact. The first games follow one feature each, in either direction."""
    sensible = np.random.default_rng(0).integers(-2, 3, (4, 9)) + np.round(NAMED["dt10"][0]) * 2
    weights = np.concatenate([np.eye(9), -np.eye(9), sensible])
    options = {"width": width, "height": height}
    sim = Simulator("tetris", len(weights), device=device, options=options, keep_actions=1)
    policy = Policy("features", parameters=weights)
    for step in range(24):
        boards = host(sim.boards)
        sim.run(1, policy)
        games = list(zip(boards, weights, host(sim.recent_actions()), strict=True))
        for board, row_weights, (action,) in games[step % 3 :: 3]:  # in turn, as the plain features are slow
            rows, piece = [row for row in board[:1:-1].tolist() if any(row)], board[:2].max() - 2
            worths = {}
            for placement in np.flatnonzero(plain.legal(piece, width)).tolist():
                features = plain.features(rows, piece, placement, width, height)
                worths[placement] = -np.inf if features is None else row_weights @ features
            assert action == max(worths, key=worths.get)
    assert sim.history.totals.count > 0


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.unoptimised
def test_a_named_controller_has_its_weights(device, name):
    weights = NAMED[name][0]
    named, plain_run = (Simulator("tetris", 20, device=where, options=SMALL) for where in (device, "cpu"))
    named.run(200, name)
    plain_run.run(200, Policy("features", parameters=weights))
    assert_same(everything(named), everything(plain_run))


@pytest.mark.skipif(platform.machine() != "x86_64" or not HAS_GCC, reason="needs g++ on x86")
@pytest.mark.slow
def test_another_compiler_and_narrower_vectors_choose_the_same_placements(monkeypatch):
    def played():
        sim = Simulator("tetris", 20, device="cpu", options=SMALL)
        sim.run(500, "dt10")
        return everything(sim)

    usual = played()
    monkeypatch.setenv("CXX", "g++ -mno-avx2")
    assert_same(played(), usual)


@pytest.mark.parametrize(
    ("weights", "mean", "error"),
    [pytest.param(*row, id=name, marks=slow_if(name != "dellacherie")) for name, row in NAMED.items()],
)
def test_those_weights_have_the_reference_mean(device, weights, mean, error):
    policy = Policy("features", parameters=weights)
    assert_mean(stats.evaluate("tetris", policy, 128, device=device, options=SMALL, quiet=True), mean, error)


def train(device, policy, steps):
    sim = Simulator("tetris", 128, device=device, options=SMALL)
    return training.train_tetris(sim, policy, population=64, steps=steps, quiet=True)


def test_cross_entropy_gives_the_same_weights_on_both_devices(cupy):
    assert_array_equal(*(train(device, "features", 6000).policy.parameters for device in ("cuda", "cpu")))


def test_cross_entropy_learns_from_zeros_and_goes_on(device):
    policy, live = train(device, "features", 6000)
    assert live.totals.steps == 6000
    for agent in (policy, train(device, policy, 200).policy):
        assert stats.evaluate("tetris", agent, 64, seed=1, options=SMALL, quiet=True).mean > 500


def test_training_refuses_what_it_cannot_train():
    sim = Simulator("tetris", 4, device="cpu", options=SMALL)
    with pytest.raises(ValueError, match="at most the number of games"):
        training.train_tetris(sim, steps=1)
    with pytest.raises(ValueError, match="needs one row of parameters"):
        training.train_tetris(sim, "dt10", population=4, steps=1)
