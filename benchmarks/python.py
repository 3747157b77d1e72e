"""Games in plain Python: beside the same rules as a header, beside JAX, and beside the interpreter."""

import copy
import functools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.engine import MILLION, beside_peers, step_trial
from benchmarks.timing import Row, duration, from_cold, medians, rate, seconds, sized
from vecsim import Simulator
from vecsim.backends.base import Backend
from vecsim.compiler import headers
from vecsim.games.cartpole import CartPole

_EXAMPLES = Path(__file__).parents[1] / "examples"
_NAIVE = _EXAMPLES / "connect_four.py"

_FIRST_STEP = """
import sys, time, vecsim
from vecsim.compiler import headers
vecsim.backends.devices.open_device(sys.argv[2]).zeros(1)
started = time.perf_counter()
game = headers.find_game(sys.argv[1])
translated = time.perf_counter()
sim = vecsim.Simulator(game, 64, device=sys.argv[2])
sim.step(sim.random_actions())
sim.backend.wait()
print(translated - started, time.perf_counter() - started)
"""


def measure(backend: Backend) -> Iterator[Row]:
    on_cpu = backend.name == "cpu"
    games = sized(4096 if on_cpu else MILLION, 4)
    yield from _beside_header(backend, games)
    yield _in_doubles(backend, games)
    for name in sized(sorted({*headers.python_games()} - {*peers.LARGE}), ["cartpole"]):
        others = peers.speeds(backend, name, games) if name in peers.NAMES else {}
        yield beside_peers(f"{name}, `run`, {games:,} games", _run_speed(backend, name, games), others)
    speed = _run_speed(backend, _NAIVE, games)
    others = (
        {"the same class as plain Python": _plain_speed()}
        if on_cpu
        else peers.speeds(backend, "connect_four", games)
    )
    yield beside_peers(f"naive Connect Four, `run`, {games:,} games", speed, others)
    for label, game in sized(
        [("cartpole", "cartpole"), ("naive Connect Four", str(_NAIVE))], [("cartpole", "cartpole")]
    ):
        translating, in_all = from_cold(_FIRST_STEP, game, backend.name)
        yield (
            f"{label}, from a cold cache to the first step",
            duration(in_all),
            f"translating {duration(translating)}",
            "",
        )


def _beside_header(backend: Backend, games: int) -> Iterator[Row]:
    for work, count in (("run", games), ("step", games if backend.name == "cpu" else 16 * games)):
        sims = [
            Simulator(game, count, device=backend.name) for game in ("cartpole", _EXAMPLES / "cartpole.h")
        ]
        if work == "run":
            steps = sized(3072, 4)
            ours, theirs = (
                each / steps
                for each in seconds(backend, *(functools.partial(sim.run, steps) for sim in sims))
            )
        else:
            ours, theirs = medians(*(step_trial(backend, sim, sized(32, 2)) for sim in sims))
        yield (
            f"cartpole, `{work}`, {count:,} games",
            rate(count / ours),
            f"the header {rate(count / theirs)}",
            f"{theirs / ours:.0%}",
        )


def _in_doubles(backend: Backend, games: int) -> Row:
    class InDoubles(CartPole):
        float_type = None  # type: ignore[assignment]

    sims, steps = (
        [Simulator(kind, games, device=backend.name) for kind in (InDoubles, CartPole)],
        sized(3072, 4),
    )
    ours, theirs = (
        games * steps / each
        for each in seconds(backend, *(functools.partial(sim.run, steps) for sim in sims))
    )
    return (
        f"cartpole in doubles, `run`, {games:,} games",
        rate(ours),
        f"in float32 {rate(theirs)}",
        f"{ours / theirs:.0%}",
    )


def _run_speed(backend: Backend, game: str | Path, games: int) -> float:
    sim, steps = Simulator(game, games, device=backend.name), sized(768, 4)
    return games * steps / seconds(backend, functools.partial(sim.run, steps), rounds=3)[0]


def _plain_speed() -> float:
    """Only `step` is timed: not the restarts, masks, choices or observations."""
    first: Any = headers.class_of(_NAIVE)()
    game, rng, spent, steps = copy.deepcopy(first), np.random.default_rng(0), 0.0, sized(5000, 50)
    for _ in range(steps):
        action, started = int(rng.choice(np.flatnonzero(game.legal()))), time.perf_counter()
        _, is_over = game.step(action, rng)
        spent += time.perf_counter() - started
        game = copy.deepcopy(first) if is_over else game
    return steps / spent
