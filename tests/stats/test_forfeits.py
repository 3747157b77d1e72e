"""An opponent's illegal actions are counted apart from the learner's."""

import numpy as np
import pytest
from helpers import DUEL, FORAGE, host

import vecsim
from vecsim import Simulator, stats

pytestmark = pytest.mark.unoptimised


def takes_three(boards, legal):
    return np.full(len(legal), 2)


def choose_three(board, legal, weights, random):
    return 2


def takes_one(boards, legal):
    return np.zeros(len(legal), int)


@pytest.mark.parametrize("opponent", [takes_three, vecsim.Policy(choose_three)])
def test_each_forfeit_is_counted_once(device, opponent, tmp_path):
    """Of ten stones, a learner that takes one leaves 9, 5 and 1, or if it moves second, 6 and 2."""
    sim = Simulator(DUEL, 10, device=device, opponent=opponent, array="numpy")
    for _ in range(5):
        sim.step(np.zeros(10, int))
    totals = sim.history.totals
    assert (totals.count, totals.forfeits, totals.illegal, totals.sum) == (20, 20, 0, 20)
    sim.save(tmp_path / "a.npz")
    assert vecsim.load(tmp_path / "a.npz", game=DUEL, opponent=opponent).history.totals == totals


def test_a_forfeit_in_the_opening_counts_when_its_episode_is_reported(device, tmp_path):
    def blunder(boards, legal):
        return np.full(len(legal), 99)

    sim = Simulator(DUEL, 4, device=device, opponent=blunder, seat=1, array="numpy")
    sim.save(tmp_path / "a.npz")
    sim = vecsim.load(tmp_path / "a.npz", game=DUEL, opponent=blunder, device=device, array="numpy")
    assert sim.history.totals.forfeits == 0
    sim.step([0] * 4)
    assert (sim.history.totals.count, sim.history.totals.forfeits) == (4, 4)


def test_where_all_move_at_once_each_side_answers_for_its_own_action(device):
    def opponent(boards, legal):
        return np.where(np.arange(4) % 2, 99, legal.argmax(axis=1))

    sim = Simulator(FORAGE, 4, device=device, opponent=opponent, seat=0, array="numpy")
    legal = host(sim.legal)
    own = np.where((np.arange(4) > 1) & ~legal.all(axis=1), legal.argmin(axis=1), legal.argmax(axis=1))
    sim.step(own)
    totals = sim.history.totals
    assert (totals.forfeits, totals.illegal) == (2, (~legal[np.arange(4), own]).sum())


def test_results_and_summaries_show_them(device, capsys):
    keywords = {"device": device, "array": "numpy", "quiet": True}
    result = stats.evaluate(DUEL, "random", 200, opponent=takes_three, **keywords)
    assert 0 < result.forfeits <= 200 * result.win_rate
    assert f"the opponent forfeited {result.forfeits} episodes" in str(result)

    players = {"random": "random", "careless": takes_three, "careful": takes_one}
    table = stats.tournament(DUEL, players, 100, openings=1, **keywords)
    assert table.forfeits["careful"] == {"random": 0, "careless": 0}
    for other, count in table.forfeits["careless"].items():
        assert 0 < count <= table.wins[other]["careless"]
        assert f"careless forfeited {count} of 100 episodes against {other}" in str(table)

    sim = Simulator(DUEL, 10, device=device, opponent=takes_three, array="numpy")
    with stats.Live(sim.history) as live:
        sim.run(20)
    assert f"{live.figures['forfeits']} forfeits" in capsys.readouterr().err
