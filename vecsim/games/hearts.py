"""Hearts: one deal for four players, with no passing, in which each avoids taking points.

The rules and the numbers of the cards are OpenSpiel's. A card is 4 * rank + suit.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, tricks

RANKS, SUITS = "23456789TJQKA", "CDHS"
CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
TWO_OF_CLUBS, QUEEN_OF_SPADES = CLUBS, 4 * RANKS.index("Q") + SPADES
ALL_POINTS = 26
# What an observation says of a card. One on the table adds its player's seat, counted from the viewer.
UNSEEN, IN_HAND, GONE, ON_TABLE = range(4)


def suit(card: int) -> int:
    return card % 4


def name(card: int) -> str:
    return RANKS[card // 4] + SUITS[suit(card)]


def points(card: int) -> int:
    return 13 if card == QUEEN_OF_SPADES else int(suit(card) == HEARTS)


class Hearts(Game):
    players = 4
    hidden = True
    float_type = np.float32
    illegal_penalty = ALL_POINTS

    def __init__(self) -> None:
        highest = np.array([ON_TABLE + 3] * 52 + [1] * 16 + [ALL_POINTS] * 4)
        self.observation_space = Box(0, highest, dtype=np.int8)
        self.action_space = Discrete(52)

    def reset(self, random: Generator) -> None:
        deck = list(range(52))
        random.shuffle(deck)
        self.hands = [deck[seat::4] for seat in range(4)]
        self.leader = deck.index(TWO_OF_CLUBS) % 4
        self.trick: list[int] = []  # the cards on the table, of which the leader played the first
        self.is_gone = np.zeros(52, bool)  # in an earlier trick
        self.lacks = np.zeros((4, 4), bool)  # the suits that each player has shown not to hold
        self.taken = np.zeros(4, np.int8)  # points

    def mover(self) -> int:
        return (self.leader + len(self.trick)) % 4

    def legal(self) -> NDArray[np.bool_]:
        hand, mask = self.hands[self.mover()], np.zeros(52, bool)
        is_first_trick = not self.is_gone[TWO_OF_CLUBS]
        if self.trick:
            led = suit(self.trick[0])
            is_void = not any(suit(card) == led for card in hand)
            keeps_points = is_void and is_first_trick and not all(points(card) for card in hand)
            for card in hand:
                mask[card] = suit(card) == led or (is_void and not (keeps_points and points(card)))
        elif is_first_trick:
            mask[TWO_OF_CLUBS] = True
        else:
            may_lead_hearts = self.taken.any() or all(suit(card) == HEARTS for card in hand)
            for card in hand:
                mask[card] = may_lead_hearts or suit(card) != HEARTS
        return mask

    def step(self, action: int, random: Generator) -> tuple[NDArray[np.int8], bool]:
        player = self.mover()
        if self.trick and suit(action) != suit(self.trick[0]):
            self.lacks[player, suit(self.trick[0])] = True
        if not self.trick and suit(action) == HEARTS and not self.taken.any():
            self.lacks[player, [CLUBS, DIAMONDS, SPADES]] = True
        self.hands[player].remove(action)
        self.trick.append(action)
        if len(self.trick) == 4:
            self.take_trick()
        if self.hands[self.mover()]:
            return np.zeros(4, np.int8), False
        has_shot_the_moon = self.taken.max() == ALL_POINTS
        return (self.taken - ALL_POINTS if has_shot_the_moon else -self.taken), True

    def take_trick(self) -> None:
        highest = max(card for card in self.trick if suit(card) == suit(self.trick[0]))
        self.leader = (self.leader + self.trick.index(highest)) % 4
        for card in self.trick:
            self.taken[self.leader] += points(card)
            self.is_gone[card] = True
        self.trick.clear()

    def observe(self, player: int) -> NDArray[np.int8]:
        seats = [(player + seat) % 4 for seat in range(4)]
        return np.concatenate([self.cards_seen_by(player), self.lacks[seats].ravel(), self.taken[seats]])

    def cards_seen_by(self, player: int) -> NDArray[np.int8]:
        seen = np.where(self.is_gone, GONE, UNSEEN).astype(np.int8)
        for card in self.hands[player]:
            seen[card] = IN_HAND
        for place, card in enumerate(self.trick):
            seen[card] = ON_TABLE + (self.leader + place - player) % 4
        return seen

    def resample(self, player: int, random: Generator) -> None:
        """Deals the unseen cards anew, and gives nobody a suit that they lack."""
        is_unseen, may_hold = self.cards_seen_by(player) == UNSEEN, ~self.lacks
        may_hold[player] = False
        room = np.array([len(self.hands[seat]) for seat in range(4)])
        offered = (may_hold * is_unseen.reshape(13, 4).sum(axis=0)).sum(axis=1)
        for seat in range(4):
            if seat != player:
                self.hands[seat].clear()
        # The suits with the fewest takers go first. Whoever needs all that is still offered must take it.
        for dealt in np.argsort(may_hold.sum(axis=0), kind="stable"):
            for card in range(dealt, 52, 4):
                if is_unseen[card]:
                    odds = room * may_hold[:, dealt]
                    if (needy := odds * (odds == offered)).any():
                        odds = needy
                    seat = (odds.cumsum() <= random.integers(odds.sum())).sum()
                    self.hands[seat].append(card)
                    room[seat] -= 1
                    offered -= may_hold[:, dealt]

    def action_text(self, action: int) -> str:
        return name(action)

    def render(self, player: int | None = None) -> str | canvas.Picture:
        """Writes what a player knows, or without one, draws the table as the mover sees it."""
        viewer = self.mover() if player is None else player
        hand = [name(card) for card in sorted(self.hands[viewer], key=lambda card: (suit(card), card))]
        trick = {(self.leader + place) % 4: name(card) for place, card in enumerate(self.trick)}
        return (tricks.picture if player is None else tricks.text)(viewer, hand, trick, self.taken.tolist())

    @staticmethod
    def flaws(**fields: NDArray[Any]) -> Flaws:
        found = [_flaws(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)]
        return {reason: np.array([each[reason] for each in found]) for reason in found[0]}


def _flaws(hands: Any, trick: Any, leader: int, is_gone: Any, lacks: Any, taken: Any) -> dict[str, bool]:
    gone, held = np.flatnonzero(is_gone).tolist(), [card for hand in hands for card in hand]
    sizes = [13 - len(gone) / 4 - ((seat - leader) % 4 < len(trick)) for seat in range(4)]
    opening = gone or [*trick[:1]] or dict(enumerate(hands)).get(leader, ())
    return {
        "`leader` must be from 0 to 3": not 0 <= leader < 4,
        "each card must be in one hand, in `trick` or gone": sorted([*held, *trick, *gone]) != [*range(52)],
        "the sizes of `hands` do not fit the cards that were played": (
            len(trick) > 3 or [len(hand) for hand in hands] != sizes
        ),
        "`leader` must lead the two of clubs in the first trick": TWO_OF_CLUBS not in opening,
        "a player holds a suit that `lacks` rules out": any(
            own[suit(card)] for own, hand in zip(lacks, hands, strict=False) for card in hand
        ),
        "`taken` must share out the points that are gone": (
            taken.min() < 0 or taken.sum() != sum(map(points, gone))
        ),
    }
