"""Chess and backgammon under the searches, the tournament and the adapters."""

import gymnasium
import numpy as np
import pytest
from helpers import assert_same, host

from vecsim import Policy, Search, Simulator, stats
from vecsim.envs import id_of

both = pytest.mark.parametrize(
    "game", [pytest.param(game, marks=pytest.mark.xdist_group(game)) for game in ("chess", "backgammon")]
)


def ignorant(boards, legal):
    return np.zeros(legal.shape, np.float32), np.zeros(len(legal), np.float32)


def with_one_winning_plan(game, device):
    """A mate in two for each colour; and a bear-off that wins now, where the other way loses."""
    sim = Simulator(game, 2, device=device, array="numpy")
    if game == "chess":
        sim.set_positions({"fen": ["k7/8/2K5/8/8/8/8/1R6 w - - 97 1", "1r6/8/8/8/8/2k5/8/K7 b - - 97 1"]})
        return sim, ["c6c7", "c3c2"]
    checkers = np.zeros((2, 2, 26), int)
    checkers[..., 0] = 13
    checkers[0, 0, [6, 1]] = checkers[1, 1, [6, 1]] = 1
    checkers[0, 1, 1] = checkers[1, 0, 1] = 2
    sim.set_positions({"checkers": checkers, "player": [0, 1], "low": [1, 1], "high": [6, 6]})
    return sim, ["6/off 1/off"] * 2


def as_plan(sim, actions):
    return [" ".join(sorted(text.split(), reverse=True)) for text in sim.to_text(actions)]


@both
@pytest.mark.unoptimised
def test_a_search_finds_the_win(game, device):
    sim, plan = with_one_winning_plan(game, device)
    found = Search(sim, ignorant, simulations=2000, method="puct", noise=0).run()
    assert as_plan(sim, found.actions) == plan


@both
@pytest.mark.slow
def test_mcts_finds_the_win(game, device):
    sim, plan = with_one_winning_plan(game, device)
    assert as_plan(sim, sim.choose("mcts")) == plan


@both
def test_both_devices_search_alike(game, cupy):
    results = []
    for device in ("cpu", "cuda"):
        sim = Simulator(game, 70, device=device, array="numpy")
        sim.run(60)
        sim.run(2, Policy("mcts", options={"simulations": 8}))
        logits = np.random.default_rng(0).normal(size=sim.legal.shape)
        search = Search(
            sim, lambda boards, _, fixed=logits: (fixed, boards.reshape(70, -1).mean(1)), simulations=32
        )
        results.append({name: host(array) for name, array in search.run()._asdict().items()})
    assert_same(*results)


def standings(game, device, simulations):
    search = Search(Simulator(game, 1, device=device, array="numpy"), ignorant, simulations=4)
    mcts = Policy("mcts", options={"simulations": simulations})
    players = {"mcts": mcts, "search": search, "random": "random"}
    return str(stats.tournament(game, players, episodes=8, device=device))


@both
@pytest.mark.slow
def test_a_tournament_ranks_mcts_above_random_play(game):
    assert standings(game, "cpu", 100).splitlines()[1].startswith("mcts")


@both
@pytest.mark.slow
def test_both_devices_hold_the_same_tournament(game, cupy):
    """With few simulations: a GPU makes them one after another, and each of its threads is slow."""
    assert standings(game, "cuda", 2) == standings(game, "cpu", 2)


@both
@pytest.mark.slow
def test_the_adapters_play_whole_games(game, device):
    envs = gymnasium.make_vec(id_of(game), 40, opponent="random", device=device)
    envs.reset(seed=0)
    for _ in range(300):
        envs.step(host(envs.unwrapped.simulator.random_actions()))
    assert envs.unwrapped.simulator.history.totals.count > 20
    assert envs.unwrapped.simulator.history.totals.illegal == 0
