"""The tree's games are the real ones: their masks, ends, limits, memories and chance."""

import numpy as np
import pytest
from helpers import HEADERS, assert_same, everything, host
from mazes import Bets, Maze, tables
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Game, Search, Simulator

pytestmark = pytest.mark.unoptimised


def knowing_nothing(xp):
    return lambda boards, legal: (xp.zeros(legal.shape, np.float32), xp.zeros(len(legal), np.float32))


def favourite(boards, legal):
    """A legal action that looks arbitrary, and is the last one only if it must be."""
    mixed = (boards.reshape(len(boards), -1) * np.arange(1, 1 + boards[0].size) ** 2).sum(1, keepdims=True)
    odds = 2 + (mixed + 3) * (7 + np.arange(legal.shape[1])) ** 2 % 13
    odds[:, -1] = 1
    return (odds * legal).argmax(1)


@pytest.mark.parametrize(
    ("game", "keywords", "steps"),
    [
        ("go", {"options": {"width": 3, "height": 2}}, 3),
        (Maze(40), {"parameters": tables(40, 2, False), "max_turns": 7}, 2),
    ],
)
def test_one_line_of_play_goes_as_in_the_simulator(device, xp, game, keywords, steps):
    """With priors that are sure of themselves, PUCT's tree is one line."""
    sim, twin = (Simulator(game, 300, device=device, autoreset="disabled", **keywords) for _ in range(2))
    was_over = False
    for _ in range(steps):
        sim.run(1), twin.run(1)
        was_over |= host(twin.terminated) | host(twin.truncated)
    asked, before = [], everything(sim)

    def network(boards, legal):
        asked.append((host(boards), host(legal)))
        return xp.asarray(200.0 * np.eye(legal.shape[1])[favourite(*asked[-1])]), xp.zeros(len(legal))

    found = Search(sim, network, simulations=24, method="puct", noise=0, exploration=1000).run()
    assert_same(everything(sim), before)
    is_over, draws = was_over, 0
    for boards, legal in asked:
        assert_array_equal(boards, host(twin.boards))
        assert_array_equal(legal[~is_over], host(twin.legal)[~is_over])
        assert legal[is_over].all()
        twin.step(favourite(host(twin.boards), host(twin.legal)))
        draws += (host(twin.terminated) & (host(twin.rewards) == 0) & ~is_over).sum()
        is_over = is_over | host(twin.terminated) | host(twin.truncated)
    assert is_over.all()
    assert draws > 10 or game != "go"  # which only a repeated board gives
    assert_array_equal(host(found.visits).sum(1), 24 * ~was_over)
    assert_allclose(host(found.policy).sum(1), 1, atol=1e-6)


@pytest.mark.parametrize(("game", "options"), [("tic_tac_toe", {}), ("go", {"width": 3, "height": 2})])
def test_a_decisive_search_sees_every_reply_that_wins(device, xp, game, options):
    sim, twin = (Simulator(game, 300, device=device, options=options, autoreset="disabled") for _ in range(2))
    sim.run(4)
    moves = np.where(host(sim.legal), np.random.default_rng(0).random(sim.legal.shape), -1).argmax(1)
    answer = xp.asarray(200.0 * np.eye(sim.num_actions)[moves]), xp.zeros(300)
    keywords = {"simulations": 1, "method": "puct", "noise": 0, "discount": 0.5}
    plain, decisive = (
        host(Search(sim, lambda *_: answer, decisive=flag, **keywords).run().values) for flag in (False, True)
    )
    sim.step(moves)
    loses = np.zeros(300, bool)
    for reply in range(sim.num_actions):
        twin.copy_games(np.arange(300), source=sim)
        twin.step(np.full(300, reply))
        loses |= host(twin.rewards) > 0
    assert 10 < loses.sum() < 200
    assert not plain[loses].any()
    assert_array_equal(decisive, np.where(loses, -0.5, plain))


class Raffle(Game):
    """After a first move, the second wins once in four, or with `is_sure` always."""

    def __init__(self, is_sure):
        self.observation_space, self.action_space = Bets().observation_space, Bets().action_space
        self.moves, self.is_sure = 0, is_sure

    def reset(self, random):
        pass

    def step(self, action, random):
        self.moves += 1
        return int(self.moves == 2 and (self.is_sure or random.random() < 0.25)), self.moves == 2

    def observe(self):
        return (0,)


@pytest.mark.parametrize("is_sure", [False, True])
def test_a_win_by_chance_is_not_decisive(device, xp, is_sure):
    sim = Simulator(Raffle(is_sure), 50, device=device)
    found = Search(sim, knowing_nothing(xp), simulations=1, method="puct", decisive=True).run()
    assert (host(found.values) == is_sure).all()


@pytest.mark.parametrize("method", ["gumbel", "puct"])
def test_chance_is_averaged_and_what_it_shows_is_used(device, xp, method):
    sim = Simulator(Bets, 200, device=device)
    found = Search(sim, knowing_nothing(xp), simulations=1000, method=method, noise=0, exploration=5).run()
    assert (host(found.actions) == 3).mean() > 0.9  # only a tree that tells the coin's sides apart gets 0.7
    assert 0.55 < host(found.values).mean() < 0.7


def test_it_never_sees_the_real_future(device, xp):
    sims = [Simulator(Bets, 4000, device=device, seed=seed) for seed in (0, 1)]
    found = [Search(sim, knowing_nothing(xp), simulations=4, noise=0).run() for sim in sims]
    assert_same(*({name: host(array) for name, array in each._asdict().items()} for each in found))
    sims[0].step(found[0].actions)
    calls = host(sims[0].rewards)[host(found[0].actions) < 2]
    assert len(calls) > 2500
    assert abs(calls.mean() - 0.5) < 0.04


@pytest.mark.parametrize("method", ["gumbel", "puct"])
@pytest.mark.parametrize("unit", [2.0**-50, 2.0**60])
def test_the_unit_of_scores_does_not_matter(device, xp, method, unit):
    maze = tables(40, 2, False)
    sims = [
        Simulator(Maze(40), 100, device=device, parameters=maze | {"pays": maze["pays"] * each})
        for each in (1, unit)
    ]
    usual, scaled = (Search(sim, knowing_nothing(xp), simulations=24, method=method).run() for sim in sims)
    assert_array_equal(host(scaled.visits), host(usual.visits))
    assert_allclose(host(scaled.values) / unit, host(usual.values), rtol=1e-4)


def test_against_an_opponent_the_tree_has_both_sides(device, xp):
    """A point for each move that keeps the turn, and an episode has four moves."""
    sim = Simulator(HEADERS / "extra_turns.h", 50, device=device, opponent="random", seat=0)
    found = Search(sim, knowing_nothing(xp), simulations=1000, noise=0).run()
    assert (host(found.actions) == 1).all()
    assert_allclose(host(found.values), 4, atol=0.1)


class Brittle(Game):
    def __init__(self):
        self.observation_space, self.action_space = Bets().observation_space, Bets().action_space
        self.moves = 0

    def reset(self, random):
        pass

    def step(self, action, random):
        self.moves += 1
        return 1 // (2 - self.moves), False

    def observe(self):
        return (0,)


def test_a_fault_in_the_tree_raises_and_spares_the_real_game(device, xp):
    sim = Simulator(Brittle, 10, device=device)
    search = Search(sim, knowing_nothing(xp), simulations=5)
    with pytest.raises(ZeroDivisionError, match=r"game 0.*\n.*1 // \(2 - self.moves\)"):
        search.run(), sim.history.totals
    sim.step(np.zeros(10, int))
    assert (host(sim.rewards) == 1).all()
