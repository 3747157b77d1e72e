"""Under wrappers that repeat, cut or reset, the history holds the episodes that the trainer saw end."""

import copy
import gc
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode
from helpers import DUEL, FORAGE, HEADERS, host
from numpy.testing import assert_array_equal

from vecsim.envs import Env, VectorEnv

pytestmark = pytest.mark.unoptimised

STROLL, NONSTOP = HEADERS / "stroll.h", {"break_when_any_done": False}


def assert_history(sim, returns, truncated):
    """A stroll's score, its length and its measure are the same number."""
    totals, returns = sim.history.totals, np.array(returns, int)
    assert len(returns) >= 5
    assert (totals.count, totals.truncated) == (len(returns), np.sum(truncated))
    assert totals.sum == totals.turns == sim.history.measures["walked"].sum() == returns.sum()
    assert (sim.history.worst.score, sim.history.best.score) == (returns.min(), returns.max())


def assert_rollout(sim, rollout):
    """It adds up the rewards in plain Python, and trusts only the flags."""
    after, episodes = rollout["next"], []
    columns = [host(after[key])[..., 0] for key in ("reward", "done", "terminated", ("measures", "walked"))]
    for game in zip(*columns, strict=True):
        total = 0
        for reward, done, terminated, walked in zip(*game, strict=True):
            total += reward
            assert reward > 0  # or else the game stood still
            assert walked == (total if done else 0)
            if done:
                episodes.append((total, not terminated))
                total = 0
    assert_history(sim, *zip(*episodes, strict=True))


@pytest.fixture
def strolls(rl, device):
    from vecsim.envs.torchrl import Env

    return Env(STROLL, 300, device=device, seed=0)


def to_doubles(rl):
    import torch

    return rl.DTypeCastTransform(torch.float32, torch.float64)


TRANSFORMS = {
    "skip": lambda rl: [rl.FrameSkipTransform(3)],
    "count": lambda rl: [rl.StepCounter(4), rl.RewardSum()],
    "skip, count": lambda rl: [rl.FrameSkipTransform(2), rl.StepCounter(2)],
    "count, skip": lambda rl: [rl.StepCounter(2), rl.FrameSkipTransform(2)],
    "cast, count": lambda rl: [to_doubles(rl), rl.StepCounter(4)],
    "count, copy": lambda rl: [rl.StepCounter(4), rl.ExcludeTransform("action_mask")],
}


@pytest.mark.parametrize("transforms", TRANSFORMS.values(), ids=TRANSFORMS)
def test_a_rollout_under_torchrls_transforms(rl, strolls, transforms):
    rollout = rl.TransformedEnv(strolls, rl.Compose(*transforms(rl))).rollout(12, **NONSTOP)
    assert_rollout(strolls.simulator, rollout)


def test_a_cut_episode_is_in_the_row_of_the_step_that_cut_it(rl, strolls):
    from vecsim.envs.torchrl import Env

    limited = Env(STROLL, 300, device=strolls.device, seed=0, max_episode_steps=4)
    for env in (limited, rl.TransformedEnv(strolls, rl.StepCounter(4))):
        env.rollout(12, **NONSTOP)
    ours, theirs = strolls.simulator, limited.simulator
    assert_array_equal(ours.history.since(0).fields, theirs.history.since(0).fields)
    for name in ("ended", "terminated", "final_boards", "final_legal", "final_scores", "final_turns"):
        assert_array_equal(host(getattr(ours, name)), host(getattr(theirs, name)), err_msg=name)


def test_a_transform_may_terminate_an_episode_in_place(rl, strolls):
    class Tired(rl.Transform):
        def _step(self, now, after):
            for flag in ("done", "terminated"):
                after[flag][after["observation"] == 3] = True
            return after

    assert_rollout(strolls.simulator, rl.TransformedEnv(strolls, Tired()).rollout(12, **NONSTOP))
    assert (strolls.simulator.history.best.score, strolls.simulator.history.totals.truncated) == (3, 0)


@pytest.mark.filterwarnings("ignore:::torchrl")
@pytest.mark.parametrize("copies", [False, True])
def test_a_collector_that_cuts(rl, strolls, copies):
    from torchrl.collectors import Collector

    env = rl.TransformedEnv(strolls, rl.ExcludeTransform("action_mask")) if copies else strolls
    collector = Collector(env, frames_per_batch=3600, total_frames=3600, max_frames_per_traj=4)
    (batch,) = collector
    assert_rollout(strolls.simulator, batch)


@pytest.mark.filterwarnings("ignore:::torchrl")
def test_a_collectors_plain_resets_record_nothing(rl, strolls):
    from torchrl.collectors import Collector

    collector = Collector(
        strolls, frames_per_batch=1800, total_frames=5400, max_frames_per_traj=4, reset_at_each_iter=True
    )
    afters = [batch["next"][batch["next", "done"][..., 0]] for batch in collector]
    lengths, ends = (
        np.vstack([host(each[key]) for each in afters])[:, 0] for key in ("step_count", "terminated")
    )
    assert_history(strolls.simulator, lengths, ~ends)


@pytest.mark.parametrize("how", ["maybe_reset", "reset"])
@pytest.mark.parametrize("is_bare", [False, True])
def test_a_loop_of_ones_own_that_cuts(rl, strolls, how, is_bare):
    env = strolls if is_bare else rl.TransformedEnv(strolls, rl.StepCounter(4))
    now, episodes = env.reset(), []
    for _ in range(12):
        after = (step := env.step(env.rand_action(now)))["next"]
        if is_bare:
            after["done"][after["observation"] == 4] = True
        done = after["done"][:, 0]
        episodes += zip(
            after["observation"][done].tolist(), (~after["terminated"][done]).tolist(), strict=True
        )
        now = env.step_mdp(step)
        now = env.reset(now.set("_reset", now["done"].clone())) if how == "reset" else env.maybe_reset(now)
    assert_history(strolls.simulator, *zip(*episodes, strict=True))


def test_a_transform_within_a_serial_env(rl, strolls):
    env = rl.SerialEnv(1, lambda: rl.TransformedEnv(strolls, rl.StepCounter(4)))
    after = env.rollout(12, **NONSTOP)["next"]
    env.reset()
    done = after["done"]
    assert_history(strolls.simulator, host(after["step_count"][done]), host(~after["terminated"][done]))


def test_torchrls_plain_resets_record_nothing(rl, strolls):
    env = rl.TransformedEnv(strolls, rl.StepCounter(50))
    rollout = env.rollout(3, **NONSTOP)
    now = env.maybe_reset(env.step_mdp(rollout[:, -1]))
    env.reset(now.set("_reset", ~now["done"]))
    assert_rollout(strolls.simulator, rollout)


def test_a_cut_game_stands_still_until_it_is_reset_and_so_does_its_copy(rl, strolls):
    rl.TransformedEnv(strolls, rl.StepCounter(4)).rollout(9, break_when_all_done=True)
    totals = strolls.simulator.history.totals
    assert totals.count == 300 > totals.truncated > 0
    for env in (pickle.loads(pickle.dumps(strolls)), copy.deepcopy(strolls), strolls):
        after = env.step(env.rand_action())["next"]
        assert (after["done"].all(), after["reward"].any()) == (True, False)
        assert env.simulator.history.totals.count == 300
        env.simulator.reset()
        assert env.step(env.rand_action())["next", "reward"].all()


@pytest.mark.parametrize(("game", "keywords"), [(FORAGE, {}), (DUEL, {"opponent": "random"})])
def test_a_cut_among_several_players_is_what_a_limit_gives(rl, device, game, keywords):
    from vecsim.envs.torchrl import Env

    cut, limited = (
        Env(game, 20, device=device, seed=0, max_episode_steps=limit, **keywords) for limit in (None, 2)
    )
    expected = limited.rollout(9, **NONSTOP)

    def replay(now, actions=iter(expected[limited.action_key].unbind(1))):  # noqa: B008
        return now.set(limited.action_key, next(actions))

    rollout = rl.TransformedEnv(cut, rl.StepCounter(2)).rollout(9, replay, trust_policy=True, **NONSTOP)
    for key, tensor in expected.items(True, True):
        assert_array_equal(host(rollout[key]), host(tensor), err_msg=str(key))
    assert cut.simulator.history.totals == limited.simulator.history.totals
    assert cut.simulator.history.totals.truncated > 0


def test_a_cut_does_not_wait(rl, cupy):
    import torch

    from vecsim.envs.torchrl import Env

    def step_and_cut(now):
        now = env.step_mdp(env.step(env.rand_action(now)))
        now["done"].fill_(True)
        env.maybe_reset(now)

    env = Env(STROLL, 50, device="cuda")
    step_and_cut(env.reset())  # loading a kernel waits
    start = env.reset(seed=0)
    gc.collect()  # freeing another simulator might wait
    torch.cuda._sleep(1_000_000_000)
    (slept := torch.cuda.Event()).record()
    step_and_cut(start)
    assert not slept.query()
    assert env.simulator.history.totals.count == 50


SPEC = gymnasium.envs.registration.EnvSpec("Stroll-v0", "vecsim.envs:Env", kwargs={"game": STROLL})


def test_a_single_env_that_is_repeated_cut_and_reset():
    env = wrappers.MaxAndSkipObservation(gymnasium.make(SPEC, max_episode_steps=5), 2)
    env = wrappers.Autoreset(wrappers.RecordEpisodeStatistics(env))
    env.reset(seed=0)
    episodes = []
    for step in range(100):
        *_, terminated, _, info = env.step(0)
        if "episode" in info:
            assert info["walked"] == info["episode"]["r"]
            episodes.append((info["walked"], not terminated))
        if step % 7 == 6:
            env.reset()
    assert_history(env.unwrapped.simulator, *zip(*episodes, strict=True))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_env_that_is_cut_and_partly_reset(device, mode):
    envs, rng = (
        VectorEnv(STROLL, 8, autoreset_mode=mode, max_episode_steps=5, device=device),
        np.random.default_rng(0),
    )
    envs.reset(seed=0)
    returns, episodes = np.zeros(8), []
    for _ in range(40):
        _, rewards, terminated, truncated, _ = envs.step(np.zeros(8, int))
        returns += rewards
        done, mask = terminated | truncated, rng.random(8) < 0.1
        episodes += zip(returns[done], ~terminated[done], strict=True)
        returns[done | mask] = 0
        envs.reset(options={"reset_mask": mask | done if mode is AutoresetMode.DISABLED else mask})
    assert_history(envs.simulator, *zip(*episodes, strict=True))


def test_stable_baselines3s_wrappers():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from vecsim.envs.sb3 import VecEnv

    base = VecEnv(STROLL, 8, max_episode_steps=5, seed=0)
    envs, episodes = vec_env.VecNormalize(base, norm_obs=False), []
    for _ in range(3):
        envs.reset()
        for _ in range(13):
            *_, infos = envs.step(np.zeros(8, int))
            episodes += [(info["episode"]["r"], info["TimeLimit.truncated"]) for info in infos if info]
    assert_history(base.simulator, *zip(*episodes, strict=True))


@pytest.mark.filterwarnings("ignore:::tianshou")
def test_tianshous_collector():
    pytest.importorskip("tianshou.algorithm")
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv

    env = Env(STROLL, max_episode_steps=5, mask_in_observation=("obs", "mask"), seed=0)
    collector = Collector(Random(env.action_space), DummyVectorEnv([lambda: env]))
    runs = [collector.collect(n_step=23, reset_before_collect=True) for _ in range(3)]
    totals = env.simulator.history.totals
    assert totals.count == sum(run.n_collected_episodes for run in runs) > totals.truncated > 0
    assert totals.sum == sum(run.returns.sum() for run in runs)


@pytest.fixture
def zoo():
    return pytest.importorskip("vecsim.envs.pettingzoo")


@pytest.mark.parametrize("has_dead_steps", [False, True])
def test_an_episode_that_pettingzoo_ends_for_an_illegal_move(zoo, device, has_dead_steps):
    from pettingzoo.utils.wrappers import TerminateIllegalWrapper

    env = TerminateIllegalWrapper(zoo.AECEnv(DUEL, device=device), illegal_reward=-1)
    for episodes in (1, 2):
        env.reset()
        for action in (2, 2, 2, 2):  # the last takes three stones of one
            env.step(action)
        assert env.last()[2]
        while has_dead_steps and env.agents:
            env.step(None)
        totals = env.unwrapped.simulator.history.totals
        assert (totals.count, totals.turns, totals.truncated) == (episodes, 3 * episodes, 0)


@pytest.mark.parametrize("has_dead_steps", [False, True])
def test_an_aec_episode_is_recorded_if_a_wrapper_truncates_it_but_not_at_a_plain_reset(zoo, has_dead_steps):
    env = zoo.AECEnv(HEADERS / "tug.h", options={"at_once": 0})
    for is_cut in (False, True, False):
        env.reset()
        env.step(np.zeros(env.action_space("player_0").shape))
        if is_cut:
            env.truncations = dict.fromkeys(env.agents, True)
        if is_cut and has_dead_steps:
            env.step(None)
            assert "place" in env.last()[-1]
    env.reset()
    totals = env.simulator.history.totals
    assert (totals.count, totals.turns, totals.truncated) == (1, 1, 1)


def test_a_parallel_env_that_is_reset_by_a_wrapper(zoo):
    from pettingzoo.utils.wrappers import MultiEpisodeParallelEnv

    env, steps = MultiEpisodeParallelEnv(zoo.ParallelEnv(FORAGE, max_turns=2, seed=0), 5), 0
    env.reset()
    while env.agents:
        env.step(dict.fromkeys(env.agents, 0))
        steps += 1
    totals = env.unwrapped.simulator.history.totals
    assert (totals.count, totals.turns, totals.truncated, steps) == (5, 10, 5, 10)
