"""What the built-in agents learn, and how fast they play. Evaluations use a seed that training never saw."""

import functools
import importlib.util
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import open_spiel
from benchmarks.timing import Row, rate, seconds, sized, times
from vecsim import Policy, Simulator, stats, training
from vecsim.backends.base import Backend
from vecsim.stats.intervals import wilson_interval

_RECORD: dict[str, float] = {"tuples": 8, "coherence": 1, "trace": 0.5, "stages": 8, "downgrade": 32768}
_SMALL_RECORD: dict[str, float] = {"stages": 2}
_RECORD_RATES, _RESTARTS = (1, 1, 1, 1, 1, 0.5, 0.5, 0.1), 0.85
_SMALL_WELL = {"height": 10}
_FROM_ANOTHER_PROGRAM = {
    "dellacherie": (2541, 107),
    "bcts": (4494, 179),
    "dt10": (5314, 206),
    "dt20": (4919, 187),
}


def measure_2048(backend: Backend) -> Iterator[Row]:
    on_gpu = backend.name != "cpu"
    sim = Simulator("2048", training.suitable_num_games(backend.name, "ntuple"), device=backend.name)
    live = training.train_2048(sim, seconds=sized(5, 0.01), quiet=True).live
    yield f"4x6 TD(0), {sim.num_games:,} games, 5 s", rate(live.steps_per_second), "", ""

    sim.reset(seed=0)
    network = Policy("ntuple", options=sized({"tuples": 8, "coherence": 1}, {}))
    policy, live = training.train_2048(sim, network, rates=(1, 1, 1, 0.5), seconds=sized(60, 0.01))
    yield f"8x6 with coherence, {live.elapsed:.0f} s", rate(live.steps_per_second), "", ""
    for depth, episodes in ((1, 4096), (2, 512)) if on_gpu else ((1, 1024), (2, 128)):
        yield _played_2048(backend, policy, depth, episodes)


def measure_record(backend: Backend) -> Iterator[Row]:
    """The command in docs/agents.md, with a look at the agent after each minute."""
    if backend.name == "cpu" and sized(True, False):
        yield "the record", "it needs a GPU", "", ""
        return
    sim = Simulator("2048", sized(8192, 8), device=backend.name)
    policy = Policy("ntuple", options=sized(_RECORD, _SMALL_RECORD))
    for minute, step_size in enumerate(sized(_RECORD_RATES, [1]), 1):
        policy, live = training.train_2048(
            sim, policy, rates=[step_size], restarts=_RESTARTS, seconds=sized(60, 0.01)
        )
        speed = rate(live.steps_per_second / (1 - _RESTARTS), "moves/s")
        yield f"minute {minute}, {speed}", *_played_2048(backend, policy, 1, 8192)[1:]
    yield _played_2048(backend, policy, sized(3, 2), 256)


def _played_2048(backend: Backend, policy: Policy, depth: int, episodes: int) -> Row:
    searcher = policy.replace(options=policy.options | {"depth": depth})
    result, taken = _evaluate(backend, "2048", searcher, episodes, keep_boards=True)
    tiles = list(training.tile_rates(result).items())[-5:]
    reached = ", ".join(f"{tile} in {share:.1%}" for tile, share in tiles)
    return f"depth {depth}, {episodes:,} episodes, {taken:.0f} s", _mean(result), reached, ""


def measure_tetris(backend: Backend) -> Iterator[Row]:
    on_gpu = backend.name != "cpu"
    episodes = 100_000 if on_gpu else 2000
    for name, (mean, error) in list(_FROM_ANOTHER_PROGRAM.items())[: sized(None, 1)]:
        result, taken = _evaluate(backend, "tetris", name, episodes, num_games=episodes, options=_SMALL_WELL)
        distance = f"{(result.mean - mean) / np.hypot(error, result.stderr):+.1f} standard errors"
        yield (
            f"{name}, 10x10, {episodes:,} episodes, {taken:.0f} s",
            _mean(result),
            f"{mean:,} ± {error}",
            distance,
        )
    for height in sized([10, 20], [10]):
        sim = Simulator(
            "tetris", sized(2**18 if on_gpu else 1024, 2), device=backend.name, options={"height": height}
        )
        (taken,) = seconds(backend, functools.partial(sim.run, 256, "dt10"), rounds=3)
        yield (
            f"dt10, 10x{height}, {sim.num_games:,} games",
            rate(256 * sim.num_games / taken, "pieces/s"),
            "",
            "",
        )

    games = training.suitable_num_games(backend.name, "features")
    sim = Simulator("tetris", games, device=backend.name, options=_SMALL_WELL)
    policy, live = training.train_tetris(sim, seconds=sized(4, 0.01))
    result, _ = _evaluate(backend, "tetris", policy, 10_000 if on_gpu else 1000, options=_SMALL_WELL)
    yield (
        f"cross-entropy, 10x10, {live.elapsed:.0f} s",
        _mean(result),
        rate(live.steps_per_second, "pieces/s"),
        "",
    )


def measure_search(backend: Backend) -> Iterator[Row]:
    on_gpu, has_peer = backend.name != "cpu", importlib.util.find_spec("pyspiel")
    search = Policy("mcts", options={"simulations": open_spiel.simulations()})
    for game in sized(["connect_four", "othello", "hex"], ["connect_four"]):
        result, taken = _evaluate(backend, game, search, 2000 if on_gpu else 256, opponent="random")
        yield (
            f"{game} against random play, {len(result.scores):,} episodes, {taken:.0f} s",
            f"{result.win_rate:.2%} wins",
            "",
            "",
        )
        # From the first position, where nothing is proven and so every simulation is made.
        sim = Simulator(game, training.suitable_num_games(backend.name, "mcts"), device=backend.name)
        (taken,) = seconds(backend, functools.partial(_search_once, sim, search), rounds=2)
        speed = open_spiel.simulations() * sim.num_games / taken
        peer = open_spiel.simulations_per_second(game) if has_peer else np.nan
        beside = f"OpenSpiel on one core {rate(peer, 'simulations/s')}"
        yield f"{game}, {sim.num_games:,} games", rate(speed, "simulations/s"), beside, times(speed / peer)
        if has_peer and not on_gpu:
            score = open_spiel.score_against(game, search, sized(200, 2))
            interval = "95% interval {:.1%} to {:.1%}".format(*wilson_interval(score, 200))
            yield f"{game} against OpenSpiel's search, 200 episodes", f"{score:.1%}", interval, ""
    yield from hearts(backend, search, bool(has_peer))


def hearts(backend: Backend, search: Policy, has_peer: bool) -> Iterator[Row]:
    on_gpu, turn = backend.name != "cpu", 4  # The second trick's lead is seldom forced.
    result, _ = _evaluate(backend, "hearts", search, 4000 if on_gpu else 400, opponent="random")
    points = f"{-result.mean:.2f} ± {result.stderr:.2f} points"
    yield f"hearts against three random players, {len(result.scores):,} deals", points, "", ""
    sim = Simulator("hearts", sized(2**18 if on_gpu else 256, 4), device=backend.name)
    sim.run(turn)
    searches = int((sim.legal.sum(axis=1) > 1).sum())
    (taken,) = seconds(backend, functools.partial(sim.choose, search), rounds=2)
    speed, name = open_spiel.simulations() * searches / taken, "hearts(pass_cards=false)"
    peer = open_spiel.information_set_simulations_per_second(name, turn) if has_peer else np.nan
    beside = f"OpenSpiel's information-set search on one core {rate(peer, 'simulations/s')}"
    yield f"hearts, {sim.num_games:,} games", rate(speed, "simulations/s"), beside, times(speed / peer)


def _search_once(sim: Simulator, search: Policy) -> None:
    sim.reset()
    sim.run(1, search)


def _evaluate(backend: Backend, game: str, policy: Any, episodes: int, **keywords: Any) -> tuple[Any, float]:
    keywords |= sized({}, {"max_turns": 50})
    started = time.perf_counter()
    result = stats.evaluate(game, policy, sized(episodes, 2), seed=1, device=backend.name, **keywords)
    return result, time.perf_counter() - started


def _mean(result: Any) -> str:
    return f"{result.mean:,.0f} ± {result.stderr:,.0f}"
