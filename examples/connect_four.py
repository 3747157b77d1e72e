"""Connect Four, written as one would for gymnasium: a 6x7 array, and loops."""

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator
from numpy.typing import NDArray

import vecsim

ROWS, COLUMNS = 6, 7


class ConnectFour(vecsim.Game):
    def __init__(self) -> None:
        self.players = 2
        self.observation_space = Box(-1, 1, (ROWS, COLUMNS), np.int8)
        self.action_space = Discrete(COLUMNS)
        self.board = np.zeros((ROWS, COLUMNS), np.int8)  # player 0 has 1, and player 1 has -1
        self.turn = 0

    def reset(self, random: Generator) -> None:
        self.board[:] = 0
        self.turn = 0

    def mover(self) -> int:
        return self.turn % 2

    def legal(self) -> NDArray[np.bool_]:
        return np.array([cell == 0 for cell in self.board[0]])

    def step(self, action: int, random: Generator) -> tuple[int, bool]:
        stone, row = 1 - 2 * self.mover(), ROWS - 1
        while self.board[row, action] != 0:
            row -= 1
        self.board[row, action] = stone
        self.turn += 1
        if self.has_four(stone):
            return 1, True
        return 0, self.turn == ROWS * COLUMNS

    def has_four(self, stone: int) -> bool:
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            for row in range(ROWS):
                for column in range(COLUMNS):
                    fits = row + 3 * down < ROWS and 0 <= column + 3 * right < COLUMNS
                    if fits and all(
                        self.board[row + i * down, column + i * right] == stone for i in range(4)
                    ):
                        return True
        return False

    def observe(self, player: int) -> NDArray[np.int8]:
        return self.board * (1 - 2 * player)
