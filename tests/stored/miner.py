"""Miner: dig for ore. Its debt is a double, its seam needs 64 bits, and both outlive an episode."""

from gymnasium.spaces import Box, Discrete

import vecsim


class Miner(vecsim.Game):
    persistent = ("debt", "seam", "shifts")

    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,)), Discrete(2)
        self.debt, self.seam, self.shifts = 1_000_000.0, 2**63 + 5, 0
        self.depth, self.pay, self.tool, self.offset = 0, 0, "pick", 0
        self.finds = [0, 0.5]

    def reset(self, random):
        self.shifts += 1
        self.depth, self.pay, self.tool, self.offset = 0, 0, "pick", 0
        self.finds = [0, 0.5]

    def step(self, action, random):
        mark = isinstance(self.pay, int) + 2 * isinstance(self.finds[action], int)
        self.finds[1 - action] = self.pay
        self.seam = (self.seam * 6364136223846793005 + action) & (2**64 - 1)
        self.offset = self.seam if action else -(self.seam >> 1)
        self.debt -= 0.01
        self.depth = (self.depth + 1 + action) % 10
        self.pay = self.depth if self.tool == "pick" else self.depth / 4
        self.tool = "drill" if random.random() < 0.5 else "pick"
        return mark + self.pay + self.offset % 3 + self.shifts + self.debt % 1, self.depth == 9

    def observe(self):
        return [self.depth]
