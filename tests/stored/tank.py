"""The environment of snapshot-4-tank.py.npz, which holds every kind of thing that an Env keeps."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Tank(gymnasium.Env):
    observation_space = spaces.Dict(level=spaces.Box(-99, 99, (1,)), rain=spaces.Discrete(3))
    action_space = spaces.Discrete(2, start=1)

    def __init__(self):
        self.weather, self.years = np.random.RandomState(3), 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.marks, self.years = np.float32(self.np_random.random()), np.zeros(40), self.years + 1
        return {"level": [self.level], "rain": 0}, {}

    def step(self, action):
        rain = self.weather.randint(3)
        self.level = self.level + rain - action * self.np_random.random()
        self.marks[self.np_random.integers(40)] = 1
        info = {"marks": self.marks.sum(), "years": self.years}
        return {"level": [self.level], "rain": rain}, self.level, abs(self.level) > 3, False, info
