import importlib.util
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from helpers import host
from mazes import ROOMS, Maze, tables
from mctx_oracle import by_mctx
from numpy.testing import assert_allclose

from vecsim import Search, Simulator

pytestmark = pytest.mark.unoptimised
GAMES = 200


@pytest.fixture(scope="module")
def other_process():
    if not importlib.util.find_spec("mctx"):
        pytest.skip("needs mctx")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize(
    ("method", "doors", "players", "simulations", "is_plain", "discount"),
    [
        pytest.param("gumbel", 5, 2, 32, True, 1.0, marks=pytest.mark.slow),
        pytest.param("puct", 5, 2, 32, True, 1.0, marks=pytest.mark.slow),
        ("gumbel", 40, 2, 24, False, 1.0),  # nodes drop edges
        ("puct", 40, 2, 24, False, 0.9),
        pytest.param("gumbel", 5, 1, 200, False, 0.9, marks=pytest.mark.slow),
        pytest.param("gumbel", 150, 2, 140, True, 1.0, marks=pytest.mark.slow),  # they sort within the node
        pytest.param("puct", 150, 1, 140, False, 1.0, marks=pytest.mark.slow),
    ],
)
def test_the_roots_visits_are_those_of_mctx(
    device, xp, other_process, method, doors, players, simulations, is_plain, discount
):
    """Where a game ends or a move is illegal, mctx is told so in the way that it asks for."""
    maze, rng = tables(doors, players, is_plain), np.random.default_rng(0)
    logits, values = (
        rng.normal(0, scale, shape).astype(np.float32) for scale, shape in ((2, (ROOMS, doors)), (1, ROOMS))
    )
    sim = Simulator(Maze(doors, players), GAMES, device=device, parameters=maze)
    visits, policy, actions = other_process.submit(
        by_mctx, method, maze, logits, values, host(sim.boards)[:, 0], simulations, discount
    ).result()

    def network(boards, legal):
        return xp.asarray(logits)[boards[:, 0]], xp.asarray(values)[boards[:, 0]]

    found = Search(sim, network, simulations=simulations, method=method, noise=0, discount=discount).run()
    assert (host(found.visits) == visits).all()
    assert_allclose(host(found.policy), policy, atol=2e-4)
    if method == "gumbel":
        assert (host(found.actions) == actions).all()
    else:
        assert (visits[np.arange(GAMES), host(found.actions)] == visits.max(1)).all()
