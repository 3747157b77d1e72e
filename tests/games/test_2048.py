import numpy as np
import pytest
from helpers import HEADERS, host, outputs
from plain import game_2048 as plain

from vecsim import Simulator


def check_move(before, action, after, game):
    """Checks one game's step against the plain rules. Returns the grid that the move led to."""
    grid = before["boards"][game].tolist()
    ended = after["terminated"][game] or after["truncated"][game]
    reached = after["final_boards" if ended else "boards"][game]
    assert before["legal"][game].tolist() == plain.legal(grid)
    moved, points = plain.slide(grid, action)
    changed = reached != moved
    if moved == grid:
        assert not changed.any()
    else:
        assert np.array(moved)[changed].tolist() == [0]
        assert reached[changed].tolist() in ([1], [2])
    assert after["rewards"][game] == points
    assert after["terminated"][game] == (not any(plain.legal(reached.tolist())))
    assert after["final_scores" if ended else "scores"][game] == before["scores"][game] + points
    assert after["final_turns" if ended else "turns"][game] == before["turns"][game] + 1
    return reached


@pytest.mark.parametrize("ignore_mask", [False, True])
def test_agrees_with_plain_rules_move_by_move(device, ignore_mask):
    sim, rng = Simulator("2048", 20, device=device, seed=1), np.random.default_rng(0)
    for _ in range(400):
        before = outputs(sim)
        actions = rng.integers(4, size=20) if ignore_mask else host(sim.random_actions())
        sim.step(actions)
        after = outputs(sim)
        for game in range(20):
            assert ignore_mask or before["legal"][game, actions[game]]
            check_move(before, actions[game], after, game)
            if after["terminated"][game]:
                assert np.count_nonzero(after["boards"][game]) == 2
                assert after["scores"][game] == after["turns"][game] == 0
    assert sim.history.totals.count > 40
    assert (sim.history.totals.illegal > 0) == ignore_mask


@pytest.mark.unoptimised
def test_tiles_reach_131072(device):
    sim = Simulator(HEADERS / "late_2048.h", 2000, device=device)
    before, actions = outputs(sim), host(sim.random_actions())
    sim.step(actions)
    after = outputs(sim)
    assert max(check_move(before, actions[game], after, game).max() for game in range(2000)) == 17


def test_random_play_gives_the_reference_score_and_length(device):
    """Few games play many episodes each, since those that the end cuts off are long ones."""
    sim = Simulator("2048", 128, device=device)
    sim.run(100_000)
    totals = sim.history.totals
    assert totals.count >= 100_000
    assert totals.mean == pytest.approx(1095.6, abs=4 * np.hypot(0.8, 534 / 100_000**0.5))
    assert totals.turns / totals.count == pytest.approx(118.43, abs=4 * np.hypot(0.05, 37.7 / 100_000**0.5))
    assert totals.variance**0.5 == pytest.approx(534, abs=8)


def test_new_tiles_are_uniform_and_one_in_ten_is_a_four(device):
    games = 200_000
    boards = host(Simulator("2048", games, device=device).boards).reshape(games, 16)
    assert (np.count_nonzero(boards, axis=1) == 2).all()
    for exponent, share in ((1, 0.9), (2, 0.1)):
        expected = games * 2 / 16 * share
        assert np.abs((boards == exponent).sum(axis=0) - expected).max() < 4.5 * expected**0.5


def test_random_actions_are_uniform_over_the_legal_ones(device):
    sim = Simulator("2048", 100_000, device=device)
    sim.run(60)
    legal, actions = host(sim.legal), host(sim.random_actions())
    kinds = legal @ [1, 2, 4, 8]
    for kind, first in zip(*np.unique(kinds, return_index=True), strict=True):
        mask, counts = legal[first], np.bincount(actions[kinds == kind], minlength=4)
        expected = mask * counts.sum() / mask.sum()
        assert (np.abs(counts - expected) <= 4.5 * expected**0.5).all()
