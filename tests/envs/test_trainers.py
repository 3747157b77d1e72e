"""Stable-Baselines3, PettingZoo and the examples, with the real libraries."""

import gc
import runpy
import sys

import gymnasium
import numpy as np
import pytest
from helpers import CATCH, DUEL, HEADERS, ROOT
from numpy.testing import assert_array_equal

from vecsim.envs import Env

pytestmark = pytest.mark.unoptimised

KUHN, KUHN_VIEWS = HEADERS / "kuhn.h", HEADERS / "kuhn_views.h"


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


@pytest.mark.parametrize(("game", "keywords", "limit"), [(CATCH, {}, 5), (DUEL, {"opponent": "random"}, 3)])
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
    results, endings, rng = [], set(), np.random.default_rng(0)
    for _ in range(60):
        masks = np.stack(ours.env_method("action_masks"))
        assert_array_equal(masks, theirs.env_method("action_masks"), strict=True)
        actions = rng.integers(3, size=12)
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


def briefly_trained(envs):
    from stable_baselines3 import PPO

    return PPO("MlpPolicy", envs, n_steps=16, batch_size=32, n_epochs=1, seed=0, device="cpu").learn(64)


def test_under_vec_normalize_ppo_trains_on_what_it_acted_on(sb3):
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    def floats(game):
        return gymnasium.wrappers.DtypeObservation(Env(CATCH, first_game=game, seed=0), np.float32)

    ours = briefly_trained(VecNormalize(sb3.VecEnv(CATCH, 4))).rollout_buffer
    singles = DummyVecEnv([lambda game=game: floats(game) for game in range(4)])
    singles.seed = lambda _: None  # it would add each game's index to PPO's seed
    theirs = briefly_trained(VecNormalize(singles)).rollout_buffer
    assert (ours.observations % 1).any()
    np.testing.assert_allclose(ours.observations, theirs.observations, atol=1e-4)


@pytest.mark.parametrize("is_normalized", [False, True])
def test_a_model_with_an_int8_space_loads_and_trains_on(sb3, is_normalized, tmp_path):
    """Version 0.1 saved those, and single environments still do."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    singles = DummyVecEnv([lambda: Env(CATCH)] * 4)
    envs = batch = sb3.VecEnv(CATCH, 4)
    briefly_trained(old := VecNormalize(singles) if is_normalized else singles).save(
        path := tmp_path / "model"
    )
    if is_normalized:
        old.save(tmp_path / "statistics")
        envs = VecNormalize.load(tmp_path / "statistics", batch)
    bare = PPO.load(path, device="cpu")
    assert bare.observation_space.dtype == np.int8
    bare.set_env(envs)
    for model in (bare, PPO.load(path, envs, device="cpu")):
        assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128
    widened = PPO.load(
        path, envs, device="cpu", custom_objects={"observation_space": batch.observation_space}
    )
    assert (widened.learn(64).rollout_buffer.observations % 1).any() == is_normalized


def test_a_model_of_the_vec_env_loads_against_the_same_game_only(sb3, tmp_path):
    from stable_baselines3 import PPO

    briefly_trained(sb3.VecEnv(CATCH, 4)).save(path := tmp_path / "model")
    for envs in (sb3.VecEnv(CATCH, 2), Env(CATCH)):
        space = PPO.load(path, envs, device="cpu").observation_space
    for low, high, shape in ((0, 3, (10, 5)), (-1, 2, (10, 5)), (0, 2, (5, 10))):
        assert gymnasium.spaces.Box(low, high, shape, np.int8) != space


@pytest.mark.parametrize("is_single", [False, True])
def test_maskable_ppo_and_its_evaluation_never_play_an_illegal_move(sb3, is_single):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    envs = Env(DUEL, opponent="random") if is_single else sb3.VecEnv(DUEL, 4, opponent="random")
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(256)
    rewards, _ = evaluate_policy(model, model.get_env(), 64, return_episode_rewards=True)
    assert (len(rewards), set(rewards) - {0}) == (64, {-1, 1})
    assert envs.simulator.history.totals.illegal == 0


def test_misuse_of_the_vec_env_gets_a_clear_error(sb3):
    with pytest.raises(ValueError, match="give an opponent"):
        sb3.VecEnv(DUEL)
    envs = sb3.VecEnv(CATCH, 3)
    envs.set_attr("note", 5)
    assert (envs.get_attr("note", [0, 2]), envs.has_attr("other")) == ([5, 5], False)
    with pytest.raises(ValueError, match="only be set for all"):
        envs.set_attr("note", 6, 1)
    with pytest.raises(AttributeError, match="not 'fly'"):
        envs.env_method("fly")


def test_an_unknown_option_raises_but_in_pettingzoo_warns(sb3, aec):
    envs = sb3.VecEnv(CATCH, 2)
    envs.set_options()
    for call in (
        lambda: envs.set_options({"width": 7}),
        lambda: envs.set_options([{}, {"width": 7}]),
        lambda: envs.set_attr("width", 7),
    ):
        with pytest.raises(ValueError, match="cannot set 'width'"):
            call()
    assert not hasattr(envs, "width")
    with pytest.warns(UserWarning, match="cannot set 'width'") as caught:
        aec(DUEL).reset(options={"width": 7})
    assert [warning.filename for warning in caught] == [__file__]


def test_the_human_mode_prints_each_frame_by_itself(sb3, aec, capsys):
    for env, action, games in (
        (
            sb3.VecEnv(DUEL, 2, opponent="random", seat=0, max_turns=1, render_mode="human"),
            np.array([2, 2]),
            2,
        ),
        (aec(DUEL, render_mode="human"), 2, 1),
    ):
        env.reset()
        assert capsys.readouterr().out.split() == ["10"] * games
        env.step(action)
        assert env.render() is None
        assert capsys.readouterr().out.split() == [str(env.simulator.boards[0, 0])] * 2 * games


# api_test gives this advice on PettingZoo's own board games too, but knows those by name.
@pytest.mark.filterwarnings(
    "ignore:The old environment creation API",  # which api_test itself uses
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    "ignore:Observation numpy array is all zeros",
    "ignore:Observation is a single number",
)
@pytest.mark.parametrize("game", ["connect_four", DUEL, KUHN, KUHN_VIEWS])
def test_pettingzoos_own_checks(aec, game):
    from pettingzoo.test import api_test, seed_test

    api_test(aec(game, render_mode="ansi"), num_cycles=100)
    seed_test(lambda: aec(game), num_cycles=30)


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


@pytest.mark.parametrize("game", [KUHN, KUHN_VIEWS], ids=["mover only", "views"])
def test_an_agent_never_sees_the_others_card(aec, game):
    env = aec(game)
    for seed in range(10):
        env.reset(seed=seed)
        seen = [[env.observe(agent)["observation"].tolist() for agent in env.agents]]
        for action in (0, 1, 1):  # pass, bet, call
            env.step(action)
            seen.append([env.observe(agent)["observation"].tolist() for agent in env.agents])
        a, b = seen[0][0][0], seen[1][1][0]  # the cards, as each saw its own on its first turn
        assert env.rewards["player_0"] == (2 if a > b else -2)
        if game == KUHN_VIEWS:
            assert seen == [[[a, moves], [b, moves]] for moves in range(4)]
        else:
            assert seen == [[[a, 0], [0, 0]], [[a, 0], [b, 1]], [[a, 2], [b, 1]], [[a, 2], [b, 3]]]


def test_pettingzoos_name_takes_its_number_from_the_games_version(aec):
    assert [aec(game).metadata["name"] for game in (KUHN, KUHN_VIEWS)] == [
        "vecsim_kuhn_v0",
        "vecsim_kuhn_views_v1",
    ]


def test_in_an_aec_env_an_illegal_move_loses_and_a_limit_truncates(aec):
    env = aec(DUEL, max_turns=4)
    for actions, rewards, flags in (
        ([2, 2, 2, 2], [1, -1], "terminations"),
        ([0] * 4, [0, 0], "truncations"),
    ):
        env.reset()
        for action in actions:
            env.step(action)
        assert list(env.rewards.values()) == rewards
        assert all(getattr(env, flags).values())
    with pytest.raises(ValueError, match="one player"):
        aec(CATCH)


def test_the_sb3_example_learns(sb3, monkeypatch):
    assert run_example("sb3.py", monkeypatch=monkeypatch).win_rate > 0.85  # random play wins 44%
