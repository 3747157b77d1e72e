"""The default levels. Each is played backwards from its solved position, so it has a solution.

A set of cells is an integer, with the bit `row * SIZE + column` for each.
"""

import functools
import random
from collections.abc import Sequence

import numpy as np

from vecsim.games.levels.table import BOX, GOAL, PLAYER, WALL, Table

COUNT, SIZE, MOST_BOXES, LEAST_FLOOR = 512, 10, 4, 34
MOST_MOVES, LONGEST_WALK = 100, 20  # of the solution, and of its way to the first box

_STEPS = (-SIZE, 1, SIZE, -1)
_INSIDE = [row * SIZE + column for row in range(1, SIZE - 1) for column in range(1, SIZE - 1)]
_CORNERS = [cell for cell in _INSIDE if cell + SIZE + 1 in _INSIDE]  # top left, of a square of four cells
_SQUARE = 0b11 << SIZE | 0b11


@functools.cache
def generate() -> Table:
    draws = random.Random(0)
    levels = np.zeros((COUNT, SIZE * SIZE), np.uint8)
    for index, level in enumerate(levels):
        while not (sets := _attempt(draws, boxes=1 + index % MOST_BOXES)):
            pass
        for thing, cells in sets.items():
            level[_members(cells)] |= thing
    levels.flags.writeable = False
    return levels.reshape(COUNT, SIZE, SIZE)


def _attempt(draws: random.Random, boxes: int) -> dict[int, int] | None:
    floor = _room(draws)
    free = _members(floor)
    player, *places = (free.pop(_pick(draws, range(len(free)))) for _ in range(1 + boxes))
    goals = held = sum(1 << cell for cell in places)
    moves, best = 0, None
    for turn in range(5 * boxes):
        box, distances = places[turn % boxes], _within(player, floor & ~held)
        reach = distances[-1]
        steps = [step for step in _STEPS if reach >> box + step & 1 and reach >> box + 2 * step & 1]
        if not steps:
            continue
        step = _pick(draws, steps)
        moves += next(walk for walk, cells in enumerate(distances) if cells >> box + step & 1)
        held ^= 1 << box
        for _ in range(_pick(draws, (1, 2, 3))):
            if reach >> box + 2 * step & 1:
                box, moves = box + step, moves + 1
        held ^= 1 << box
        places[turn % boxes], player = box, box + step
        if moves > MOST_MOVES - LONGEST_WALK:
            break
        if not held & goals:
            best = held, player
    if best is None:
        return None
    held, player = best
    start = _pick(draws, _members(_within(player, floor & ~held)[:LONGEST_WALK][-1]))
    return {WALL: (1 << SIZE * SIZE) - 1 - floor, GOAL: goals, BOX: held, PLAYER: 1 << start}


def _room(draws: random.Random) -> int:
    """Returns the floor that a wandering square sweeps."""
    corner, floor = _pick(draws, _CORNERS), 0
    while floor.bit_count() < LEAST_FLOOR:
        step = _pick(draws, _STEPS)
        for _ in range(3):
            floor |= _SQUARE << corner
            corner += step if corner + step in _CORNERS else 0
    return floor


def _within(start: int, free: int) -> list[int]:
    """Lists the cells that a walk of 0, 1, 2 or more moves can reach, until there are no others."""
    found = [cells := 1 << start]
    while (cells := cells | free & (cells << 1 | cells >> 1 | cells << SIZE | cells >> SIZE)) != found[-1]:
        found.append(cells)
    return found


def _members(cells: int) -> list[int]:
    return [cell for cell in range(cells.bit_length()) if cells >> cell & 1]


def _pick(draws: random.Random, choices: Sequence[int]) -> int:
    """Python promises only that a seed's `random()` draws the same in every version."""
    return choices[int(draws.random() * len(choices))]
