"""Pendulum: swing a rod up with a weak motor, and hold it upright.

The rules are those of gymnasium's Pendulum-v1, with the physical constants as parameters.
"""

import math

import numpy as np
from gymnasium.spaces import Box
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas

TICK = 0.05  # seconds
STRONGEST, FASTEST = 2.0, 8.0


class Pendulum(Game):
    parameters = ("gravity", "mass", "length")
    float_type = np.float32

    def __init__(self) -> None:
        limits = np.array([1, 1, FASTEST], np.float32)
        self.observation_space = Box(-limits, limits)
        self.action_space = Box(-STRONGEST, STRONGEST, (1,))
        self.max_turns = 200
        self.gravity, self.mass, self.length = 10.0, 1.0, 1.0
        self.angle = self.spin = 0.0  # 0 is upright

    def reset(self, random: Generator) -> None:
        self.angle = random.uniform(-math.pi, math.pi)
        self.spin = random.uniform(-1, 1)

    def step(self, action: NDArray[np.float32], random: Generator) -> tuple[float, bool]:
        torque = min(max(float(action[0]), -STRONGEST), STRONGEST)
        angle = (self.angle + math.pi) % math.tau - math.pi
        cost = angle * angle + 0.1 * self.spin * self.spin + 0.001 * torque * torque
        turn = (1.5 * self.gravity * math.sin(angle) + 3 * torque / (self.mass * self.length)) / self.length
        self.spin = min(max(self.spin + TICK * turn, -FASTEST), FASTEST)
        self.angle = angle + TICK * self.spin
        return -cost, False

    def observe(self) -> tuple[float, ...]:
        return math.cos(self.angle), math.sin(self.angle), self.spin

    @staticmethod
    def flaws(spin: NDArray[np.float32], **_: object) -> Flaws:
        return {f"`spin` must be from {-FASTEST:g} to {FASTEST:g}": abs(spin) > FASTEST}

    def render(self) -> canvas.Picture:
        view = canvas.Canvas(x=(-1.3, 1.3), y=(-1.3, 1.3), width=320)
        view.disc((0, 0), 1.12, canvas.SAND)
        view.disc((0, 0), 1.09, canvas.PAPER)
        view.disc((0, 1.105), 0.05, canvas.GREEN)
        view.line((0, 0), canvas.towards((0, 0), -self.angle, 0.9), 0.18, canvas.ORANGE)
        view.disc((0, 0), 0.05, canvas.INK)
        return view.pixels
