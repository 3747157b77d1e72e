"""Tetris on a list of rows, the floor's first."""

import functools
import itertools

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


@functools.cache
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


def features(rows, piece, action, width, height):
    """The controller's nine, cell by cell, or None if the placement loses."""
    rotation, left = divmod(action, width)
    shape = rotations(piece)[rotation][::-1]
    cells = [(r, left + c) for r, c in np.argwhere(shape).tolist()]
    after, lines = drop(rows, piece, action, width)
    if len(after) > height:
        return None
    tops = [max((r + 1 for r, row in enumerate(rows) if row[c]), default=0) for c in range(width)]
    level = max(tops[c] - r for r, c in cells)
    filled = {(r, c) for r, row in enumerate(rows) for c in range(width) if row[c]}
    filled |= {(level + r, c) for r, c in cells}
    eroded = sum(all((level + r, c) in filled for c in range(width)) for r, _ in cells)

    grid = after + [[0] * width] * (height - len(after))
    walled, columns = [[1, *row, 1] for row in grid], [list(column) for column in zip(*grid, strict=True)]
    holes = [
        (r, c) for c, column in enumerate(columns) for r in range(height) if not column[r] and any(column[r:])
    ]
    heights = [max((r + 1 for r in range(height) if column[r]), default=0) for column in columns]
    wells = [(r, c) for r in range(height) for c in range(width) if walled[r][c : c + 3] == [1, 0, 1]]
    return [
        level + (len(shape) - 1) / 2,
        lines * eroded,
        sum(map(_changes, walled)),
        sum(_changes([1, *column, 0]) for column in columns),
        len(holes),
        sum(1 + _run(columns[c][:r][::-1], 0) for r, c in wells),
        sum(_run(columns[c][r + 1 :], 1) for r, c in holes),
        len({r for r, _ in holes}),
        len({b - a for a, b in itertools.pairwise(heights)} & {-2, -1, 0, 1, 2}),
    ]


def _changes(cells):
    return sum(a != b for a, b in itertools.pairwise(cells))


def _run(cells, value):
    return len(list(itertools.takewhile(lambda cell: cell == value, cells)))
