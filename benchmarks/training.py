"""`vecsim train`: its speed beside examples/ppo.py, and what it learns with its defaults."""

import importlib
import importlib.util
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import vecsim
from benchmarks import examples
from benchmarks.timing import Row, duration, rate, sized, times
from vecsim import stats
from vecsim.backends.base import Backend
from vecsim.compiler import headers

_SEEDS, _EPISODES, _MOST_TURNS = 5, 4096, 20_000
_MINATAR = ("Breakout", "Freeway", "SpaceInvaders", "Asterix", "Seaquest")
# The seconds of training on a GPU.
GAMES = {"cartpole": 0.1, "pendulum": 0.5, "snake": 3, "connect_four": 1}
ENVS = {
    **{f"MinAtar/{name}-v1": 3 for name in _MINATAR},
    "minigrid:MiniGrid-DoorKey-8x8-v0": 2,
    "popgym:popgym-RepeatPreviousEasy-v0": 2,
}
OTHERS = dict.fromkeys(sorted(headers.all_games().keys() - GAMES.keys()), 3)


def measure(backend: Backend) -> Iterator[Row]:
    if importlib.util.find_spec("torch"):
        yield from speeds(backend)
    for game, seconds in sized(
        {"cartpole": 1, "pendulum": 2} if backend.name == "cpu" else GAMES, {"cartpole": 0.01}
    ).items():
        yield learned(backend, game, seconds)
    if backend.name != "cpu":
        for name, seconds in sized(ENVS, {}).items():
            if importlib.util.find_spec(name.partition(":")[0].partition("/")[0].lower()):
                yield learned(backend, name, seconds)
        for game, seconds in sized(OTHERS, {}).items():
            yield learned(backend, game, seconds, seeds=1)
    yield from (whole_command(backend) for _ in range(sized(1, 0)))


def speeds(backend: Backend) -> Iterator[Row]:
    on_cpu = backend.name == "cpu"
    games, seconds = sized((256, 2) if on_cpu else (16_384, 0.5), (32, 0.01))
    for width in (64,) if on_cpu else sized((64, 128), (64,)):
        own: dict[str, Any] = {"width": width, "depth": 2, "minibatches": 8 if on_cpu else 16}
        agent, live = vecsim.train(
            "cartpole", seconds=seconds, device=backend.name, num_games=games, quiet=True, **own
        )
        score = stats.evaluate(
            "cartpole", agent, sized(1000, 4), seed=99, device=backend.name, quiet=True
        ).mean
        flags = (
            f"--{name}={value}" for name, value in (own | {"games": games, "seconds": sized(2, 0.01)}).items()
        )
        theirs = examples.run(
            "ppo.py", "cartpole", f"--device={backend.name}", f"--save={os.devnull}", "--episodes=4", *flags
        )
        ours, speed = live.steps_per_second, theirs["live"].steps_per_second
        work = f"CartPole, two layers of {width}, {games:,} games, which score {score:.0f}"
        yield work, rate(ours), f"`ppo.py` {rate(speed)}", times(ours / speed)


def learned(backend: Backend, game: str, seconds: float, seeds: int = _SEEDS) -> Row:
    """Gives the median of some seeds. A game for several learns from itself, and then meets random play."""
    if game.startswith("MinAtar"):
        with warnings.catch_warnings(action="ignore"):
            importlib.import_module("minatar.gym").register_envs()
    header, results = headers.find_game(game), []
    players = vecsim.Simulator(header, 1, device=backend.name).num_players
    common: dict[str, Any] = {"device": backend.name, "quiet": True}
    played: dict[str, Any] = common | {
        "episodes": sized(_EPISODES, 4),
        "seed": 99,
        "opponent": "random" if players > 1 else None,
    }
    played |= {"max_turns": _MOST_TURNS} if "MinAtar" in game else {}
    for seed in range(sized(seeds, 1)):
        agent, live = vecsim.train(
            header, seconds=seconds, policy="network", memory="popgym" in game, seed=seed, **common
        )
        results.append(stats.evaluate(header, agent, **played))
    median, random = statistics.median_low(each.mean for each in results), stats.evaluate(header, **played)
    result = next(each for each in results if each.mean == median)
    figure = f"{median:.4g}" + (f", {result.win_rate:.2%} wins" if result.win_rate is not None else "")
    figure += (
        f"; from {min(each.mean for each in results):.4g} to {max(each.mean for each in results):.4g}"
        * (seeds > 1)
    )
    is_apart = result.interval[0] > random.interval[1]
    work = f"{game}, {seconds} s at {rate(live.steps_per_second)}"
    return work, figure, f"random play {random.mean:.4g}", "intervals apart" if is_apart else "no better"


def whole_command(backend: Backend) -> Row:
    seconds, taken = 1 if backend.name == "cpu" else 0.1, []
    for _ in range(4):
        started = time.perf_counter()
        words = f"-m vecsim train cartpole --seconds {seconds} --device {backend.name}".split()
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        taken.append(time.perf_counter() - started)
    return (
        f"`vecsim train cartpole --seconds {seconds}`, warm",
        duration(statistics.median(taken[1:])),
        "",
        "",
    )
