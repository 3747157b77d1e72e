"""The environment of snapshot-4-bazaar.py.npz, which holds every kind of thing that an arena keeps."""

import enum
from collections import Counter, deque

import gymnasium
import numpy as np
from gymnasium import spaces


class Ware(enum.Enum):
    SILK, SPICE = 1, 2


class Stall:
    def __init__(self, ware, rival=None):
        self.ware, self.rival, self.sales = ware, rival or self, np.zeros(2, np.int16)

    def sell(self, count):
        self.rival.sales[count % 2] += self.ware.value
        return int(self.sales.sum())


class Bazaar(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 10**6, (5,), np.int32), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stalls, self.calls = [Stall(Ware.SILK)], deque([abs], maxlen=3)
        self.seen, self.counts, self.cry = {0}, Counter(), ""
        return np.zeros(5, np.int32), {}

    def step(self, action):
        drawn = int(self.np_random.integers(100))
        self.stalls.append(Stall(Ware.SPICE, self.stalls[drawn % len(self.stalls)]))
        self.calls.append(self.stalls[-2].sell if action else lambda count: count + drawn)
        self.seen.add(drawn)
        self.counts[drawn % 3, "lot"] += 1
        self.cry = (self.cry + str(drawn))[-4:]
        sold = sum(call(drawn) for call in self.calls)
        board = [sold, next(iter(self.seen)), self.counts[0, "lot"], int(self.cry), len(self.stalls)]
        return np.array(board, np.int32), sold, len(self.stalls) > 12, False, {}
