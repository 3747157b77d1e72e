"""Two games with objects, for the tests of the engine."""

import numpy as np
from gymnasium import spaces

import vecsim


class Card:
    def __init__(self, rank):
        self.rank = rank


class Pile(vecsim.Game):
    """Two players take one or two cards from a pile that grows by chance. Whoever takes the last wins."""

    players, hidden, max_turns, persistent = 2, False, 60, ()

    def __init__(self, refills: float = 0.2):
        self.observation_space, self.action_space = spaces.Box(0, 99, (2,), np.int32), spaces.Discrete(2)
        self.refills, self.cards, self.turn = refills, [], 0
        self.hands = {0: [], 1: []}

    def reset(self, random):
        self.cards = [Card(int(random.integers(9))) for _ in range(7)]

    def step(self, action, random):
        for _ in range(action + 1):
            self.hands[self.turn].append(self.cards.pop())
        self.turn = 1 - self.turn
        if self.cards and self.refills and random.random() < self.refills:
            self.cards.insert(0, Card(9))
        return int(not self.cards), not self.cards

    def mover(self):
        return self.turn

    def legal(self):
        return [True, len(self.cards) > 1]

    def observe(self, player):
        return [len(self.cards), min(99, sum(card.rank for card in self.hands[player]))]


class Hoard(vecsim.Game):
    """It never ends. Each action does something else that strains an arena."""

    persistent = ()

    def __init__(self):
        self.observation_space, self.action_space = spaces.Box(0, 2**30, (1,), np.int32), spaces.Discrete(7)
        self.kept = []

    def reset(self, random):
        pass

    def descend(self, depth):
        return 0 if depth == 0 else 1 + self.descend(depth - 1)

    def step(self, action, random):
        try:
            if action == 0:
                card = Card(len(self.kept))
                card.itself = [card]
                self.kept = [*self.kept[-4:], card]
            elif action == 1:
                self.kept += [Card(each) for each in range(5000)]
            elif action == 2:
                return self.descend(900), False
            elif action == 3:
                return self.descend(-1), False
            while action == 4:
                self.kept = [Card(1)]
            while action == 5:
                self.kept.append(Card(1))
            while action == 6:
                self.kept = [None] * (100_000 + action)
        except Exception:
            return -1, False
        return 0, False

    def observe(self):
        return [len(self.kept)]
