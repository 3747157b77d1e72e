"""How `step` gains from a CPU's cores, alone and between the calls of a network."""

import functools
import importlib
import importlib.util
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import vecsim
from benchmarks.timing import Row, duration, medians, sized, stopwatch, times
from vecsim.backends import devices, limits
from vecsim.backends.base import Backend

_MINIGRID = "minigrid:MiniGrid-DoorKey-8x8-v0"
_MINIGRID_STEPS = 640  # Under random play, nearly all its episodes end together after these.
_HORIZON = 32


def measure(backend: Backend) -> Iterator[Row]:
    backend = devices.open_device("cpu")
    counts = [count for count in (1, 2, 4, 8, 16) if count <= limits.cores()]
    for games, game in sized([*itertools.product((256, 4096, 65536), ("2048", "cartpole"))], [(4, "2048")]):
        sims = [vecsim.Simulator(game, games, device="cpu", threads=count) for count in counts]
        trials = [
            _stepping(backend, sim.step, sim.num_actions, games, min(1000, 2**22 // games)) for sim in sims
        ]
        yield _beside_one_thread(f"`step` of {game}, {games:,} games", counts, medians(*trials))
    if sized(importlib.util.find_spec("minigrid"), None):
        all_envs = [
            vecsim.make_vec(_MINIGRID, 1024, device="cpu", threads=count, verify=False) for count in counts
        ]
        for envs in all_envs:
            envs.reset(seed=0)
        trials = [_stepping(backend, envs.step, 7, 1024, _MINIGRID_STEPS) for envs in all_envs]
        yield _beside_one_thread("`make_vec` of DoorKey, 1,024 games", counts, medians(*trials, rounds=5))
    for games in sized((4096, 65536), ()) if importlib.util.find_spec("torch") else ():
        ends = [counts[0], counts[-1]]
        trials = [
            functools.partial(stopwatch, backend, _ppo(games, count), 2**14 // games + 1) for count in ends
        ]
        yield _beside_one_thread(
            f"an update of PPO in torch, {games:,} games", ends, medians(*trials, rounds=5)
        )


def _stepping(
    backend: Backend, step: Callable[[Any], object], actions: int, games: int, calls: int
) -> Callable[[], float]:
    script = itertools.cycle(np.random.default_rng(0).integers(actions, size=(15, games)))
    return functools.partial(stopwatch, backend, lambda: step(next(script)), sized(calls, 1))


def _beside_one_thread(work: str, counts: list[int], taken: list[float]) -> Row:
    gains = ", ".join(f"{count}: {times(taken[0] / each)}" for count, each in zip(counts, taken, strict=True))
    return work, f"{counts[-1]} threads {duration(taken[-1])}", f"one thread {duration(taken[0])}", gains


def _ppo(games: int, threads: int) -> Callable[[], None]:
    """Gives a call that plays CartPole and learns from a part of that. torch has all the cores."""
    torch = importlib.import_module("torch")
    torch.set_num_threads(limits.cores())
    nn, sim = torch.nn, vecsim.Simulator("cartpole", games, device="cpu", threads=threads, array="torch")
    network = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 2), nn.LogSoftmax(-1))
    optimizer = torch.optim.Adam(network.parameters())

    def update() -> None:
        for _ in range(_HORIZON):
            with torch.no_grad():
                before = network(boards := torch.as_tensor(sim.boards).clone())
            sim.step(actions := (torch.rand(games) < before[:, 1].exp()).long())
        ratios = (network(boards) - before).gather(1, actions[:, None]).exp().squeeze()
        optimizer.zero_grad()
        (ratios.clamp(0.8, 1.2) * torch.as_tensor(sim.terminated)).mean().backward()
        optimizer.step()

    return update
