"""Draws the README's picture of all nine games: `python examples/gallery.py gallery.png`."""

import sys
from typing import Any

import matplotlib.pyplot as plt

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
}


def picture(game: str, turn: int) -> Any:
    sim = vecsim.Simulator(game, 4096, device="cpu")
    sim.run(turn)
    best = int(((1 + sim.scores) * (sim.turns == turn)).argmax())
    env = vecsim.envs.Env(game, first_game=best, render_mode="rgb_array")
    env.reset(seed=0)
    env.simulator.run(turn)
    return env.render()


figure, panels = plt.subplot_mosaic(
    [
        ["2048", "snake", "minesweeper", "tic_tac_toe", "tetris"],
        ["connect_four", "othello", "go", "hex", "tetris"],
    ],
    width_ratios=[1, 1, 1, 1.4, 1],
    figsize=(11, 4.5),
    layout="constrained",
)
for game, (title, turn) in GAMES.items():
    panels[game].imshow(picture(game, turn))
    panels[game].set_title(title)
    panels[game].set_axis_off()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "gallery.png", dpi=110)
