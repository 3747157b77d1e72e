import functools

import numpy as np
import pytest
from helpers import host
from mazes import ROOMS, Maze, tables
from numpy.testing import assert_allclose

from vecsim import Search, Simulator

pytestmark = pytest.mark.unoptimised
GAMES = 200


def by_mctx(method, maze, logits, values, rooms, simulations, discount):
    jax, mctx = pytest.importorskip("jax"), pytest.importorskip("mctx")
    with jax.default_device(jax.devices("cpu")[0]):
        maze, logits, values = jax.tree.map(jax.numpy.asarray, (maze, logits, values))
        masked = jax.numpy.where(maze["is_open"], logits, np.finfo(np.float32).min)

        def recurrent(_, key, action, room):
            after = maze["leads"][room, action]
            sign = jax.numpy.where(maze["movers"][after] == maze["movers"][room], discount, -discount)
            goes_on = ~maze["is_last"][after]
            output = mctx.RecurrentFnOutput(
                reward=maze["pays"][room, action],
                discount=sign * goes_on,
                prior_logits=masked[after],
                value=values[after],
            )
            return output, after

        policy = {
            "gumbel": functools.partial(mctx.gumbel_muzero_policy, gumbel_scale=0.0),
            "puct": functools.partial(mctx.muzero_policy, dirichlet_fraction=0.0),
        }[method]
        root = mctx.RootFnOutput(
            prior_logits=logits[rooms], value=values[rooms], embedding=jax.numpy.asarray(rooms)
        )
        found = jax.jit(
            lambda root, closed: policy(
                (), jax.random.PRNGKey(0), root, recurrent, simulations, invalid_actions=closed
            )
        )(root, ~maze["is_open"][rooms])
        return [
            np.asarray(each)
            for each in (found.search_tree.summary().visit_counts, found.action_weights, found.action)
        ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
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
    device, xp, method, doors, players, simulations, is_plain, discount
):
    """Where a game ends or a move is illegal, mctx is told so in the way that it asks for."""
    maze, rng = tables(doors, players, is_plain), np.random.default_rng(0)
    logits, values = (
        rng.normal(0, scale, shape).astype(np.float32) for scale, shape in ((2, (ROOMS, doors)), (1, ROOMS))
    )
    sim = Simulator(Maze(doors, players), GAMES, device=device, parameters=maze)
    visits, policy, actions = by_mctx(
        method, maze, logits, values, host(sim.boards)[:, 0], simulations, discount
    )

    def network(boards, legal):
        return xp.asarray(logits)[boards[:, 0]], xp.asarray(values)[boards[:, 0]]

    found = Search(sim, network, simulations=simulations, method=method, noise=0, discount=discount).run()
    assert (host(found.visits) == visits).all()
    assert_allclose(host(found.policy), policy, atol=2e-4)
    if method == "gumbel":
        assert (host(found.actions) == actions).all()
    else:
        assert (visits[np.arange(GAMES), host(found.actions)] == visits.max(1)).all()
