"""Snake on a list of (row, column) cells, head first."""

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def target(body, action):
    return body[0][0] + MOVES[action][0], body[0][1] + MOVES[action][1]


def safe(body, shape):
    cells = [target(body, action) for action in range(4)]
    return [0 <= r < shape[0] and 0 <= c < shape[1] and (r, c) not in body[:-1] for r, c in cells]


def move(body, fruit, action):
    head = target(body, action)
    return [head, *body] if head == fruit else [head, *body[:-1]]


def board(body, fruit, shape):
    cells = {fruit: 1, body[0]: 2}
    for ahead, cell in zip(body, body[1:], strict=False):  # noqa: RUF007
        cells[cell] = 4 + MOVES.index((ahead[0] - cell[0], ahead[1] - cell[1]))
    return [[cells.get((r, c), 0) for c in range(shape[1])] for r in range(shape[0])]
