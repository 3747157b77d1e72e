"""General games: CartPole beside its peers, and two games whose step is nearly all writing."""

import functools
from collections.abc import Iterator
from pathlib import Path

import gymnasium
import numpy as np

from benchmarks import peers
from benchmarks.engine import MILLION, beside_peers, bytes_per_step, step_trial
from benchmarks.timing import Row, copy_bandwidth, duration, from_cold, medians, rate, seconds, sized, times
from vecsim import Simulator
from vecsim.backends.base import Backend
from vecsim.envs import VectorEnv

_CARTPOLE = Path(__file__).parents[1] / "examples" / "cartpole.h"
_LARGE = {
    "84x84 pixels": Path(__file__).with_name("headers") / "pixels.h",
    "4,672 actions": Path(__file__).with_name("headers") / "wide.h",
}

_COMPILE = """
import sys, time, vecsim
vecsim.backends.devices.open_device(sys.argv[2]).zeros(1)
started = time.perf_counter()
vecsim.Simulator(sys.argv[1], 64, device=sys.argv[2])
print(time.perf_counter() - started)
"""


def measure(backend: Backend) -> Iterator[Row]:
    on_cpu = backend.name == "cpu"
    games, steps = sized(4096 if on_cpu else MILLION, 4), sized(3072, 4)
    sim = Simulator(_CARTPOLE, games, device=backend.name)
    (taken,) = seconds(backend, functools.partial(sim.run, steps))
    others = peers.speeds(backend, "cartpole", games)
    yield beside_peers(f"CartPole, `run`, {games:,} games", games * steps / taken, others)
    yield _vector_env(backend) if on_cpu else step_beside_copy(backend, "CartPole", _CARTPOLE, 16 * MILLION)
    for name, header in _LARGE.items():
        if not on_cpu:
            yield step_beside_copy(backend, name, header, MILLION // 2)
        (taken,) = from_cold(_COMPILE, str(header), backend.name)
        yield f"{name}, from a cold cache to the first boards", duration(taken), "", ""


def step_beside_copy(backend: Backend, name: str, header: Path | str, games: int) -> Row:
    sim = Simulator(header, games := sized(games, 4), device=backend.name)
    (taken,) = medians(step_trial(backend, sim, sized(32, 2)), rounds=5)
    speed, size, copy = games / taken, bytes_per_step(sim), copy_bandwidth(backend)
    figure = f"{rate(speed)}; {rate(speed * size, 'B/s')} at {size:,} B a game"
    return (
        f"{name}, `step`, {games:,} games",
        figure,
        f"copy {rate(copy, 'B/s')}",
        f"{speed * size / copy:.0%}",
    )


def _vector_env(backend: Backend) -> Row:
    """Both with their defaults, on the same actions."""
    games = sized(4096, 4)
    script = np.random.default_rng(0).integers(2, size=(sized(200, 2), games))
    both = VectorEnv(_CARTPOLE, games, device="cpu"), gymnasium.make_vec("CartPole-v1", games)

    def play(envs: gymnasium.vector.VectorEnv) -> None:
        envs.reset(seed=0)
        for actions in script:
            envs.step(actions)

    ours, theirs = seconds(backend, *(functools.partial(play, envs) for envs in both))
    beside = f"gymnasium's vectorised CartPole {rate(script.size / theirs)}"
    return f"CartPole, `VectorEnv`, {games:,} games", rate(script.size / ours), beside, times(theirs / ours)
