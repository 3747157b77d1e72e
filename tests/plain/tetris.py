"""Tetris on a list of rows, the floor's first."""

import numpy as np

PIECES = [
    [[1, 1], [1, 1]],
    [[1, 1, 1, 1]],
    [[0, 1, 1], [1, 1, 0]],
    [[1, 1, 0], [0, 1, 1]],
    [[0, 1, 0], [1, 1, 1]],
    [[1, 0, 0], [1, 1, 1]],
    [[0, 0, 1], [1, 1, 1]],
]


def rotations(piece):
    distinct = []
    for turns in range(4):
        if (shape := np.rot90(PIECES[piece], -turns).tolist()) not in distinct:
            distinct.append(shape)
    return distinct


def legal(piece, width):
    shapes = rotations(piece)
    return [r < len(shapes) and c + len(shapes[r][0]) <= width for r in range(4) for c in range(width)]


def drop(rows, piece, action, width):
    """The rows afterwards, none of them empty, and how many were cleared."""
    rotation, left = divmod(action, width)
    cells = [(r, left + c) for r, c in np.argwhere(rotations(piece)[rotation][::-1]).tolist()]
    level, rows = len(rows), [list(row) for row in rows] + [[0] * width for _ in range(4)]
    while level > 0 and not any(rows[level - 1 + r][c] for r, c in cells):
        level -= 1
    for r, c in cells:
        rows[level + r][c] = 1
    return [row for row in rows if any(row) and not all(row)], sum(map(all, rows))


def board(rows, piece, height, width):
    shown, shape = np.zeros((2 + height, width), int), np.array(PIECES[piece])
    shown[2 - len(shape) : 2, : shape.shape[1]] = shape * (2 + piece)
    for level, row in enumerate(rows[:height]):
        shown[-1 - level] = row
    return shown.tolist()
