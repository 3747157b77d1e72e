"""A large batch's observations are copied by the threads that wrote them."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Text, Tuple
from gymnasium.utils.env_checker import data_equivalence
from helpers import slow

import vecsim
from vecsim.backends import limits

pytestmark = pytest.mark.unoptimised


class Signs(gymnasium.Env):
    """Its parts take each width of copy, and its text changes on only some steps."""

    action_space = Discrete(2)
    observation_space = Dict(
        a=Text(8),
        b=Box(0, 255, (37,), np.uint8),
        c=Tuple((Box(0, 255, (3,), np.uint8), Text(8), Discrete(300))),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.turn, self.sign = 0, "stop"
        return self.seen(), {}

    def step(self, action):
        self.turn += 1
        if self.turn % 3 == 0 and action:
            self.sign = "go" if self.sign == "stop" else "stop"
        return self.seen(), 0.0, False, False, {}

    def seen(self):
        drawn = self.np_random.integers(200)
        cells = (np.arange(37) + drawn).astype(np.uint8)
        return {"a": "always", "b": cells, "c": (cells[:3], self.sign, int(drawn))}


@pytest.mark.parametrize(("threads", "copy"), [(4, True), (4, False), slow(1, True)])
def test_each_part_and_string_is_gymnasiums(threads, copy, monkeypatch):
    monkeypatch.setattr(limits, "cores", lambda: 4)
    envs = vecsim.make_vec(Signs, 4100, device="cpu", threads=threads, copy=copy, verify=False)
    plain, random = gymnasium.vector.SyncVectorEnv([Signs] * 4100), np.random.default_rng(0)
    pairs = [(envs.reset(seed=0)[0], plain.reset(seed=0)[0])]
    for actions in random.integers(2, size=(6, 4100)):
        assert data_equivalence(*pairs[-1], exact=True)
        pairs.append((envs.step(actions)[0], plain.step(actions)[0]))
    assert all(data_equivalence(*pair, exact=True) for pair in (pairs if copy else pairs[-1:]))
