"""A small game for three, with ties, chance in its moves, and measures."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import vecsim


class Pebbles(vecsim.Game):
    """Each takes one to three pebbles from a heap, and scores them. Taking three may spill one more."""

    players = 3

    def __init__(self):
        self.observation_space = Box(0, 20, (2,), np.int8)
        self.action_space = Discrete(3)
        self.heap, self.turn, self.spilt = 0, 0, 0

    def reset(self, random):
        self.heap, self.turn, self.spilt = int(random.integers(4, 15)), 0, 0

    def mover(self):
        return self.turn

    def legal(self):
        return [take < self.heap for take in range(3)]

    def step(self, action, random):
        rewards = [action + 1 if player == self.turn else 0 for player in range(3)]
        self.heap, self.turn = self.heap - action - 1, (self.turn + 1) % 3
        if action == 2 and self.heap > 0 and random.random() < 0.5:
            self.heap, self.spilt = self.heap - 1, self.spilt + 1
        return rewards, self.heap == 0

    def observe(self, player):
        return np.array([self.heap, self.spilt], np.int8)

    def measures(self):
        return {"spilt": self.spilt, "length": self.turn / 2}
