"""Against OpenSpiel, move by move."""

import collections
import re

import numpy as np
import pytest
from helpers import assert_uniform, slow
from numpy.testing import assert_array_equal
from stepping import plain

from vecsim import Simulator
from vecsim.games.backgammon import Backgammon

pyspiel = pytest.importorskip("pyspiel")
pytestmark = pytest.mark.xdist_group("backgammon")


def rolled(state, sim, game):
    """OpenSpiel gets our dice."""
    if state.is_chance_node():
        low, high = sim.boards[game, 198:]
        starter = "" if state.history() else "XO"[sim.players[game]] + " starts, "
        wanted = re.compile(rf"{starter}\(roll: ({low}{high}|{high}{low})\)")
        state.apply_action(next(a for a in state.legal_actions() if wanted.search(state.action_to_string(a))))
    return state


def kind_of(state, action):
    low, high = state.observation_tensor()[198:]
    checkers = (action % 26 < 25) + (action // 26 % 26 < 25)
    return "doubles" if low == high else "low first" if action >= 676 else "high first", checkers


@pytest.mark.parametrize("steps", [400, slow(10_000)])
def test_random_games_are_open_spiels(steps, device):
    oracle, sim = pyspiel.load_game("backgammon"), Simulator("backgammon", 32, device=device, array="numpy")
    states, seen = [oracle.new_initial_state() for _ in range(32)], collections.Counter()
    for _ in range(steps):
        states = [rolled(state, sim, game) for game, state in enumerate(states)]
        movers = [state.current_player() for state in states]
        assert sim.players.tolist() == movers
        assert_array_equal(sim.boards, [state.observation_tensor() for state in states])
        assert_array_equal(sim.observe(1), [state.observation_tensor(1) for state in states])
        assert [np.flatnonzero(mask).tolist() for mask in sim.legal] == [s.legal_actions() for s in states]
        sim.step(actions := sim.random_actions().copy())
        for state, action in zip(states, actions.tolist(), strict=True):
            seen[kind_of(state, action)] += 1
            state.apply_action(action)
        assert sim.terminated.tolist() == [state.is_terminal() for state in states]
        assert sim.rewards.tolist() == [state.returns()[p] for state, p in zip(states, movers, strict=True)]
        states = [oracle.new_initial_state() if state.is_terminal() else state for state in states]
    assert len(seen) == 8, seen  # a pass is never with the high die first
    assert sim.history.totals.count > 50


def test_plain_python_plays_the_same():
    sim = Simulator("backgammon", 100, device="cpu")
    sim.run(80)
    actions, before = sim.random_actions().copy(), (sim.boards.copy(), sim.legal.copy())
    found = plain(Backgammon(), sim.positions(), actions)
    sim.step(actions)
    assert_array_equal(found.before.boards, before[0])
    assert_array_equal(found.before.legal, before[1])
    assert_array_equal(found.after.boards[~sim.terminated, :198], sim.boards[~sim.terminated, :198])


def test_the_dice_are_fair():
    sim = Simulator("backgammon", 9000, device="cpu")
    first, second = np.where(sim.players[:, None], sim.boards[:, 198:], sim.boards[:, :197:-1]).T - 1
    assert_uniform(np.bincount(6 * first + second, minlength=36)[~np.eye(6, dtype=bool).ravel()])
    sim.step(sim.random_actions())
    low, high = sim.boards[:, 198:].T - 1
    is_swapped = np.arange(9000) % 2
    assert_uniform(np.bincount(np.where(is_swapped, 6 * low + high, 6 * high + low)))


def test_a_long_game_is_drawn_when_open_spiels_is():
    state = pyspiel.load_game("backgammon(max_player_turns=9)").new_initial_state()
    sim = Simulator("backgammon", 1, device="cpu")
    assert pyspiel.load_game("backgammon").get_parameters()["max_player_turns"] == 500
    sim.set_positions({"turns": [500 - 9]})
    while not state.is_terminal():
        assert not sim.terminated[0]
        rolled(state, sim, 0).apply_action(sim.random_actions()[0])
        sim.step(sim.random_actions())
    assert (sim.terminated[0], sim.rewards[0]) == (True, 0)


def test_moves_are_written_as_players_do():
    sim, checkers = Simulator("backgammon", 3, device="cpu"), np.zeros((3, 2, 26), int)
    checkers[:, 0, [1, 6]] = 2, 13
    checkers[0, 1, [25, 6]], checkers[1, 1, [0, 2]], checkers[2, 1, [25, 6]] = (1, 14), (14, 1), (2, 13)
    sim.set_positions({"checkers": checkers, "player": [1, 1, 1], "low": [3, 3, 1], "high": [4, 4, 6]})
    actions = sim.from_text(["Bar/22 6/2", "2/off", "pass"])
    assert actions.tolist() == [676 + 24 + 26 * 5, 1 + 26 * 25, 1351]
    assert sim.to_text(actions) == ["bar/22 6/2", "2/off", "pass"]
