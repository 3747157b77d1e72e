"""Draws the README's picture of the built-in games: `python examples/gallery.py gallery.png`."""

import sys
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import vecsim

# For each game: its title, and the turn to show. Of many random games, the one that scored most is drawn.
GAMES = {
    "2048": ("2048", 200),
    "snake": ("Snake", 2500),
    "tetris": ("Tetris", 22),
    "minesweeper": ("Minesweeper", 3),
    "tic_tac_toe": ("Tic-tac-toe", 5),
    "connect_four": ("Connect Four", 20),
    "othello": ("Othello", 32),
    "hex": ("Hex", 60),
    "go": ("Go", 50),
    "chess": ("Chess", 24),
    "backgammon": ("Backgammon", 12),
    "cartpole": ("CartPole", 30),
    "pendulum": ("Pendulum", 30),
    "acrobot": ("Acrobot", 200),
    "mountain_car_continuous": ("Mountain Car, in two forms", 150),
    "spread": ("Spread", 8),
    "kuhn_poker": ("Kuhn poker", 2),
    "leduc_poker": ("Leduc poker", 4),
    "sokoban": ("Sokoban", 30),
}


def picture(game: str, turn: int) -> Any:
    sim = vecsim.Simulator(game, 4096, device="cpu")
    sim.run(turn)
    scores = np.reshape(sim.scores, (sim.num_games, -1))[:, 0]
    best = int(np.where(sim.turns == turn, scores, -np.inf).argmax())
    envs = vecsim.envs.VectorEnv(game, 1, first_game=best, device="cpu", render_mode="rgb_array")
    envs.reset(seed=0)
    envs.simulator.run(turn)
    (frame, *_) = envs.render() or ()
    return frame


figure, panels = plt.subplot_mosaic(
    [
        ["2048", "snake", "minesweeper", "tic_tac_toe", "tetris"],
        ["connect_four", "othello", "go", "hex", "tetris"],
        ["chess", "kuhn_poker", "leduc_poker", "backgammon", "sokoban"],
        ["cartpole", "pendulum", "acrobot", "mountain_car_continuous", "spread"],
    ],
    width_ratios=[1, 1, 1, 1.4, 1],
    figsize=(11, 8.5),
    layout="constrained",
)
for game, (title, turn) in GAMES.items():
    panels[game].imshow(picture(game, turn))
    panels[game].set_title(title)
    panels[game].set_axis_off()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "gallery.png", dpi=110)
