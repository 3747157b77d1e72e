"""State that outlives an episode. In career.h a board is episodes, moves, luck, and moves left."""

import copy

import numpy as np
import pytest
from editing import edited
from helpers import CAREER, assert_go_on_alike, assert_same, everything, host
from numpy.testing import assert_array_equal

from vecsim import Simulator, stats

pytestmark = [pytest.mark.unoptimised, pytest.mark.xdist_group("persistence")]


def career(moves, episode=101):
    """The episode in progress after so many moves, and the moves left in it."""
    while moves >= (length := 3 + episode % 3):
        moves, episode = moves - length, episode + 1
    return episode, length - moves


def assert_stands_at(sim, moves):
    episode, left = career(moves)
    assert_array_equal(host(sim.boards)[:, [0, 1, 3]], [[episode, moves, left]] * sim.num_games)


def test_run_and_step_restart_on_the_old_state(device):
    ran, stepped = Simulator(CAREER, 133, device=device), Simulator(CAREER, 133, device="cpu", threads=1)
    assert ran.spec.persists
    ran.run(300)
    for _ in range(300):
        stepped.step(stepped.random_actions())
    assert_stands_at(ran, 300)
    assert_same(everything(ran), everything(stepped))


def test_only_a_seeded_reset_begins_anew(device):
    sim = Simulator(CAREER, 3, seed=5, device=device, parameters={"start": [0, 10, 20]})
    first = host(sim.boards)
    sim.run(2)
    sim.reset()
    sim.reset(mask=np.array([True, False, True]))
    assert host(sim.boards)[:, :2].tolist() == [[3, 2], [12, 2], [23, 2]]
    sim.reset(seed=5, mask=np.array([False, False, True]))
    assert host(sim.boards)[:, :2].tolist() == [[3, 2], [12, 2], [21, 0]]
    sim.reset(seed=5)
    assert_array_equal(host(sim.boards), first)


def test_it_travels_with_snapshots_and_copies_and_outlives_a_position(device):
    sim = Simulator(CAREER, 3, device=device, parameters={"start": [0, 10, 20]})
    sim.run(2)
    sim.copy_games(2, 0)
    sim.set_positions({"left": [1, 1, 1]})
    sim.run(1)
    assert host(sim.boards)[:, :2].tolist() == [[22, 3], [12, 3], [22, 3]]
    assert_go_on_alike(sim, copy.deepcopy(sim))


def test_a_replay_plays_the_episodes_before_it():
    sim = Simulator(CAREER, 5, device="cpu")
    sim.run(40)
    episode = stats.replay(CAREER, sim.history.best)
    assert episode.rewards.sum() == episode.boards[0, 0] == career(40)[0] - 1


def test_an_evaluation_takes_each_game_as_one_sample(device):
    starts = np.array([0, 30, 90])
    result = stats.evaluate(CAREER, episodes=12, num_games=3, parameters={"start": starts}, device=device)
    assert_array_equal(result.scores.reshape(4, 3), np.arange(1, 5)[:, None] + starts)
    assert result.stderr == pytest.approx(starts.std(ddof=1) / 3**0.5)


@pytest.mark.parametrize(
    "opponent",
    ["mcts", pytest.param(lambda boards, legal: boards[:, 0] % 2, marks=pytest.mark.slow)],
    ids=["with dry runs", "on the host"],
)
def test_an_opponents_moves_count_once(opponent, device):
    sim = Simulator(CAREER, 5, device=device, options={"seats": 2}, opponent=opponent)
    for _ in range(20):
        sim.step(sim.random_actions())
    boards = host(sim.boards)
    assert [career(moves) for moves in boards[:, 1]] == [tuple(row) for row in boards[:, [0, 3]]]
    assert boards[:, 1].min() > 30


def test_a_game_whose_reset_returns_the_state_may_use_the_name_begin(tmp_path):
    returning = "State reset(Random&) const { State state{}; begin(state); return state.left = 2, state; }\n"
    game = edited(tmp_path, "static void reset(", f"{returning}static void unused(", original=CAREER)
    sim = Simulator(game, 1, device="cpu")
    sim.reset()
    assert (sim.spec.persists, sim.boards[0, 0]) == (False, 100)
