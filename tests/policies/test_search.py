import functools

import numpy as np
import pytest
from helpers import DUEL, HEADERS, assert_mean, assert_same, everything, host

from vecsim import Policy, Simulator, stats

COINS = HEADERS / "coins.h"
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def mcts(simulations):
    return Policy("mcts", options={"simulations": simulations})


@functools.cache
def worth_of_moves(board):
    """Tic-tac-toe by plain minimax, for the player whose stones are 1."""
    worths = {}
    for cell in (cell for cell in range(9) if not board[cell]):
        after = (*board[:cell], 1, *board[cell + 1 :])
        has_won = any(all(after[place] == 1 for place in line) for line in LINES)
        worths[cell] = (
            1 if has_won else -max(worth_of_moves(tuple(-stone for stone in after)).values(), default=0)
        )
    return worths


def test_it_plays_tic_tac_toe_as_minimax_does(device):
    sim, policy = Simulator("tic_tac_toe", 100, device=device, keep_actions=1), mcts(5000)
    mattered = 0
    for _ in range(6):
        sim.run(2)
        boards = host(sim.boards).reshape(-1, 9).tolist()
        sim.run(1, policy)
        for board, (action,) in zip(boards, host(sim.recent_actions()), strict=True):
            worths = worth_of_moves(tuple(board))
            assert worths[action] == max(worths.values())
            mattered += len(set(worths.values())) > 1
    assert mattered > 300


SEARCHED = pytest.mark.parametrize(
    ("game", "options"),
    [
        ("connect_four", {}),
        pytest.param("hex", {"size": 5}, marks=[pytest.mark.unoptimised, pytest.mark.slow]),
        pytest.param("go", {"size": 4, "komi": 0.5}, marks=pytest.mark.unoptimised),
    ],
)


def against_random_play(game, options, device, games):
    sim = Simulator(game, games, device=device, options=options, opponent="random")
    sim.run(30, mcts(200))
    return sim


@SEARCHED
def test_it_beats_random_play(device, game, options):
    assert against_random_play(game, options, device, 10).history.totals.mean > 0.85


@SEARCHED
def test_it_makes_the_same_moves_on_both_devices(cupy, game, options):
    assert_same(*(everything(against_random_play(game, options, device, 33)) for device in ("cuda", "cpu")))


@pytest.mark.unoptimised
@pytest.mark.slow
def test_more_simulations_are_stronger_and_an_opponent_plays_as_a_policy_does(device):
    keywords = {"episodes": 64, "device": device, "quiet": True}
    assert stats.evaluate("connect_four", mcts(100), opponent=mcts(10), **keywords).mean > 0.6
    against_itself = stats.evaluate("connect_four", mcts(10), opponent=mcts(10), seat=1, **keywords)
    assert (against_itself.scores == -stats.evaluate("connect_four", mcts(10), **keywords).scores).all()


@pytest.mark.unoptimised
def test_searching_go_leaves_the_games_memory_alone(device):
    """On a tiny board repetitions are common, and they are found through that memory."""
    keywords = {"options": {"size": 2}, "keep_actions": 60}
    searched, stepped = (
        Simulator("go", 70, device=device, **keywords),
        Simulator("go", 70, device="cpu", **keywords),
    )
    searched.run(60, mcts(10))
    for actions in host(searched.recent_actions()).T:
        stepped.step(actions)
    assert_same(everything(searched), everything(stepped))
    assert searched.history.totals.squares < searched.history.totals.count  # some were drawn


@pytest.mark.unoptimised
def test_it_solves_a_users_game(device):
    """Whoever starts with ten stones can force a win."""
    assert stats.evaluate(DUEL, "mcts", 50, opponent="mcts", seat=0, device=device, quiet=True).mean == 1
    extra_turns = stats.evaluate(
        HEADERS / "extra_turns.h", "mcts", 50, opponent="mcts", seat=0, device=device, quiet=True
    )
    assert extra_turns.win_rate == 1


@pytest.mark.unoptimised
def test_it_weighs_chance_but_cannot_foresee_it(device):
    sim = Simulator(COINS, 200, device=device, keep_actions=1)
    sim.run(1, "mcts")
    assert np.mean(host(sim.recent_actions()) == 3) > 0.95
    keywords = {"opponent": "random", "options": {"has_die": 0}, "device": device, "quiet": True}
    assert_mean(stats.evaluate(COINS, mcts(50), 4000, **keywords), 0, 0)


@pytest.mark.unoptimised
@pytest.mark.parametrize("game", ["pendulum", "spread"])
def test_it_refuses_other_actions_and_moves_at_once(game):
    sim = Simulator(game, 1, device="cpu")
    assert not sim.spec.suits_mcts
    with pytest.raises(RuntimeError, match="mcts needs a game in turns"):
        sim.run(1, "mcts")
