"""Small games whose rules are tables, so that an oracle can play them too."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import vecsim

ROOMS = 211


class Maze(vecsim.Game):
    """Each door leads to another room, where one of the players is to move."""

    parameters = ("leads", "pays", "is_open", "is_last", "movers")

    def __init__(self, doors=5, players=2):
        self.players = players
        self.observation_space, self.action_space = Box(0, ROOMS, (1,), np.int32), Discrete(doors)
        self.room, self.doors = 0, doors
        vars(self).update(tables(doors, players, is_plain=True))

    def reset(self, random):
        self.room = int(random.integers(ROOMS))

    def mover(self):
        return int(self.movers[self.room])

    def legal(self):
        return self.is_open[self.room]

    def step(self, action, random):
        reward = self.pays[self.room, action]
        self.room = int(self.leads[self.room, action])
        return reward, bool(self.is_last[self.room])

    def observe(self, player=0):
        return (self.room,)


def tables(doors, players, is_plain):
    """In a plain maze no game ends, and every move is legal."""
    rng = np.random.default_rng(doors)
    is_open = is_plain | (rng.random((ROOMS, doors)) < rng.random((ROOMS, 1)))
    is_open[np.arange(ROOMS), rng.integers(doors, size=ROOMS)] = True
    return {
        "leads": rng.integers(ROOMS, size=(ROOMS, doors), dtype=np.int32),
        "pays": rng.normal(0, 0.3, (ROOMS, doors)).astype(np.float32),
        "is_open": is_open,
        "is_last": (rng.random(ROOMS) < 0.15) & (not is_plain),
        "movers": rng.integers(players, size=ROOMS, dtype=np.int32),
    }


class Bets(vecsim.Game):
    """Take 0.4, or call a coin for 1 or nothing; or see the coin, and then call it for 0.7."""

    def __init__(self):
        self.observation_space, self.action_space = Box(-1, 1, (1,), np.int8), Discrete(4)
        self.seen = -1

    def reset(self, random):
        pass

    def legal(self):
        return True, True, self.seen < 0, self.seen < 0

    def step(self, action, random):
        if self.seen >= 0:
            return 0.7 * (action == self.seen), True
        if action == 2:
            return 0.4, True
        coin = int(random.integers(2))
        if action == 3:
            self.seen = coin
            return 0.0, False
        return float(action == coin), True

    def observe(self):
        return (self.seen,)
