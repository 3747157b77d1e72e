import functools

UP, RIGHT, DOWN, LEFT = range(4)


@functools.cache
def slide_line(line):
    """Towards index 0. Returns the line and the points."""
    tiles, result, points = [tile for tile in line if tile], [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile:
            tile = tiles.pop(0) + 1
            points += 2**tile
        result.append(tile)
    return result + [0] * (4 - len(result)), points


def slide(grid, direction):
    moved, points = [[0] * 4 for _ in range(4)], 0
    for i in range(4):
        cells = [(j, i) if direction in (UP, DOWN) else (i, j) for j in range(4)]
        if direction in (RIGHT, DOWN):
            cells.reverse()
        line, gained = slide_line(tuple(grid[row][column] for row, column in cells))
        points += gained
        for (row, column), tile in zip(cells, line, strict=True):
            moved[row][column] = tile
    return moved, points


def legal(grid):
    return [slide(grid, direction)[0] != grid for direction in range(4)]
