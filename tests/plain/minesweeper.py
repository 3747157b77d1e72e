"""Minesweeper on sets of (row, column) cells."""

import functools


@functools.cache
def neighbours(cell, shape):
    near = {(cell[0] + r, cell[1] + c) for r in (-1, 0, 1) for c in (-1, 0, 1)} - {cell}
    return frozenset((r, c) for r, c in near if 0 <= r < shape[0] and 0 <= c < shape[1])


def click(opened, mines, cell, shape):
    opened, waiting = set(opened), [cell]
    while waiting:
        opened.add(cell := waiting.pop())
        if cell not in mines and not neighbours(cell, shape) & mines:
            waiting += neighbours(cell, shape) - opened
    return opened


def board(opened, mines, shape):
    def shown(cell):
        return -1 if cell not in opened else 9 if cell in mines else len(neighbours(cell, shape) & mines)

    return [[shown((r, c)) for c in range(shape[1])] for r in range(shape[0])]
