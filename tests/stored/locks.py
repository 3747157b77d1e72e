"""Flags and enums of every kind in the state, and a long dict."""

import enum

from gymnasium.spaces import Discrete

import vecsim


class Key(enum.IntFlag):
    RED, GREEN, BLUE = 1, 2, 4


class Tone(enum.IntFlag):
    LOW, MID, HIGH = 1, 2, 4


class Lamp(enum.Flag):
    LEFT, RIGHT = 1, 2


class Locks(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Discrete(1), Discrete(40)
        self.keys, self.last, self.tone, self.lamps = Key(0), Key.BLUE, Tone.HIGH, Lamp(0)
        self.counts = {3 * door: 0 for door in range(40)}

    def reset(self, random):
        pass

    def step(self, action, random):
        reward = int(self.keys) + 8 * self.last + 64 * self.tone + 512 * self.lamps.value
        if action % 7 == 0:
            self.keys, self.last = self.keys | Key.BLUE, Key.GREEN
        elif action % 7 == 1:
            self.keys, self.last = self.keys | Key.RED, Key.RED
        elif action % 7 == 2:
            self.keys ^= Key.GREEN
        if action % 5 == 0:
            self.lamps ^= Lamp.RIGHT
        elif action % 5 == 1:
            self.lamps |= Lamp.LEFT
        self.tone = Tone(1 << action % 3)
        self.counts[3 * action] += 1
        return reward + self.counts[3 * (39 - action)], action == 39

    def observe(self):
        return 0
