"""Lander: fire an engine so as to touch down softly."""

import numpy as np
from gymnasium.spaces import Box

import vecsim


class Lander(vecsim.Game):
    parameters = ("gravity",)  # may change between steps, and differ between games

    def __init__(self, top=10.0):  # ordinary Python, run once; its arguments are the options
        self.observation_space = Box(-np.inf, np.inf, (2,))
        self.action_space = Box(0, 1, (1,))
        self.max_turns = 200
        self.top, self.gravity = top, 1.6
        self.height = self.speed = 0.0

    def reset(self, random):
        self.height, self.speed = random.uniform(5, self.top), 0.0

    def step(self, action, random):
        self.speed += 0.1 * (3 * np.clip(action[0], 0, 1) - self.gravity)
        self.height += 0.1 * self.speed
        landed = self.height <= 0
        return (10 - abs(self.speed) if landed else -0.01), landed

    def observe(self):
        return self.height, self.speed

    def measures(self):
        return {"soft": self.height <= 0 and self.speed > -1}
