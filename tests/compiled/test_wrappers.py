"""Wrappers are compiled from their own source."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from little_envs import Drift, Parts, Walk
from synced import MODES, Pair

import vecsim

pytestmark = pytest.mark.unoptimised


class Shaped(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.best = 0.0

    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        self.last = observation[0]
        return observation, info

    def step(self, action):
        total = 0.0
        for _ in range(2):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward + observation[0] - self.last
            self.last = observation[0]
            if terminated or truncated:
                break
        self.best = max(self.best, total)
        info["best"] = self.best
        return observation, total, terminated, truncated, info


class Mirrored(gymnasium.ActionWrapper):
    def action(self, action):
        return 2 - action


class Idling(gymnasium.Wrapper):
    def reset(self, **keywords):
        observation, info = self.env.reset(**keywords)
        for _ in range(self.np_random.integers(4)):
            observation, _, terminated, truncated, info = self.env.step(1)
            if terminated or truncated:
                observation, info = self.env.reset()
        return observation, info


def w(wrapper, *arguments, **keywords):
    return lambda env: wrapper(env, *arguments, **keywords)


LOW, HIGH = np.float32([-1, -1]), np.float32([1, 1])
STACKS = {
    "own": (Walk, [Idling, Shaped, Mirrored, w(wrappers.TimeLimit, 3), w(wrappers.ClipReward, -1, 1)]),
    "usual": (
        Drift,
        [
            wrappers.FlattenObservation,
            wrappers.ClipAction,
            wrappers.NormalizeObservation,
            lambda env: wrappers.TransformObservation(
                env, lambda seen: np.clip(seen, -2, 2), env.observation_space
            ),
            w(wrappers.NormalizeReward, gamma=0.9),
            w(wrappers.TransformReward, lambda reward: np.clip(reward, -3, 3)),
        ],
    ),
    "frames": (
        Walk,
        [w(wrappers.TimeLimit, 9), wrappers.TimeAwareObservation, w(wrappers.FrameStackObservation, 3)],
    ),
    "flat": (Parts, [w(wrappers.FilterObservation, ["lamps", "inner", "dice"]), wrappers.FlattenObservation]),
}
MORE = {
    "rescale": (Drift, [w(wrappers.RescaleAction, LOW, HIGH), w(wrappers.RescaleObservation, LOW, HIGH)]),
    "sticky": (Walk, [w(wrappers.StickyAction, 0.4)]),
    "sticky for long": (Drift, [w(wrappers.StickyAction, 0.4, (1, 3))]),
    "transform": (Walk, [w(wrappers.TransformAction, lambda action: action % 3, spaces.Discrete(9))]),
    "dtype": (Drift, [w(wrappers.DtypeObservation, np.float64), w(wrappers.ReshapeObservation, (2, 1))]),
    "zeros": (Walk, [w(wrappers.FrameStackObservation, 2, padding_type="zero")]),
    "frames of parts": (Parts, [w(wrappers.FrameStackObservation, 2)]),
    "time in a dict": (Walk, [w(wrappers.TimeLimit, 9), w(wrappers.TimeAwareObservation, False, True)]),
    "skip": (Drift, [w(wrappers.MaxAndSkipObservation, 3)]),
    "discrete actions": (Drift, [w(wrappers.DiscretizeAction, 3)]),
    "discrete observations": (Drift, [w(wrappers.DiscretizeObservation, 70)]),
    "one hot": ("FrozenLake-v1", [wrappers.FlattenObservation]),
    "autoreset": (Walk, [wrappers.Autoreset]),
}


@pytest.mark.parametrize(("name", "mode"), [*zip(STACKS, MODES * 2, strict=False)])
def test_a_stack(name, mode, device):
    source, stack = STACKS[name]
    Pair(source, mode=mode, wrappers=stack, device=device).play(60)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")  # in the `__init__` of a Box
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", STACKS | MORE)
def test_every_stack(name, mode, device):
    source, stack = (STACKS | MORE)[name]
    Pair(source, mode=mode, wrappers=stack, device=device).play(200)


@pytest.mark.parametrize("mode", MODES[:2])
def test_episodes_are_recorded(mode, device):
    pair = Pair(Walk, mode=mode, wrappers=[wrappers.RecordEpisodeStatistics], device=device)
    pair.ignored = ["t"]
    pair.play(40)
    while "episode" not in (info := (info := pair.step(np.full(3, 2))[4]).get("final_info", info)):
        pass
    seconds = info["episode"]["t"][info["_episode"]]
    assert ((seconds >= 0) & (seconds < 100)).all()
    with pytest.raises(AttributeError, match=r"keep=\('return_queue',\)"):
        pair.ours.get_attr("return_queue")


def test_a_kept_log_under_many_wrappers_that_pass_calls_on():
    stack = [*[gymnasium.Wrapper] * 10, wrappers.RecordEpisodeStatistics]
    ours = vecsim.make_vec(Walk, 1, wrappers=stack, keep=["return_queue"], device="cpu")
    theirs = gymnasium.vector.SyncVectorEnv([lambda: wrappers.RecordEpisodeStatistics(Walk())])
    for envs in (ours, theirs):
        envs.reset(seed=0)
        for _ in range(60):
            envs.step(np.full(1, 2))
    assert ours.get_attr("return_queue") == theirs.get_attr("return_queue")
    assert len(ours.get_attr("return_queue")[0]) > 1


def test_a_refusal_leads_into_the_wrapper_and_names_nothing_else():
    class Printing(wrappers.TransformObservation):
        def reset(self, **keywords):
            return self.env.reset(**keywords)[0], input()

    with pytest.raises(vecsim.TranslationError, match="input") as raised:
        vecsim.make_vec(Parts, wrappers=[lambda env: Printing(env, dict, None)])
    assert "has no attribute" not in str(raised.value)


def test_evaluate_sees_through_wrappers(device):
    doubled = wrappers.TransformReward(wrappers.RecordEpisodeStatistics(Walk()), lambda reward: 2 * reward)
    plain, twice = (
        vecsim.stats.evaluate(env, episodes=200, device=device, quiet=True) for env in (Walk(), doubled)
    )
    assert twice.mean == pytest.approx(2 * plain.mean)
