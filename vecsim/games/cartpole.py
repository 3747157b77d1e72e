"""CartPole: push a cart left or right, and keep the pole on it upright.

The rules are those of gymnasium's CartPole-v1, with the physical constants as parameters.
"""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator

from vecsim.game import Game
from vecsim.games.drawing import canvas

TICK = 0.02  # seconds
EDGE, STEEPEST = 2.4, 12 * math.pi / 180


class CartPole(Game):
    parameters = ("gravity", "cart_mass", "pole_mass", "length", "force")
    float_type = np.float32
    action_names = ("left", "right")

    def __init__(self) -> None:
        limits = np.array([2 * EDGE, np.inf, 2 * STEEPEST, np.inf], np.float32)
        self.observation_space = Box(-limits, limits)
        self.action_space = Discrete(2)
        self.max_turns = 500
        self.gravity, self.cart_mass, self.pole_mass, self.force = 9.8, 1.0, 0.1, 10.0
        self.length = 0.5  # half the pole's
        self.x = self.speed = self.angle = self.spin = 0.0

    def reset(self, random: Generator) -> None:
        self.x = random.uniform(-0.05, 0.05)
        self.speed = random.uniform(-0.05, 0.05)
        self.angle = random.uniform(-0.05, 0.05)
        self.spin = random.uniform(-0.05, 0.05)

    def step(self, action: int, random: Generator) -> tuple[float, bool]:
        sin, cos, mass = math.sin(self.angle), math.cos(self.angle), self.cart_mass + self.pole_mass
        force = self.force if action else -self.force
        push = (force + self.pole_mass * self.length * self.spin * self.spin * sin) / mass
        turn = (self.gravity * sin - cos * push) / (self.length * (4 / 3 - self.pole_mass / mass * cos * cos))
        pull = push - self.pole_mass * self.length / mass * turn * cos
        self.x += TICK * self.speed
        self.speed += TICK * pull
        self.angle += TICK * self.spin
        self.spin += TICK * turn
        return 1.0, abs(self.x) > EDGE or abs(self.angle) > STEEPEST

    def observe(self) -> tuple[float, ...]:
        return self.x, self.speed, self.angle, self.spin

    def render(self) -> canvas.Picture:
        view = canvas.Canvas(x=(-3, 3), y=(-1, 2), width=480)
        view.box((0, -0.62), (6, 0.76), canvas.SAND)
        for edge in (-EDGE, EDGE):
            view.line((edge, -0.24), (edge, 0.1), 0.05, canvas.RED)
        view.box((self.x, 0), (0.7, 0.28), canvas.BLUE, rounding=0.06)
        for wheel in (self.x - 0.2, self.x + 0.2):
            view.disc((wheel, -0.15), 0.09, canvas.INK)
        hinge = (self.x, 0.1)
        view.line(hinge, canvas.towards(hinge, self.angle, 2 * self.length), 0.1, canvas.ORANGE)
        view.disc(hinge, 0.035, canvas.INK)
        return view.pixels
