"""Acrobot: swing the tip of two hanging links above a line, with a motor only at the joint between them.

The rules are those of gymnasium's Acrobot-v1, with the physical constants as parameters.
"""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas

TICK = 0.2  # seconds
FASTEST_1, FASTEST_2 = 4 * math.pi, 9 * math.pi

Motion = tuple[float, float, float, float]  # two angles and their spins, or the rates at which these change


def advanced(motion: Motion, rates: Motion, time: float) -> Motion:
    return (
        motion[0] + time * rates[0],
        motion[1] + time * rates[1],
        motion[2] + time * rates[2],
        motion[3] + time * rates[3],
    )


class Acrobot(Game):
    parameters = ("gravity", "mass_1", "mass_2", "length_1", "centre_1", "centre_2", "inertia", "torque")
    float_type = np.float32
    action_names = ("clockwise", "coast", "anticlockwise")

    def __init__(self) -> None:
        limits = np.array([1, 1, 1, 1, FASTEST_1, FASTEST_2], np.float32)
        self.observation_space = Box(-limits, limits)
        self.action_space = Discrete(3)
        self.max_turns = 500
        self.gravity, self.torque = 9.8, 1.0
        self.mass_1 = self.mass_2 = self.length_1 = self.inertia = 1.0
        self.centre_1 = self.centre_2 = 0.5  # of mass, from the link's joint
        self.angle_1 = self.angle_2 = 0.0  # the upper link's from straight down, the lower's from the upper
        self.spin_1 = self.spin_2 = 0.0

    def reset(self, random: Generator) -> None:
        self.angle_1 = random.uniform(-0.1, 0.1)
        self.angle_2 = random.uniform(-0.1, 0.1)
        self.spin_1 = random.uniform(-0.1, 0.1)
        self.spin_2 = random.uniform(-0.1, 0.1)

    def step(self, action: int, random: Generator) -> tuple[float, bool]:
        torque = (action - 1.0) * self.torque
        # One step of the classic Runge-Kutta method.
        start = (self.angle_1, self.angle_2, self.spin_1, self.spin_2)
        k1 = self.rates(start, torque)
        k2 = self.rates(advanced(start, k1, TICK / 2), torque)
        k3 = self.rates(advanced(start, k2, TICK / 2), torque)
        k4 = self.rates(advanced(start, k3, TICK), torque)
        total = advanced(advanced(advanced(k1, k2, 2.0), k3, 2.0), k4, 1.0)
        angle_1, angle_2, spin_1, spin_2 = advanced(start, total, TICK / 6)

        self.angle_1 = (angle_1 + math.pi) % math.tau - math.pi
        self.angle_2 = (angle_2 + math.pi) % math.tau - math.pi
        self.spin_1 = min(max(spin_1, -FASTEST_1), FASTEST_1)
        self.spin_2 = min(max(spin_2, -FASTEST_2), FASTEST_2)
        is_above = -math.cos(self.angle_1) - math.cos(self.angle_1 + self.angle_2) > 1
        return (0.0 if is_above else -1.0), is_above

    def rates(self, motion: Motion, torque: float) -> Motion:
        """Solves the equations of motion, [[whole, shared], [shared, lower]] @ turns = torques."""
        angle_1, angle_2, spin_1, spin_2 = motion
        coupling = self.mass_2 * self.length_1 * self.centre_2
        along, across = coupling * math.cos(angle_2), coupling * math.sin(angle_2)
        upper = self.inertia + self.mass_1 * self.centre_1 * self.centre_1
        lower = self.inertia + self.mass_2 * self.centre_2 * self.centre_2
        whole = upper + lower + self.mass_2 * self.length_1 * self.length_1 + 2 * along
        shared = lower + along

        moment = self.mass_1 * self.centre_1 + self.mass_2 * self.length_1
        weight_2 = self.gravity * self.mass_2 * self.centre_2 * math.sin(angle_1 + angle_2)
        weight_1 = self.gravity * moment * math.sin(angle_1) + weight_2
        torque_1 = across * spin_2 * (spin_2 + 2 * spin_1) - weight_1
        torque_2 = torque - across * spin_1 * spin_1 - weight_2

        scale = 1 / (whole * lower - shared * shared)
        turn_1 = scale * (lower * torque_1 - shared * torque_2)
        turn_2 = scale * (whole * torque_2 - shared * torque_1)
        return spin_1, spin_2, turn_1, turn_2

    def observe(self) -> tuple[float, ...]:
        first, second = self.angle_1, self.angle_2
        return math.cos(first), math.sin(first), math.cos(second), math.sin(second), self.spin_1, self.spin_2

    @staticmethod
    def flaws(spin_1: NDArray[np.float32], spin_2: NDArray[np.float32], **_: object) -> Flaws:
        return {
            "`spin_1` must be from -4 pi to 4 pi": abs(spin_1) > FASTEST_1,
            "`spin_2` must be from -9 pi to 9 pi": abs(spin_2) > FASTEST_2,
        }

    def render(self) -> canvas.Picture:
        view = canvas.Canvas(x=(-2.3, 2.3), y=(-2.3, 2.3), width=320)
        view.line((-2.3, 1), (2.3, 1), 0.04, canvas.GREEN)
        joint = canvas.towards((0, 0), math.pi - self.angle_1, 1)
        view.line((0, 0), joint, 0.22, canvas.BLUE)
        view.line(joint, canvas.towards(joint, math.pi - self.angle_1 - self.angle_2, 1), 0.22, canvas.ORANGE)
        for pin in ((0, 0), joint):
            view.disc(pin, 0.06, canvas.INK)
        return view.pixels
