"""What every built-in game in Python owes, when it runs as plain Python."""

import copy

import numpy as np
import pytest
from helpers import PYTHON_GAMES
from stepping import look

from vecsim.compiler import headers


@pytest.fixture(params=PYTHON_GAMES)
def game(request):
    return headers.class_of(request.param)()


def episode(game, seed):
    """Yields at each position of a random one."""
    random = np.random.default_rng(seed)
    game.action_space.seed(seed)
    game.reset(random)
    yield
    for _ in range(game.max_turns or 100):
        mask = np.int8(game.legal()) if hasattr(game, "legal") else None
        actions = np.array([game.action_space.sample(mask) for _ in range(game.players)])
        _, is_over = game.step(actions if game.simultaneous else actions[0], random)
        yield
        if is_over:
            return


def test_observations_stay_in_their_space(game):
    for seed in range(3):
        for _ in episode(game, seed):
            assert all(game.observation_space.contains(view) for view in look(game)["views"])


def test_a_reset_forgets_the_last_episode(game):
    fresh = copy.deepcopy(game)
    list(episode(game, 0))
    for _ in zip(episode(game, 1), episode(fresh, 1), strict=True):
        np.testing.assert_equal(look(game), look(fresh))


def test_the_picture_follows_the_game(game):
    next(episode(game, 0))
    first = game.render()
    list(episode(game, 1))
    last = game.render()
    assert (first.dtype, first.ndim, first.shape[2]) == (np.uint8, 3, 3)
    assert first.shape == last.shape
    assert not np.array_equal(first, last)
