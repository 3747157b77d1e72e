"""The adapters and replays, with planes and casts."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env
from helpers import FORAGE, host
from numpy.testing import assert_array_equal

from vecsim import Simulator, stats
from vecsim.envs import Env, VectorEnv

pytestmark = pytest.mark.unoptimised

PLANES = {"observation": "planes", "dtype": "float32"}


def as_planes(boards):
    return np.stack([boards == 1, boards == -1], axis=-3).astype(np.float32)


def test_a_vector_env_gives_planes_and_draws_the_board(device):
    pytest.importorskip("torch")
    setup = {"autoreset_mode": "same_step", "opponent": "random", "render_mode": "ansi", "device": device}
    plain = VectorEnv("tic_tac_toe", 40, **setup)
    shown = VectorEnv("tic_tac_toe", 40, array="torch", observation="planes", dtype="bfloat16", **setup)
    assert shown.observation_space == Box(0, 1, (40, 2, 3, 3), np.float32)
    (_, info), _ = plain.reset(seed=1), shown.reset(seed=1)
    for _ in range(5):
        actions = info["action_mask"].argmax(axis=1)
        (boards, *_, info), (planes, *_, more) = plain.step(actions), shown.step(actions)
        assert_array_equal(host(planes.float()), as_planes(boards))
        assert shown.render() == plain.render()
    ended = info["_final_obs"]
    assert_array_equal(host(more["final_obs"].float())[ended], as_planes(info["final_obs"])[ended])


def test_each_player_who_moves_at_once_is_drawn_from_its_own_board():
    plain, shown = (
        VectorEnv(FORAGE, 2, render_mode="rgb_array", device="cpu", dtype=dtype)
        for dtype in (None, "float16")
    )
    assert_array_equal(shown.reset(seed=0)[0], plain.reset(seed=0)[0].astype(np.float16), strict=True)
    assert_array_equal(shown.render(), plain.render())


def test_a_single_env_passes_gymnasiums_check():
    env = gymnasium.make("vecsim/TicTacToe-v0", **PLANES).unwrapped
    check_env(env, skip_render_check=True)
    assert env.observation_space == Box(0, 1, (2, 3, 3), np.float32)
    with pytest.raises(ValueError, match="NumPy and CuPy have no bfloat16"):
        Env("tic_tac_toe", observation="planes", dtype="bfloat16")


def test_stable_baselines_gets_planes():
    sb3 = pytest.importorskip("vecsim.envs.sb3")
    plain, shown = (sb3.VecEnv("tic_tac_toe", 8, opponent="random", seed=0, **form) for form in ({}, PLANES))
    assert shown.observation_space == Box(0, 1, (2, 3, 3), np.float32)
    assert_array_equal(shown.reset(), as_planes(plain.reset()), strict=True)
    for _ in range(2):  # the second is illegal, and ends the game
        (*_, infos), (*_, more) = (envs.step(np.full(8, 4)) for envs in (plain, shown))
    last = infos[0]["terminal_observation"]
    assert_array_equal(more[0]["terminal_observation"], as_planes(last), strict=True)


@pytest.mark.parametrize("observation", ["board", "planes"])
def test_pettingzoo_shows_each_agent_its_view(observation):
    zoo = pytest.importorskip("vecsim.envs.pettingzoo")
    env = zoo.AECEnv("tic_tac_toe", observation=observation, dtype="float32")
    env.reset(seed=0)
    env.step(5)
    board = (np.arange(9) == 5).reshape(3, 3).astype(int)
    for agent, sign in (("player_0", 1), ("player_1", -1)):
        seen, expected = env.observe(agent), as_planes(sign * board)
        assert seen in env.observation_space(agent)
        # Without planes, it has PettingZoo's own layout.
        expected = expected if observation == "planes" else np.moveaxis(expected, 0, -1)
        assert_array_equal(seen["observation"], expected, strict=True)


def test_a_replay_has_the_games_own_boards():
    sim = Simulator("tic_tac_toe", 8, device="cpu")
    sim.run(20)
    plain, shown = (stats.replay("tic_tac_toe", sim.history.best, **form) for form in ({}, PLANES))
    assert_array_equal(shown.boards, plain.boards, strict=True)
