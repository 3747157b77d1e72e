"""Plays a game, and looks for promises that its header breaks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from vecsim import checks
from vecsim.arrays import Array
from vecsim.compiler import headers
from vecsim.engine.simulator import Simulator
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text

_OUTPUTS = (
    *("boards", "legal", "players", "scores", "turns", "rewards", "terminated", "truncated"),
    *("final_boards", "final_scores", "final_turns"),
)

Finding = tuple[str, Array, Array]  # a broken promise, the games that break it, and the boards that show it


def check_game(
    game: headers.Source,
    *,
    options: headers.Options | None = None,
    num_games: int = 256,
    steps: int = 2000,
    seed: int = 0,
    device: str = "auto",
) -> str:
    """Plays random games, and raises a ValueError that lists the promises broken, or says what it tried.

    The games run on the CPU, and are compared with those on `device` if that is a GPU.
    """
    steps = checks.whole_number("steps", steps, 1)
    keywords: dict[str, Any] = {"options": options, "seed": seed, "array": "numpy", "history_rows": 1}
    sim = Simulator(game, num_games, device="cpu", **keywords)
    twin = Simulator(game, num_games, device=device, **keywords)
    style = Style(sim)
    problems: dict[str, str] = {}

    for step in tqdm(range(steps + 1), desc="checking", delay=1, leave=False):
        for promise, breaks, boards in (*_bad_values(sim), *_differences(sim, twin)):
            if promise not in problems and breaks.any():
                board = as_text(style, boards[breaks.argmax()], 0)
                problems[promise] = f"{promise}; first in game {breaks.argmax()} after {step} steps:\n{board}"
        if step == steps or not sim.legal.any(axis=1).all():
            break
        sim.step(sim.random_actions())
        twin.run(1)

    if problems:
        raise ValueError(f"{sim.spec.name} breaks its promises:\n\n" + "\n".join(problems.values()))
    finished = sim.history.totals.count
    return "\n".join(
        [
            f"{sim.spec.name} kept its promises in {num_games:,} games of {steps:,} steps.",
            f"{finished:,} episodes ended."
            if finished
            else "No episode ended: try more steps, or declare max_turns.",
            "The GPU was not compared." if twin.device == "cpu" else f"The CPU and {twin.device} agreed.",
        ]
    )


def _anywhere(flags: Array) -> Array:
    return flags.reshape(len(flags), -1).any(axis=1)


def _bad_values(sim: Simulator) -> Iterator[Finding]:
    low, high, players = sim._facts.lowest_cell, sim._facts.highest_cell, sim._facts.players
    ended = sim.terminated | sim.truncated
    for boards, are_written in ((sim.boards, True), (sim.final_boards, ended)):
        outside = _anywhere((boards < low) | (boards > high)) & are_written
        yield f"observe gives a cell outside lowest_cell to highest_cell ({low} to {high})", outside, boards
    yield (
        f"mover gives a player outside 0 to {players - 1}",
        (sim.players < 0) | (sim.players >= players),
        sim.boards,
    )
    yield "a state from reset has no legal action", ~sim.legal.any(axis=1), sim.boards
    # Only legal actions are played, so nothing else makes the engine truncate before the limit.
    is_stuck = sim.truncated & (sim.final_turns < sim._facts.max_turns)
    yield "a state has no legal action, yet step did not end the episode", is_stuck, sim.final_boards


def _differences(sim: Simulator, twin: Simulator) -> Iterator[Finding]:
    differs = np.any([_anywhere(getattr(sim, name) != getattr(twin, name)) for name in _OUTPUTS], axis=0)
    subject = "two runs of one seed" if twin.device == "cpu" else f"the CPU and {twin.device}"
    yield (
        f"{subject} differ, as with an unset or static variable, or undefined behaviour",
        differs,
        sim.boards,
    )
