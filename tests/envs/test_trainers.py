"""Stable-Baselines3, PettingZoo and the examples, with the real libraries."""

import gc
import runpy
import sys

import numpy as np
import pytest
from helpers import CATCH, DUEL, ROOT
from numpy.testing import assert_array_equal

from vecsim.envs import Env


@pytest.fixture
def sb3():
    pytest.importorskip("sb3_contrib")
    return pytest.importorskip("vecsim.envs.sb3")


@pytest.fixture
def aec():
    return pytest.importorskip("vecsim.envs.pettingzoo").AECEnv


def run_example(name, *arguments, monkeypatch):
    gc.collect()  # freeing an earlier run's graph during a capture would break that
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / name))["result"]


@pytest.mark.parametrize(
    ("game", "keywords", "limit"), [("2048", {}, 110), ("connect_four", {"opponent": "random"}, 9)]
)
def test_the_vec_env_matches_dummy_vec_env_over_monitored_single_envs(sb3, game, keywords, limit):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    keywords = {"max_episode_steps": limit, "render_mode": "rgb_array", **keywords}
    ours = sb3.VecEnv(game, 12, **keywords)
    theirs = DummyVecEnv(
        [lambda i=i: Monitor(Env(game, first_game=i, seed=7, **keywords)) for i in range(12)]
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    ours.seed(7)
    assert_array_equal(ours.reset(), theirs.reset(), strict=True)
    results, endings = [], set()
    for _ in range(500):
        masks = np.stack(ours.env_method("action_masks"))
        assert_array_equal(masks, [env.unwrapped.simulator.legal[0] for env in theirs.envs])
        actions = ours.simulator.random_actions()
        results.append((ours.step(actions), theirs.step(actions)))
    for mine, other in results:  # only now, to show that they last
        for array, expected in zip(mine[:3], other[:3], strict=True):
            assert_array_equal(array, expected, strict=True)
        for done, info, expected in zip(mine[2], mine[3], other[3], strict=True):
            assert bool(info) == done
            if done:
                assert_array_equal(info["terminal_observation"], expected["terminal_observation"])
                assert info["TimeLimit.truncated"] == expected["TimeLimit.truncated"]
                assert info["episode"] | {"t": 0} == expected["episode"] | {"t": 0}
                endings.add(info["TimeLimit.truncated"])
    assert endings == {False, True}
    assert_array_equal(ours.render(), theirs.render())


def test_ppo_learns_catch_and_logs_its_episodes(sb3):
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecCheckNan

    envs = VecCheckNan(sb3.VecEnv(CATCH, 128, options={"height": 4}), raise_exception=True)
    model = PPO("MlpPolicy", envs, n_steps=8, batch_size=256, learning_rate=3e-3, seed=0, device="cpu")
    model.learn(20_000)
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 0.7  # random play has -0.6
    assert evaluate_policy(model, envs, 256)[0] > 0.9


def test_maskable_ppo_and_its_evaluation_never_play_an_illegal_move(sb3):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    envs = sb3.VecEnv("connect_four", 32, opponent="random")
    model = MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0, device="cpu").learn(2048)
    rewards, _ = evaluate_policy(model, envs, 64, return_episode_rewards=True)
    assert (len(rewards), set(rewards) - {0}) == (64, {-1, 1})
    assert envs.simulator.history.totals.illegal == 0


def test_misuse_of_the_vec_env_gets_a_clear_error(sb3):
    with pytest.raises(ValueError, match="give an opponent"):
        sb3.VecEnv("connect_four")
    envs = sb3.VecEnv("2048", 3)
    envs.set_attr("note", 5)
    assert (envs.get_attr("note", [0, 2]), envs.has_attr("other")) == ([5, 5], False)
    with pytest.raises(ValueError, match="only be set for all"):
        envs.set_attr("note", 6, 1)
    with pytest.raises(AttributeError, match="not 'fly'"):
        envs.env_method("fly")


# api_test gives this advice on PettingZoo's own board games too, but knows those by name.
@pytest.mark.filterwarnings(
    "ignore:The old environment creation API",  # which api_test itself uses
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    "ignore:Observation numpy array is all zeros",
    "ignore:Observation is a single number",
)
@pytest.mark.parametrize("game", ["tic_tac_toe", "connect_four", "othello", "hex", "go", DUEL])
def test_pettingzoos_own_checks(aec, game):
    from pettingzoo.test import api_test, seed_test

    api_test(aec(game, render_mode="ansi"), num_cycles=300)
    seed_test(lambda: aec(game), num_cycles=100)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_connect_four_plays_like_pettingzoos_own(aec):
    pytest.importorskip("pygame")
    from pettingzoo.classic import connect_four_v3

    ours, theirs, rng = aec("connect_four"), connect_four_v3.raw_env(), np.random.default_rng(0)
    for _ in range(30):
        ours.reset()
        theirs.reset()
        for agent in theirs.agent_iter():
            assert ours.agent_selection == agent
            assert ours.last()[1:4] == theirs.last()[1:4]
            is_over = theirs.terminations[agent]
            for viewer in theirs.agents:
                for key in ("observation",) if is_over else ("observation", "action_mask"):
                    assert_array_equal(ours.observe(viewer)[key], theirs.observe(viewer)[key], strict=True)
            action = None if is_over else rng.choice(np.flatnonzero(theirs.observe(agent)["action_mask"]))
            ours.step(action)
            theirs.step(action)
        assert not ours.agents


def test_in_an_aec_env_an_illegal_move_loses_and_a_limit_truncates(aec):
    env = aec("tic_tac_toe", max_turns=3)
    for actions, rewards, flags in (([4, 4], [1, -1], "terminations"), ([0, 1, 2], [0, 0], "truncations")):
        env.reset()
        for action in actions:
            env.step(action)
        assert list(env.rewards.values()) == rewards
        assert all(getattr(env, flags).values())
    with pytest.raises(ValueError, match="one player"):
        aec("2048")


def test_the_sb3_example_learns(sb3, monkeypatch):
    assert run_example("sb3.py", monkeypatch=monkeypatch).win_rate > 0.85  # random play wins 44%


@pytest.mark.parametrize(("game", "least"), [("connect_four", 0.7), (CATCH, 0.9)])
def test_the_ppo_example_learns(device, game, least, monkeypatch):
    """Random play has means of 0 and -0.6."""
    pytest.importorskip("torch")
    flags = ("--steps", 1024, "--games", 256, "--width", 64, "--episodes", 2000, "--device", device)
    result = run_example("ppo.py", game, *flags, monkeypatch=monkeypatch)
    assert result.mean > least
    assert result.illegal == 0
