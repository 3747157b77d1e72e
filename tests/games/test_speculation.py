"""A CPU plays some games abreast by cutting floods short, and plays again the moves that this spoils."""

import numpy as np
import pytest
from helpers import assert_same, everything, slow

from vecsim import Simulator

# A `step` of its own hides the speculative one.
PLAIN = """
#define Game Hurried
#include "games/{game}.h"
#undef Game

struct Game : Hurried {{
  static Outcome step(State& state, u32 cell, Random& random) {{ return Hurried::step(state, cell, random); }}
}};
"""


@pytest.mark.parametrize(
    ("game", "options", "autoreset"),
    [
        ("minesweeper", {"width": 12, "height": 3, "mines": 2}, "next_step"),
        slow("minesweeper", {"width": 13, "height": 12, "mines": 20}, "same_step"),
        slow("hex", {"size": 6}, "next_step"),
    ],
    ids=lambda value: str(value).replace(" ", ""),
)
def test_speculation_changes_no_game(game, options, autoreset, tmp_path):
    (plain := tmp_path / "plain.h").write_text(PLAIN.format(game=game))
    sims = [Simulator(each, 77, device="cpu", options=options, autoreset=autoreset) for each in (game, plain)]
    rng = np.random.default_rng(0)
    for _ in range(200):
        anything = rng.integers(sims[0].num_actions, size=77)
        actions = np.where(rng.random(77) < 0.03, anything, sims[0].random_actions())
        for sim in sims:
            sim.step(actions)
        assert_same(*map(everything, sims))
    assert sims[0].history.totals.illegal > 0
