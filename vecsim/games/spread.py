"""Spread: agents cover as many landmarks as there are of them, without bumping into each other.

The rules are those of the particle world simple_spread_v4, in mpe2.
"""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim import checks
from vecsim.game import Game
from vecsim.games.drawing import canvas

STAY, LEFT, RIGHT, DOWN, UP = range(5)
TICK = 0.1  # seconds
STIFFNESS, SOFTNESS = (
    100.0,
    0.001,
)  # a contact's force per overlap, and the distance over which it sets in


def distance(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    x, y = a[0] - b[0], a[1] - b[1]
    return math.sqrt(x * x + y * y)


def softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


class Spread(Game):
    parameters = ("local_ratio", "force", "damping", "radius")
    float_type = np.float32
    action_names = ("rest", "left", "right", "down", "up")
    simultaneous = True

    def __init__(self, agents: int = 3, continuous: bool = False) -> None:
        self.players = checks.whole_number("agents", agents, 2, 64)
        if continuous not in (False, True):
            raise TypeError(f"continuous must be True or False, not {continuous!r}")
        self.continuous = bool(continuous)
        self.observation_space = Box(-np.inf, np.inf, (6 * self.players,))
        self.action_space = Box(0, 1, (5,)) if continuous else Discrete(5)
        self.max_turns = 25
        self.local_ratio = 0.5  # the weight of an agent's own collisions in its reward
        self.force, self.damping, self.radius = 5.0, 0.25, 0.15
        self.positions = np.zeros((self.players, 2), np.float32)
        self.velocities = np.zeros((self.players, 2), np.float32)
        self.landmarks = np.zeros((self.players, 2), np.float32)

    def reset(self, random: Generator) -> None:
        self.positions[:] = random.uniform(-1, 1, (self.players, 2))
        self.velocities[:] = 0
        self.landmarks[:] = random.uniform(-1, 1, (self.players, 2))

    def step(self, actions: NDArray[Any], random: Generator) -> tuple[NDArray[np.float32], bool]:
        forces = np.zeros((self.players, 2), np.float32)
        for i in range(self.players):
            action = actions[i]
            forces[i, 0] = self.force * (self.effort(action, RIGHT) - self.effort(action, LEFT))
            forces[i, 1] = self.force * (self.effort(action, UP) - self.effort(action, DOWN))
        for i in range(self.players):
            for j in range(i):
                apart = distance(self.positions[i], self.positions[j])
                if apart > 0:  # or there is no direction to push in
                    overlap = SOFTNESS * softplus((2 * self.radius - apart) / SOFTNESS)
                    push = STIFFNESS * overlap / apart * (self.positions[i] - self.positions[j])
                    forces[i] += push
                    forces[j] -= push
        self.positions += TICK * self.velocities
        self.velocities[:] = (1 - self.damping) * self.velocities + TICK * forces
        return self.rewards(), False

    def effort(self, action: Any, direction: int) -> float:
        if self.continuous:
            return min(max(float(action[direction]), 0.0), 1.0)
        return float(action == direction)

    def rewards(self) -> NDArray[np.float32]:
        uncovered = 0.0
        for landmark in self.landmarks:
            uncovered += min(distance(position, landmark) for position in self.positions)
        collisions = np.zeros(self.players, np.float32)
        for i in range(self.players):
            for j in range(i):
                if distance(self.positions[i], self.positions[j]) < 2 * self.radius:
                    collisions[i] += 1
                    collisions[j] += 1
        return -self.local_ratio * collisions - (1 - self.local_ratio) * uncovered

    def observe(self, player: int) -> NDArray[np.float32]:
        count, here = self.players, self.positions[player]
        view = np.zeros((3 * count, 2), np.float32)  # the last rows are what the others say: nothing
        view[0], view[1] = self.velocities[player], here
        view[2 : 2 + count] = self.landmarks - here
        for i in range(count - 1):
            view[2 + count + i] = (self.positions[i] if i < player else self.positions[i + 1]) - here
        return view.ravel()

    def render(self) -> canvas.Picture:
        reach = max(1.2, float(np.abs(self.positions).max())) + 2 * self.radius  # there are no walls
        view = canvas.Canvas(x=(-reach, reach), y=(-reach, reach), width=320)
        view.box((0, 0), (2, 2), canvas.SAND, rounding=0.08)
        for position, velocity in zip(self.positions, self.velocities, strict=True):
            view.line(position, position - 3 * TICK * velocity, self.radius, canvas.SKY)
        for position in self.positions:
            view.disc(position, self.radius, canvas.BLUE)
        for landmark in self.landmarks:
            view.disc(landmark, 0.06, canvas.ORANGE)
        return view.pixels
