"""Compares what a game shows in random play with what its header declares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bars, checks
from vecsim.checker.audit import audit
from vecsim.compiler import headers
from vecsim.engine.settings import check_seed
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text
from vecsim.spec import OUTPUTS

Outputs = dict[str, NDArray[Any]]
# A broken promise, the games that break it, and the boards that show it.
Finding = tuple[str, NDArray[Any], NDArray[Any]]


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
    num_games = checks.whole_number("num_games", num_games, 1, abi.MAX_GAMES)
    header = headers.find_game(game, options)
    # The audit comes first, since only it survives a fault.
    _raise_if_any(header, audit(header, num_games, steps, check_seed(seed)))
    sim, twin = (
        Simulator(header, num_games, seed=seed, device=place, array="numpy", history_rows=1)
        for place in ("cpu", device)
    )
    _raise_if_any(header, _play(sim, twin, steps))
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


def _raise_if_any(header: headers.Header, problems: list[str]) -> None:
    if problems:
        raise ValueError(f"{header.name} breaks its promises:\n\n" + "\n".join(problems))


def _play(sim: Simulator, twin: Simulator, steps: int) -> list[str]:
    style = Style(sim)
    ours, theirs = ({array.name: getattr(each, array.name) for array in OUTPUTS} for each in (sim, twin))
    problems: dict[str, str] = {}
    for step in bars.over(range(steps + 1), "checking"):
        for promise, breaks, boards in (*_bad_values(sim, ours), _differences(ours, theirs, twin.device)):
            if promise not in problems and breaks.any():
                board = as_text(style, boards[breaks.argmax()], 0)
                problems[promise] = f"{promise}; first in game {breaks.argmax()} after {step} steps:\n{board}"
        if step == steps or not ours["legal"].any(axis=1).all():
            break
        sim.step(sim.random_actions())
        twin.run(1)
    if wrapped := sim.history.totals.wrapped:
        problems["wrapped"] = (
            f"scores wrapped around the range of int32 {wrapped:,} times: use smaller rewards"
        )
    return list(problems.values())


def _anywhere(flags: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(flags.reshape(len(flags), -1).any(axis=1))


def _bad_values(sim: Simulator, now: Outputs) -> Iterator[Finding]:
    low, high, players = sim.cell_values[0], sim.cell_values[-1], sim.num_players
    ended = now["terminated"] | now["truncated"]
    for boards, are_written in ((now["boards"], True), (now["final_boards"], ended)):
        outside = _anywhere((boards < low) | (boards > high)) & are_written
        yield f"observe gives a cell outside lowest_cell to highest_cell ({low} to {high})", outside, boards
    outside = (now["players"] < 0) | (now["players"] >= players)
    yield f"mover gives a player outside 0 to {players - 1}", outside, now["boards"]
    yield "a state from reset has no legal action", ~_anywhere(now["legal"]), now["boards"]
    # Only legal actions are played, so nothing else makes the engine truncate before the limit.
    is_stuck = now["truncated"] & (now["final_turns"] < (sim.spec.max_turns or abi.MAX_TURNS))
    yield "a state has no legal action, yet step did not end the episode", is_stuck, now["final_boards"]


def _differences(ours: Outputs, theirs: Outputs, device: str) -> Finding:
    differs = np.any([_anywhere(ours[name] != theirs[name]) for name in ours], axis=0)
    subject = "two runs of one seed" if device == "cpu" else f"the CPU and {device}"
    return f"{subject} differ, as with a static variable, or undefined behaviour", differs, ours["boards"]
