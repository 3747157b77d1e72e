"""Leduc poker: six cards, one for each player and one in public, and two rounds of betting.

Actions are OpenSpiel's, and an observation is its information-state tensor.
"""

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, scenes

FOLD, CALL, RAISE = range(3)
RAISES = 0b10101010  # of one round
# One round's betting is among the first while the round goes on, and among the second once it is over.
OPEN = (0, 0b01, 0b10, 0b10_01, 0b10_10, 0b10_10_01)
CLOSED = (0b01_01, 0b01_10, 0b01_10_01, 0b01_10_10, 0b01_10_10_01)


class LeducPoker(Game):
    players = 2
    hidden = True
    illegal_penalty = 13  # the most that a hand can lose, or an illegal action would be a cheap way to fold

    def __init__(self) -> None:
        self.observation_space = Box(0, 1, (30,), np.int8)
        self.action_space = Discrete(3)
        self.card_0, self.card_1 = 0, 1  # of each player: 0 and 1 are jacks, 2 and 3 queens, 4 and 5 kings
        self.public_card = 2  # face down in round 0
        self.round = 0
        self.betting = 0  # a byte per round, with two bits per turn, from the lowest: called, raised

    def reset(self, random: Generator) -> None:
        # Counted on from player 0's card, the other two lie at different distances.
        self.card_0 = int(random.integers(6))
        other, public = int(random.integers(1, 6)), int(random.integers(1, 5))
        self.card_1 = (self.card_0 + other) % 6
        self.public_card = (self.card_0 + public + (public >= other)) % 6
        self.round = self.betting = 0

    def mover(self) -> int:
        return self.turn() % 2

    def legal(self) -> tuple[bool, bool, bool]:
        raises = self.raises(self.round)
        return raises > 0, True, raises < 2

    def step(self, action: int, random: Generator) -> tuple[int, bool]:
        turn, mover = self.turn(), self.mover()
        if action == FOLD:
            return self.raise_size() - self.stake(), True
        bet = 1 << (8 * self.round + 2 * turn + (action == RAISE))
        self.betting = (self.betting | bet) & 0xFFFF  # The mask keeps the state small.
        if action == RAISE or turn == 0:
            return 0, False
        if self.round == 0:
            self.round = 1
            return 0, False
        lead = self.strength(mover) - self.strength(1 - mover)
        return self.stake() * min(max(lead, -1), 1), True

    def resample(self, player: int, random: Generator) -> None:
        own = self.card(player)
        if self.round == 0:
            self.public_card = (own + int(random.integers(1, 6))) % 6
        distance = int(random.integers(1, 5))
        other = (own + distance + (distance >= (self.public_card - own) % 6)) % 6
        self.card_0, self.card_1 = (other, own) if player else (own, other)

    def turn(self) -> int:
        """Counts the turns within the round."""
        return (self.betting >> 8 * self.round).bit_count()

    def raises(self, in_round: int) -> int:
        return (self.betting >> 8 * in_round & RAISES).bit_count()

    def stake(self) -> int:
        """Returns what a player has put in after calling."""
        return 1 + 2 * self.raises(0) + 4 * self.raises(1)

    def raise_size(self) -> int:
        return 4 if self.round else 2

    def card(self, player: int) -> int:
        return self.card_1 if player else self.card_0

    def strength(self, player: int) -> int:
        """A pair beats any single card."""
        rank = self.card(player) // 2
        return 3 if rank == self.public_card // 2 else rank

    def observe(self, player: int) -> NDArray[np.int8]:
        bits = 1 << player | 1 << (2 + self.card(player)) | self.betting << 14
        if self.round == 1:
            bits |= 1 << (8 + self.public_card)
        return np.array([bits >> i & 1 for i in range(30)], np.int8)

    @staticmethod
    def flaws(round: NDArray[np.int32], betting: NDArray[np.int32], **dealt: NDArray[np.int32]) -> Flaws:
        cards = np.sort(np.stack(list(dealt.values()), axis=1))
        is_in_second = np.isin(betting & 0xFF, CLOSED) & np.isin(betting >> 8, OPEN + CLOSED)
        return {
            "a card must be from 0 to 5": (cards < 0) | (cards > 5),
            "a card is dealt twice": cards[:, 1:] == cards[:, :-1],
            "`round` must be 0 or 1": (round < 0) | (round > 1),
            "no calls and raises give that `betting` in that `round`": (
                ~np.where(round, is_in_second, np.isin(betting, OPEN))
            ),
        }

    def action_text(self, action: int) -> str:
        return ("fold", "call" if self.raises(self.round) else "check", "raise")[action]

    def render(self, player: int | None = None) -> str | canvas.Picture:
        """Writes what a player knows, or without one, draws the table as the mover sees it."""
        public = divmod(self.public_card, 2) if self.round == 1 else None
        stakes = [self.stake()] * 2
        if self.turn() and int(self.betting).bit_length() % 2 == 0:  # the last action was a raise
            stakes[self.mover()] -= self.raise_size()
        if player is None:
            return scenes.card_table(self.mover(), divmod(self.card(self.mover()), 2), stakes, [public])
        is_showdown = self.betting >> 8 in CLOSED
        ranks = [self.card(each) // 2 if each == player or is_showdown else None for each in (0, 1)]
        return scenes.card_lines(player, ranks, stakes, [public[0] if public else None])
