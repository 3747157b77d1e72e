"""Sokoban: push every box onto a goal.

Each episode draws its level from a table. The rewards are those of gym-sokoban.
"""

from os import PathLike
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

from vecsim.game import Flaws, Game
from vecsim.games.drawing import canvas
from vecsim.games.levels import generator, reader, table
from vecsim.games.levels.table import BOX, GOAL, PLAYER, WALL

UP, RIGHT, DOWN, LEFT = range(4)


class Sokoban(Game):
    parameters = ("levels",)
    float_type = np.float32
    action_names = ("up", "right", "down", "left")
    symmetries, action_kind = ("mirror", "flip", "transpose"), "directions"

    def __init__(self, levels: str | PathLike[str] | NDArray[Any] | list[Any] | None = None) -> None:
        if levels is None:
            self.levels = generator.generate().copy()
        else:
            self.levels = reader.read(levels) if isinstance(levels, str | PathLike) else table.of(levels)
        _, height, width = self.levels.shape
        self.observation_space = Box(0, WALL, (height, width), np.uint8)
        self.action_space = Discrete(4)
        self.max_turns = 120
        self.grid = np.zeros((height, width), np.uint8)
        self.row = self.column = 0  # the player's
        self.misplaced = np.int32(0)  # boxes that are not on a goal

    def reset(self, random: Generator) -> None:
        self.grid[:] = self.levels[random.integers(len(self.levels))]
        self.row, self.column = divmod(int(np.argmax(self.grid & PLAYER)), self.grid.shape[1])
        self.misplaced = np.int32(np.sum(self.grid == BOX))

    def step(self, action: int, random: Generator) -> tuple[float, bool]:
        down, right = int(action == DOWN) - int(action == UP), int(action == RIGHT) - int(action == LEFT)
        row, column = self.row + down, self.column + right
        ahead, placed = int(self.grid[row, column]), 0
        if ahead & WALL:
            return -0.1, False
        if ahead & BOX:
            beyond = int(self.grid[row + down, column + right])
            if beyond & (WALL | BOX):
                return -0.1, False
            self.grid[row + down, column + right] = beyond | BOX
            placed = (beyond & GOAL) - (ahead & GOAL)
        self.grid[self.row, self.column] &= GOAL
        self.grid[row, column] = ahead & GOAL | PLAYER
        self.row, self.column = row, column
        self.misplaced -= placed
        is_solved = bool(self.misplaced == 0)
        return -0.1 + placed + (10 if is_solved else 0), is_solved

    def observe(self) -> NDArray[np.uint8]:
        return self.grid.copy()

    def measures(self) -> dict[str, float]:
        return {"solved": float(self.misplaced == 0)}

    @staticmethod
    def flaws(
        grid: table.Table, row: NDArray[np.int32], column: NDArray[np.int32], misplaced: NDArray[np.int32]
    ) -> Flaws:
        rows, columns = np.divmod((grid & PLAYER).reshape(len(grid), -1).argmax(axis=1), grid.shape[2])
        return {
            f"a cell must be one of {table.CELLS}": ~np.isin(grid, table.CELLS),
            **{f"the grid {flaw}": found for flaw, found in table.flaws(grid).items()},
            "`row` and `column` must be the player's": (row != rows) | (column != columns),
            "`misplaced` must count the boxes that are off a goal": misplaced != table.count(grid == BOX),
        }

    def render(self) -> canvas.Picture:
        height, width = self.grid.shape
        view = canvas.Canvas(x=(-0.5, width - 0.5), y=(0.5 - height, 0.5), width=32 * width)
        for (row, column), cell in np.ndenumerate(self.grid):
            place = (column, -row)
            view.box(place, (0.94, 0.94), canvas.SLATE if cell & WALL else canvas.SAND, rounding=0.1)
            if cell & BOX:
                view.box(place, (0.8, 0.8), canvas.GREEN if cell & GOAL else canvas.ORANGE, rounding=0.12)
                for slope in (-0.2, 0.2):
                    view.line((column - 0.2, -row - slope), (column + 0.2, -row + slope), 0.08, canvas.PAPER)
            if cell & PLAYER:
                view.disc(place, 0.38, canvas.BLUE)
            if cell & GOAL and not cell & BOX:
                view.disc(place, 0.16, canvas.GREEN)
        return view.pixels

    def __str__(self) -> str:
        """Draws it in the symbols of a level's file."""
        symbols = {cell: symbol for symbol, cell in table.SYMBOLS.items()}
        return "\n".join("".join(symbols[cell] for cell in row) for row in self.grid.tolist())
