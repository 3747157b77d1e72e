"""Continuous Mountain Car: drive a weak car out of a valley, on as little fuel as possible.

The rules are those of gymnasium's MountainCarContinuous-v0, with the physical constants as parameters.
"""

import math

import numpy as np
from gymnasium.spaces import Box
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, scenes

LEFT, RIGHT, GOAL = -1.2, 0.6, 0.45
FASTEST = 0.07


class MountainCarContinuous(Game):
    parameters = ("gravity", "force")
    float_type = np.float32

    def __init__(self) -> None:
        low, high = np.array([[LEFT, -FASTEST], [RIGHT, FASTEST]], np.float32)
        self.observation_space = Box(low, high)
        self.action_space = Box(-1, 1, (1,))
        self.max_turns = 999
        self.gravity, self.force = 0.0025, 0.0015
        self.x = self.speed = 0.0

    def reset(self, random: Generator) -> None:
        self.x, self.speed = random.uniform(-0.6, -0.4), 0.0

    def step(self, action: NDArray[np.float32], random: Generator) -> tuple[float, bool]:
        throttle = float(action[0])
        pull = min(max(throttle, -1.0), 1.0) * self.force - self.gravity * math.cos(3 * self.x)
        self.speed = min(max(self.speed + pull, -FASTEST), FASTEST)
        self.x = min(max(self.x + self.speed, LEFT), RIGHT)
        if self.x == LEFT and self.speed < 0:
            self.speed = 0.0
        has_arrived = self.x >= GOAL and self.speed >= 0
        fuel = 0.1 * throttle * throttle  # also for throttle beyond the limit
        return (100.0 if has_arrived else 0.0) - fuel, has_arrived

    def observe(self) -> tuple[float, ...]:
        return self.x, self.speed

    @staticmethod
    def flaws(x: NDArray[np.float32], speed: NDArray[np.float32]) -> Flaws:
        return {
            f"`x` must be from {LEFT} to {RIGHT}": (x < LEFT) | (x > RIGHT),
            f"`speed` must be from {-FASTEST} to {FASTEST}": abs(speed) > FASTEST,
        }

    def render(self) -> canvas.Picture:
        return scenes.valley(self.x, GOAL, canvas.ORANGE)
