"""Other people's environments under `make_vec`: beside SyncVectorEnv, and beside their ports to JAX."""

import functools
import importlib.util
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium

import vecsim
from benchmarks import peers
from benchmarks.engine import MILLION, beside_peers
from benchmarks.timing import Row, duration, from_cold, medians, rate, seconds, sized, stopwatch, times
from vecsim.backends.base import Backend

_MINATAR = [f"MinAtar/{name}-v1" for name in ("Breakout", "Freeway", "SpaceInvaders", "Asterix", "Seaquest")]
_MINIGRID = ["MiniGrid-DoorKey-8x8-v0", "MiniGrid-FourRooms-v0"]
PLAIN_GAMES = 32  # SyncVectorEnv is no faster for each of more.
_SETTLING = 700  # steps, after which episodes end at their usual rate

_FIRST_STEP = """
import sys, time, gymnasium, vecsim
if sys.argv[1].startswith("MinAtar"):
    import minatar.gym
    minatar.gym.register_envs()
if sys.argv[1].startswith("MiniGrid"):
    import minigrid
gymnasium.make(sys.argv[1])
vecsim.backends.devices.open_device(sys.argv[2]).zeros(1)
started = time.perf_counter()
envs = vecsim.make_vec(sys.argv[1], 64, device=sys.argv[2])
envs.reset(seed=0)
envs.step(envs.action_space.sample())
print(time.perf_counter() - started)
"""


def measure(backend: Backend) -> Iterator[Row]:
    minatar = sized(_MINATAR, []) if importlib.util.find_spec("minatar") else []
    if minatar:
        importlib.import_module("minatar.gym").register_envs()
    minigrid = sized(_MINIGRID, []) if importlib.util.find_spec("minigrid") else []
    if minigrid:
        importlib.import_module("minigrid")
    warnings.filterwarnings("ignore", ".*WARN")
    if backend.name == "cpu":
        work = [
            *((name, 4096) for name in ("CartPole-v1", "FrozenLake-v1", "Taxi-v4", *minatar)),
            *((name, 256) for name in minigrid),
        ]
        for name, games in sized(work, [("FrozenLake-v1", 4)]):
            plain = gymnasium.make_vec(name, min(games, PLAIN_GAMES), vectorization_mode="sync")
            ours, theirs = speeds(backend, vecsim.make_vec(name, games, device="cpu", threads=1), plain)
            yield (
                f"{name}, {games:,} games, one core",
                rate(ours),
                f"SyncVectorEnv {rate(theirs)}",
                times(ours / theirs),
            )
    else:
        work = [
            ("CartPole-v1", MILLION),
            ("Pendulum-v1", MILLION),
            *itertools.product(minatar + minigrid, (4096, 262_144)),
        ]
        for name, games in sized(work, [("CartPole-v1", 4)]):
            envs = vecsim.make_vec(name, games, array="torch", copy=False, device=backend.name)
            speed = games / medians(_stepping(backend, envs, 128))[0]
            yield beside_peers(f"{name}, {games:,} games, tensors", speed, peers.speeds(backend, name, games))
        envs = vecsim.make_vec(
            "CartPole-v1", sized(MILLION, 4), array="torch", copy=False, device=backend.name
        )
        (taken,) = seconds(backend, lambda: envs.reset(seed=1))
        yield f"CartPole-v1, a seeded reset of {envs.num_envs:,} games", duration(taken), "", ""
    for name in sized(["CartPole-v1", "Taxi-v4", *minatar[:1], *minigrid[:1]], []):
        cold, warm = from_cold(_FIRST_STEP, name, backend.name, runs=2)
        yield (
            f"{name}, from `make_vec` to the first step",
            f"{duration(cold)} cold",
            f"{duration(warm)} warm",
            "",
        )


def speeds(backend: Backend, ours: Any, theirs: Any) -> tuple[float, float]:
    """Gives the steps/s of what `make_vec` has made, and of a SyncVectorEnv. Both copy their outputs."""
    taken = medians(_stepping(backend, ours, 50), _stepping(backend, theirs, 30), rounds=5)
    return ours.num_envs / taken[0], theirs.num_envs / taken[1]


def _stepping(backend: Backend, envs: Any, calls: int) -> Callable[[], float]:
    """The actions are random, and drawn beforehand."""
    envs.reset(seed=0)
    envs.action_space.seed(0)
    drawn = [envs.action_space.sample() for _ in range(sized(31, 1))]
    if backend.name != "cpu":
        drawn = [importlib.import_module("torch").as_tensor(each, device=backend.name) for each in drawn]
    actions = itertools.cycle(drawn)
    for _ in range(sized(_SETTLING, 1)):
        envs.step(next(actions))
    return functools.partial(stopwatch, backend, lambda: envs.step(next(actions)), sized(calls, 1))
