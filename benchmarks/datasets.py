"""`collect`, beside the two things that bound it: `run`, and the bandwidth of a copy."""

import functools
from collections.abc import Iterator
from typing import Any

from benchmarks.engine import MILLION
from benchmarks.timing import Row, copy_bandwidth, rate, seconds, sized
from vecsim import Policy, Simulator
from vecsim.backends import devices
from vecsim.backends.base import Backend

_STEPS = 128


def _balance(board: Any, legal: Any, weights: Any, random: Any) -> int:
    return int(board @ weights > 0)


def measure(backend: Backend) -> Iterator[Row]:
    cases: list[tuple[str, str, Policy | str, int]] = [
        ("cartpole", "a linear policy in Python", Policy(_balance, parameters=[0.0, 1, 9, 3]), MILLION),
        ("tetris", "`dellacherie`", "dellacherie", MILLION // 4),
        ("2048", "random", "random", MILLION),
        ("connect_four", "random", "random", MILLION),
        ("connect_four", "random", "random", MILLION + 1),  # a step's rows start off a 16-byte boundary
    ]
    for game, label, policy, games in sized(cases, cases[:1]):
        games = sized(games // 256 + games % 2 if backend.name == "cpu" else games, 4)
        sim = Simulator(game, games, device=backend.name)
        yield f"{game}, {label}, {games:,} games", *_beside_bounds(backend, sim, policy)


def _beside_bounds(backend: Backend, sim: Simulator, policy: Policy | str) -> tuple[str, str, str]:
    steps = sized(_STEPS, 2)
    size = sum(devices.on_host(array[0, :1]).nbytes for array in sim.collect(1, policy).values())
    works = (functools.partial(work, steps, policy) for work in (sim.collect, sim.run))
    collect, run = (steps * sim.num_games / taken for taken in seconds(backend, *works, calls=4, rounds=5))
    copy = copy_bandwidth(backend)
    return (
        f"{rate(collect)}; {rate(collect * size, 'B/s')} at {size} B a step",
        f"`run` {rate(run)}; copy {rate(copy, 'B/s')}, or {rate(copy / size)}",
        f"{collect / min(run, copy / size):.0%}",
    )
