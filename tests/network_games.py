"""Little games for the tests of networks."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple


class Medley(gymnasium.Env):
    """It has a part of every kind in its observation and its action."""

    observation_space = Dict(
        cells=Box(-2, 3, (2, 3), np.int8),
        far=Box(0, 1000, (2,), np.int64),
        name=Text(4),
        pair=Tuple((Discrete(40, start=3), MultiBinary(3))),
        real=Box(-np.inf, np.inf, (3,), np.float64),
    )
    action_space = Dict(
        dial=Box(np.float32([-2, 0]), np.float32([2, np.inf])),
        kind=Discrete(3, start=-1),
        keys=MultiDiscrete([2, 5]),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.turn = 0
        return self.seen(), {}

    def step(self, action):
        self.turn += 1
        reward = float(action["dial"][0]) + int(action["kind"]) * int(action["keys"][1])
        return self.seen(), reward, self.np_random.random() < 0.1, self.turn == 4, {}

    def seen(self):
        random = self.np_random
        return {
            "cells": random.integers(-2, 4, (2, 3)).astype(np.int8),
            "far": random.integers(0, 1001, 2),
            "name": "Ada",
            "pair": (int(random.integers(3, 43)), random.integers(0, 2, 3).astype(np.int8)),
            "real": 50 + 1e-3 * random.random(3),
        }


class Cue(gymnasium.Env):
    """It shows a sign, and pays for naming that three steps later."""

    observation_space, action_space = Discrete(4), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign, self.turn = int(self.np_random.integers(3)), 0
        return self.sign, {}

    def step(self, action):
        self.turn += 1
        return 3, float(self.turn == 4 and action == self.sign), self.turn == 4, False, {}
