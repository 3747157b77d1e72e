"""`mask_in_observation`: against the same environment without it, and through other libraries."""

import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import CATCH, DUEL, FORAGE, LANDER, host
from numpy.testing import assert_array_equal, assert_equal

from vecsim.envs import Env, VectorEnv

pytestmark = pytest.mark.unoptimised

TIANSHOU = ("obs", "mask")
MASKED = {"mask_in_observation": True, "max_episode_steps": 5}


def on_host(observation):
    return {key: host(array) for key, array in observation.items()}


def assert_fits_the_stones(observation):
    """In the duel, action a takes a + 1 stones. An episode that the rules end allows everything."""
    stones = observation["observation"]
    assert_array_equal(observation["action_mask"], (np.arange(3) < stones) | (stones == 0))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_matches_sync_vector_env(device, mode):
    ours = VectorEnv(DUEL, 5, autoreset_mode=mode, device=device, **MASKED)
    theirs = SyncVectorEnv([functools.partial(Env, DUEL, **MASKED)] * 5, autoreset_mode=mode)
    assert ours.observation_space == theirs.observation_space
    results, finals = [(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])], []
    for _ in range(30):
        actions = ours.simulator.random_actions().copy()
        (mine, *_, info), (other, _, terminated, truncated, expected) = (
            ours.step(actions),
            theirs.step(actions),
        )
        results.append((mine, other))
        ended = terminated | truncated
        if mode is AutoresetMode.DISABLED and ended.any():
            results.append(tuple(envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs)))
        if mode is AutoresetMode.SAME_STEP:
            finals += [(info["final_obs"], env, expected["final_obs"][env]) for env in np.flatnonzero(ended)]
    for mine, other in results:  # only now, to show that they last
        assert mine in ours.observation_space
        assert_equal(mine, other)
        assert_fits_the_stones(mine)
    for mine, env, other in finals:
        assert_equal({key: rows[env] for key, rows in mine.items()}, other)
    assert any(not other["action_mask"].all() for *_, other in finals) == (mode is AutoresetMode.SAME_STEP)


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("array", ["numpy", "torch", "cupy"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_holds_the_infos_mask_in_every_kind_of_array(device, mode, array, copy):
    if array == "cupy" and device == "cpu":
        pytest.skip("CuPy needs a GPU")
    pytest.importorskip(array)
    keywords = {"autoreset_mode": mode, "max_episode_steps": 3, "seed": 0}
    envs = VectorEnv(
        FORAGE, 4, mask_in_observation=TIANSHOU, device=device, array=array, copy=copy, **keywords
    )
    envs, plain = pickle.loads(pickle.dumps(envs)), VectorEnv(FORAGE, 4, device="cpu", **keywords)
    (first, _), (boards, info) = envs.reset(), plain.reset()
    assert_equal(start := on_host(first), {"obs": boards, "mask": info["action_mask"]})
    for _ in range(3):
        actions = plain.simulator.random_actions().reshape(-1)
        (observation, *_, ours), (boards, *_, info) = envs.step(actions), plain.step(actions)
        assert_equal(on_host(observation), {"obs": boards, "mask": info["action_mask"]})
        assert {type(each) for each in observation.values()} == {type(envs.simulator.boards)}
        assert on_host(observation) in envs.observation_space
    assert_equal(on_host(first), start if copy else on_host(observation))
    if mode is AutoresetMode.SAME_STEP:
        expected = {"obs": info["final_obs"], "mask": info["final_info"]["action_mask"]}
        assert_equal(on_host(ours["final_obs"]), expected)
        ours["final_obs"].clear()  # as a wrapper might
        for _ in range(3):
            *_, ours = envs.step(envs.simulator.random_actions().reshape(-1))
        assert ours["final_obs"].keys() == expected.keys()


def test_the_mask_stays_with_its_board_through_wrappers_of_one_env():
    check_env(gymnasium.make("vecsim:vecsim/2048-v0", mask_in_observation=True).unwrapped)
    env = wrappers.FrameStackObservation(wrappers.DelayObservation(Env(DUEL, **MASKED), 1), 3)
    flat = wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(Env(DUEL, **MASKED)))
    env.reset(seed=0), flat.reset(seed=0)
    for action in (2, 2, 1, 0):
        frames, vector = env.step(action)[0], flat.step(action)[0]
    assert_equal(frames, {"observation": [[7], [4], [2]], "action_mask": [[1, 1, 1], [1, 1, 1], [1, 1, 0]]})
    assert vector.tolist() == [1, 1, 0, 0]


def test_the_mask_stays_with_its_board_through_wrappers_of_a_vector_env():
    vector, make = wrappers.vector, functools.partial(VectorEnv, DUEL, 2, device="cpu", **MASKED)
    flat = vector.NormalizeReward(vector.FlattenObservation(vector.RecordEpisodeStatistics(make())))
    only = vector.FilterObservation(make(), ["action_mask"])
    listed = vector.DictInfoToList(make(autoreset_mode="SameStep", max_episode_steps=3))
    results = []
    for envs in (flat, only, listed):
        envs.reset(seed=0)
        results.append([envs.step(np.array(actions)) for actions in ([2, 2], [2, 2], [2, 1])][-1])
    assert results[0][0].tolist() == [[1, 1, 0, 0], [2, 1, 1, 0]]
    assert_equal(results[1][0], {"action_mask": [[1, 0, 0], [1, 1, 0]]})
    assert_equal(results[2][-1][1]["final_obs"], {"observation": [2], "action_mask": [1, 1, 0]})


def test_the_vec_env_matches_dummy_vec_env_and_trains():
    maskable = pytest.importorskip("sb3_contrib").MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    from vecsim.envs.sb3 import VecEnv

    keywords = MASKED | {"opponent": "random", "max_episode_steps": 2, "seed": 0}
    ours, masks = VecEnv(DUEL, 8, **keywords), set()
    theirs = DummyVecEnv([functools.partial(Env, DUEL, first_game=i, **keywords) for i in range(8)])
    assert ours.observation_space == theirs.observation_space
    assert_equal(ours.reset(), dict(theirs.reset()))
    for _ in range(10):
        actions = ours.simulator.random_actions().copy()
        (mine, _, dones, infos), (other, *_, expected) = ours.step(actions), theirs.step(actions)
        assert mine["action_mask"].dtype == np.int8
        assert_equal(mine, dict(other))
        for env in np.flatnonzero(dones):
            assert_equal(last := infos[env]["terminal_observation"], expected[env]["terminal_observation"])
            masks.add(last["action_mask"].sum())
    assert masks == {1, 2, 3}
    envs = VecNormalize(ours, norm_obs_keys=["observation"])
    maskable("MultiInputPolicy", envs, n_steps=8, n_epochs=1, seed=0, device="cpu").learn(64)
    assert ours.simulator.history.totals.illegal == 0


@pytest.mark.filterwarnings("ignore:::tianshou")
@pytest.mark.parametrize("keys", [TIANSHOU, False])
def test_tianshous_dqn_explores_within_the_mask_only_if_it_is_in_the_observation(keys):
    pytest.importorskip("tianshou.algorithm")
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net

    singles = [Env(DUEL, opponent="random", mask_in_observation=keys, first_game=i, seed=0) for i in range(4)]
    policy = DiscreteQLearningPolicy(
        model=Net(state_shape=1, action_shape=3), action_space=singles[0].action_space, eps_inference=0.5
    )
    envs = DummyVectorEnv([lambda env=env: env for env in singles])
    collector = Collector(policy, envs, exploration_noise=True)
    collector.collect(n_step=800, reset_before_collect=True)
    assert any(env.simulator.history.totals.illegal for env in singles) == (not keys)
    if keys:
        batch, _ = collector.buffer.sample(0)
        for seen in (batch.obs, batch.obs_next):
            assert_fits_the_stones({"observation": seen.obs, "action_mask": seen.mask})


@pytest.mark.parametrize("make", [Env, functools.partial(VectorEnv, device="cpu")], ids=["single", "vector"])
def test_a_wrong_option_gets_a_clear_error(make):
    for wrong in ("ab", 1, None, ("obs",), ("obs", 1), ("a", "b", "c")):
        with pytest.raises(TypeError, match="must be True, False, or the keys of the board and of the mask"):
            make(CATCH, mask_in_observation=wrong)
    with pytest.raises(ValueError, match="two different keys"):
        make(CATCH, mask_in_observation=("obs", "obs"))
    with pytest.raises(TypeError, match="lander has no action masks"):
        make(LANDER, mask_in_observation=True)
    with pytest.raises(ValueError, match="make the environment with mask_in_observation=True"):
        make(CATCH).reset(options={"mask_in_observation": True})
    assert make(CATCH, mask_in_observation=["b", "a"]).reset()[0].keys() == {"a", "b"}
