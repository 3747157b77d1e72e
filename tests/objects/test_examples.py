"""The examples with objects, and gymnasium's own wrappers with a deque, give SyncVectorEnv's episodes."""

import collections
import functools
import runpy

import gymnasium
import numpy as np
import pytest
from helpers import ROOT
from synced import MODES, Pair

import vecsim

pytestmark = pytest.mark.unoptimised


@pytest.mark.parametrize(("name", "mode"), [*zip(("Shooter", "Queueing", "Trading"), MODES, strict=True)])
def test_an_example(name, mode, device):
    if name == "Trading":
        pytest.importorskip("pandas")
    kind = runpy.run_path(str(ROOT / "examples" / f"{name.lower()}.py"))[name]
    assert Pair(kind, mode=mode, device=device).play(300).episodes >= 6


def test_check_lets_an_env_truncate_its_own_episodes():
    report = vecsim.check_game(ROOT / "examples" / "queueing.py", num_games=2, steps=150, device="cpu")
    assert "2 episodes ended" in report


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("FrameStackObservation", {"stack_size": 4}),
        pytest.param(
            "FrameStackObservation", {"stack_size": 4, "padding_type": "zero"}, marks=pytest.mark.slow
        ),
        pytest.param("DelayObservation", {"delay": 2}, marks=pytest.mark.slow),
    ],
)
def test_wrappers_with_a_deque(name, keywords, device):
    wrapper = functools.partial(getattr(gymnasium.wrappers, name), **keywords)
    pair = Pair("CartPole-v1", wrappers=[wrapper], device=device)
    pair.tolerance = 1e-6
    assert pair.play(100).episodes > 6


class Ordered(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Dict(x=action_space, y=gymnasium.spaces.Box(0, 9, (2,)))

    def reset(self, *, seed=None, options=None):
        return collections.OrderedDict([("x", 0), ("y", np.zeros(2, np.float32))]), collections.OrderedDict()

    def step(self, action):
        seen = collections.OrderedDict(x=int(action))
        seen["y"] = np.full(2, isinstance(seen, collections.OrderedDict), np.float32)
        return seen, 0.0, bool(action), False, collections.OrderedDict(taken=action)


def test_an_observation_and_an_info_may_be_ordered_dicts():
    Pair(Ordered, device="cpu").play(20)
