"""Kuhn poker: three cards, one for each player, and one round of betting.

Actions are OpenSpiel's, and an observation is its information-state tensor.
"""

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, scenes

PASS, BET = 0, 1
BETS = 0b101010
BETTINGS = (0, 0b01, 0b10, 0b01_01, 0b10_01, 0b01_10, 0b10_10, 0b01_10_01, 0b10_10_01)  # all that play gives


class KuhnPoker(Game):
    players = 2
    hidden = True
    illegal_penalty = 2  # the most that a hand can lose

    def __init__(self) -> None:
        self.observation_space = Box(0, 1, (11,), np.int8)
        self.action_space = Discrete(2)
        self.card_0, self.card_1 = 0, 1  # of each player: 0 is the jack, 1 the queen and 2 the king
        self.betting = 0  # two bits for each turn, from the lowest: passed, bet

    def reset(self, random: Generator) -> None:
        self.card_0 = int(random.integers(3))
        self.card_1 = (self.card_0 + int(random.integers(1, 3))) % 3
        self.betting = 0

    def mover(self) -> int:
        return self.betting.bit_count() % 2

    def step(self, action: int, random: Generator) -> tuple[int, bool]:
        turn, faces_bet = self.betting.bit_count(), self.betting & BETS != 0
        outcome = 1 if self.card(turn % 2) > self.card(1 - turn % 2) else -1
        self.betting = (self.betting | 1 << (2 * turn + action)) & 0b111111  # The mask keeps the state small.
        if faces_bet:
            return (2 * outcome if action == BET else -1), True
        if turn == 1 and action == PASS:
            return outcome, True
        return 0, False

    def resample(self, player: int, random: Generator) -> None:
        other = (self.card(player) + int(random.integers(1, 3))) % 3
        self.card_0, self.card_1 = (other, self.card_1) if player else (self.card_0, other)

    def card(self, player: int) -> int:
        return self.card_1 if player else self.card_0

    def observe(self, player: int) -> NDArray[np.int8]:
        bits = 1 << player | 1 << (2 + self.card(player)) | self.betting << 5
        return np.array([bits >> i & 1 for i in range(11)], np.int8)

    @staticmethod
    def flaws(card_0: NDArray[np.int32], card_1: NDArray[np.int32], betting: NDArray[np.int32]) -> Flaws:
        cards = np.stack([card_0, card_1], axis=1)
        return {
            "a card must be from 0 to 2": (cards < 0) | (cards > 2),
            "both players hold the same card": card_0 == card_1,
            "no passes and bets give that `betting`": ~np.isin(betting, BETTINGS),
        }

    def action_text(self, action: int) -> str:
        return (("fold", "call") if self.betting & BETS else ("check", "bet"))[action]

    def render(self, player: int | None = None) -> str | canvas.Picture:
        """Writes what a player knows, or without one, draws the table as the mover sees it."""
        stakes = [1 + (self.betting & bets).bit_count() for bets in (0b100010, 0b001000)]
        if player is None:
            return scenes.card_table(self.mover(), (self.card(self.mover()), 0), stakes)
        is_showdown = self.betting.bit_count() > 1 and stakes[0] == stakes[1]
        ranks = [self.card(each) if each == player or is_showdown else None for each in (0, 1)]
        return scenes.card_lines(player, ranks, stakes)
