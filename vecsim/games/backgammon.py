"""Backgammon: bring your fifteen checkers home, and bear them off first.

Actions, observations and rules are OpenSpiel's: there is no cube, and every win counts 1. An action plays two
dice, so doubles take two actions.
"""

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas, tables

# Each player numbers the points by their distance from the end. A set of places has bit 1 << place.
OFF, BAR, NOWHERE = 0, 25, 26
HOME = 0b1111110
CHECKERS = 15
MOST_TURNS = 500  # a game that goes beyond them is drawn

# An action is first source + 26 * second source, plus LOW_FIRST if the lower die is played first.
SOURCES, LOW_FIRST = 26, 26 * 26
FROM_BAR = 24  # and 25 is no move


class Backgammon(Game):
    players = 2

    def __init__(self) -> None:
        highest = [1, 1, 1, CHECKERS - 3] * 48 + [CHECKERS, CHECKERS, 1] * 2 + [6, 6]
        self.observation_space = Box(0, np.array(highest), dtype=np.int8)
        self.action_space = Discrete(2 * LOW_FIRST)
        self.checkers = np.zeros((2, BAR + 1), np.int8)  # of each player, on each place
        self.player = 0
        self.low, self.high = 1, 2  # the dice
        self.is_second_half = False  # of doubles
        self.turns = np.int32(0)

    def reset(self, random: Generator) -> None:
        self.checkers[...] = 0
        for point, count in ((24, 2), (13, 5), (8, 3), (6, 5)):
            self.checkers[:, point] = count
        # Each throws a die, and the higher begins with both. They are never equal.
        first = int(random.integers(6))
        second = (first + int(random.integers(1, 6))) % 6
        self.player, self.low, self.high = int(second > first), 1 + min(first, second), 1 + max(first, second)
        self.is_second_half, self.turns = False, np.int32(0)

    def mover(self) -> int:
        return self.player

    def legal(self) -> NDArray[np.bool_]:
        """Both dice must be played if they can be; if only one can, then the higher if that is possible."""
        held = lone = open_points = 0
        for place in range(1, BAR + 1):
            held |= int(self.checkers[self.player, place] > 0) << place
            lone |= int(self.checkers[self.player, place] == 1) << place
            open_points |= int(self.checkers[1 - self.player, BAR - place] < 2 and place < BAR) << place

        mask, plays_both = np.zeros(2 * LOW_FIRST, bool), False
        for is_low_first in range(1 + (self.low != self.high)):
            die, other_die = (self.low, self.high) if is_low_first else (self.high, self.low)
            firsts = movable(held, open_points, die)
            while firsts:
                first, firsts = furthest(firsts)
                then_held = (held & ~(lone & 1 << first) | 1 << first >> die) & ~(1 << OFF)
                seconds = movable(then_held, open_points, other_die)
                while seconds:
                    second, seconds = furthest(seconds)
                    mask[self.action_for(first, second, is_low_first)] = plays_both = True
        if plays_both:
            return mask

        by_high, by_low = movable(held, open_points, self.high), movable(held, open_points, self.low)
        firsts = by_high or by_low or 1 << NOWHERE
        while firsts:
            first, firsts = furthest(firsts)
            mask[self.action_for(first, NOWHERE, not by_high)] = True
        return mask

    def step(self, action: int, random: Generator) -> tuple[int, bool]:
        moves = self.moves_of(action)
        for start, end in moves:
            if start != NOWHERE:
                self.move(start, end)
        self.turns += not self.is_second_half
        has_won = bool(self.checkers[self.player, OFF] == CHECKERS)
        if has_won or self.turns > MOST_TURNS:
            return int(has_won), True
        self.is_second_half = self.low == self.high and not self.is_second_half and moves[1][0] != NOWHERE
        if not self.is_second_half:
            first, second = int(random.integers(1, 7)), int(random.integers(1, 7))
            self.player, self.low, self.high = 1 - self.player, min(first, second), max(first, second)
        return 0, False

    def move(self, start: int, end: int) -> None:
        mine, theirs = self.checkers[self.player], self.checkers[1 - self.player]
        mine[start] -= 1
        mine[end] += 1
        if end != OFF and theirs[BAR - end] == 1:
            theirs[BAR - end] = 0
            theirs[BAR] += 1

    def action_for(self, first: int, second: int, is_low_first: int) -> int:
        return self.source_of(first) + SOURCES * self.source_of(second) + LOW_FIRST * is_low_first

    def source_of(self, place: int) -> int:
        """Sources number the points alike for both players: upwards along the way of player 0."""
        return place - 1 if self.player == 1 or place >= BAR else 24 - place

    def place_of(self, source: int) -> int:
        return source + 1 if self.player == 1 or source >= FROM_BAR else 24 - source

    def moves_of(self, action: int) -> tuple[tuple[int, int], tuple[int, int]]:
        """Returns where each of the two checkers starts and ends."""
        first, second = self.place_of(action % SOURCES), self.place_of(action // SOURCES % SOURCES)
        die, other_die = (self.low, self.high) if action >= LOW_FIRST else (self.high, self.low)
        return (first, max(first - die, OFF)), (second, max(second - other_die, OFF))

    def observe(self, player: int) -> NDArray[np.int8]:
        seen = np.zeros(200, np.int8)
        points, others = seen[:192].reshape(2, 24, 4), seen[192:198].reshape(2, 3)
        for side, owner in enumerate((player, 1 - player)):
            for source in range(24):
                count = self.checkers[owner, source + 1 if owner == 1 else 24 - source]
                points[side, source] = count == 1, count == 2, count == 3, max(count - 3, 0)
            others[side] = self.checkers[owner, BAR], self.checkers[owner, OFF], owner == self.player
        seen[198:] = self.low, self.high
        return seen

    def action_text(self, action: int) -> str:
        """Writes it as players do, in the mover's numbers: `bar/22 6/2`."""
        names = ["off", *range(1, BAR), "bar"]
        moves = [f"{names[start]}/{names[end]}" for start, end in self.moves_of(action) if start != NOWHERE]
        return " ".join(moves) or "pass"

    @staticmethod
    def flaws(
        checkers: NDArray[np.int8], is_second_half: NDArray[np.bool_], **fields: NDArray[np.int32]
    ) -> Flaws:
        player, low, high, turns = (fields[name] for name in ("player", "low", "high", "turns"))
        is_held, has_won = checkers[..., 1:BAR] > 0, checkers[..., OFF] == CHECKERS
        return {
            "a number of checkers is negative": checkers < 0,
            f"each player must have {CHECKERS} checkers, with those on the bar and off": (
                checkers.sum(axis=2) != CHECKERS
            ),
            "both players have checkers on one point": is_held[:, 0] & is_held[:, 1, ::-1],
            "`player` must be 0 or 1": (player < 0) | (player > 1),
            "the other player has already won": np.where(player, has_won[:, 0], has_won[:, 1]),
            "the dice must be from 1 to 6, and `low` at most `high`": (low < 1) | (low > high) | (high > 6),
            "`is_second_half` is only for doubles": is_second_half & (low != high),
            f"`turns` must be from 0 to {MOST_TURNS + 1}": (turns < 0) | (turns > MOST_TURNS + 1),
        }

    def render(self) -> canvas.Picture:
        return tables.picture(self.checkers, self.player, (self.high, self.low))

    def __str__(self) -> str:
        return tables.text(self.checkers, self.player, (self.high, self.low))


def movable(held: int, open_points: int, die: int) -> int:
    """Returns the places among `held` from which a checker may go so far."""
    if held >> BAR:
        return 1 << BAR & open_points << die
    sources = held & open_points << die
    if held and not held & ~HOME:  # a die that is too high bears off the furthest checker
        sources |= held & 1 << min(die, held.bit_length() - 1)
    return sources


def furthest(places: int) -> tuple[int, int]:
    """Returns the furthest of the places, and the rest of them."""
    place = places.bit_length() - 1
    return place, places ^ 1 << place
