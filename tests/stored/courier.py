"""Courier: fetch parcels on a ring of streets before the fuel runs out."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import vecsim


class Courier(vecsim.Game):
    parameters = ("fees",)

    def __init__(self, streets=7):
        self.observation_space, self.action_space = Box(0, 100, (streets + 2,), np.int32), Discrete(3)
        self.streets, self.fees = streets, np.array([1, 2, 5], np.int32)
        self.parcels = np.zeros(streets, np.int8)
        self.visits = [0] * streets
        self.place, self.fuel, self.is_loaded, self.last_stop = 0, 0, False, None

    def reset(self, random):
        for street in range(self.streets):
            self.parcels[street] = random.integers(4)
        self.visits = [0] * self.streets
        self.place, self.fuel, self.is_loaded, self.last_stop = 0, 25, False, None

    def legal(self):
        return [True, True, self.parcels[self.place] > 0]

    def step(self, action, random):
        self.fuel -= 1 + (self.is_loaded and random.random() < 0.25)
        if action < 2:
            self.place = (self.place + 2 * action - 1) % self.streets
            self.visits[self.place] += 1
            return 0, self.fuel <= 0
        fee = self.fees[self.parcels[self.place] - 1] + (self.last_stop is None)
        self.parcels[self.place], self.is_loaded, self.last_stop = 0, True, self.place
        return fee, self.fuel <= 0

    def observe(self):
        return [self.place, max(self.fuel, 0), *self.parcels]

    def measures(self):
        return {"busiest": max(self.visits)}
