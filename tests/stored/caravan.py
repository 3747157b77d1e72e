"""Caravan: trade by day and rest by night. Its state has an attribute of each kind."""

import dataclasses
import enum

import numpy as np
from gymnasium.spaces import Box, Discrete

import vecsim


class Phase(enum.Enum):
    DAY, DUSK, NIGHT = range(3)


@dataclasses.dataclass(frozen=True)
class Deal:
    price: int
    is_fair: bool


class Camel:
    def __init__(self):
        self.load, self.Thirst = 0, 0


class Caravan(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Box(0, 99, (4,), np.int32), Discrete(3)
        self.max_turns = 23
        self.camels, self.stock = [Camel(), Camel()], {"salt": 0, "tea/mint": 0}
        self.state, self.default, self.weather = Phase.NIGHT, 0, "calm"
        self.place, self.place_2, self.deal, self._seen = (0, 0), 0, None, np.zeros((2, 3), np.uint8)

    def reset(self, random):
        self.state, self.default, self.weather = Phase.DAY, int(random.integers(5)), "calm"
        self.place, self.place_2, self.deal = (0, 0), 0, None
        self._seen[:] = 0
        self.stock["salt"], self.stock["tea/mint"] = 3, 1
        for camel in self.camels:
            camel.load, camel.Thirst = 0, 0

    def step(self, action, random):
        row, column = self.place = (self.place[0] + action) % 2, (self.place[1] + 1) % 3
        self._seen[row, column] += 1
        self.place_2 += row
        self.camels[0].load += action
        self.camels[1].Thirst += self.weather == "hot"
        reward = self.default + self.place_2 + self.camels[0].load - self.camels[1].Thirst
        if self.state is Phase.DAY:
            self.state, self.deal = Phase.DUSK, Deal(int(random.integers(9)), action == 1)
            self.stock["salt"] += action
        elif self.state is Phase.DUSK:
            self.state, self.weather = Phase.NIGHT, "storm" if random.integers(2) else "hot"
            self.stock["tea/mint"] += self.weather == "storm"
        else:
            if self.deal is not None:
                reward += self.deal.price * (1 + self.deal.is_fair)
            self.state, self.deal = Phase.DAY, None
        return reward + self.stock["salt"] * self.stock["tea/mint"] + int(
            self._seen[row, column]
        ), action == 2 and row == 1

    def observe(self):
        return [*self.place, self.state.value, self.default]
