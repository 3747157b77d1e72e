"""Mountain Car: rock a weak car back and forth until it climbs out of a valley.

The rules are those of gymnasium's MountainCar-v0, with the physical constants as parameters.
"""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, scenes

LEFT, RIGHT, GOAL = -1.2, 0.6, 0.5
FASTEST = 0.07


class MountainCar(Game):
    parameters = ("gravity", "force")
    float_type = np.float32
    action_names = ("left", "coast", "right")

    def __init__(self) -> None:
        low, high = np.array([[LEFT, -FASTEST], [RIGHT, FASTEST]], np.float32)
        self.observation_space = Box(low, high)
        self.action_space = Discrete(3)
        self.max_turns = 200
        self.gravity, self.force = 0.0025, 0.001
        self.x = self.speed = 0.0

    def reset(self, random: Generator) -> None:
        self.x, self.speed = random.uniform(-0.6, -0.4), 0.0

    def step(self, action: int, random: Generator) -> tuple[float, bool]:
        pull = (action - 1.0) * self.force - self.gravity * math.cos(3 * self.x)
        self.speed = min(max(self.speed + pull, -FASTEST), FASTEST)
        self.x = min(max(self.x + self.speed, LEFT), RIGHT)
        if self.x == LEFT and self.speed < 0:
            self.speed = 0.0
        return -1.0, self.x >= GOAL and self.speed >= 0

    def observe(self) -> tuple[float, ...]:
        return self.x, self.speed

    @staticmethod
    def flaws(x: NDArray[np.float32], speed: NDArray[np.float32]) -> Flaws:
        return {
            f"`x` must be from {LEFT} to {RIGHT}": (x < LEFT) | (x > RIGHT),
            f"`speed` must be from {-FASTEST} to {FASTEST}": abs(speed) > FASTEST,
        }

    def render(self) -> canvas.Picture:
        return scenes.valley(self.x, GOAL, canvas.BLUE)
