"""The engine, on 2048."""

import functools
import statistics
from collections.abc import Callable, Iterator

import gymnasium
import numpy as np

from benchmarks import peers
from benchmarks.timing import (
    Row,
    copy_bandwidth,
    duration,
    from_cold,
    medians,
    rate,
    seconds,
    sized,
    stopwatch,
    times,
)
from vecsim import Policy, Simulator, stats, training
from vecsim.backends.base import Backend

MILLION = 2**20
_MIXING_STEPS = 512  # after these, games end at a steady rate

_FIRST_RESULT = """
import sys, time, vecsim
if sys.argv[1] != "cpu":
    import cupy
started = time.perf_counter()
sim = vecsim.Simulator("2048", 4096, device=sys.argv[1])
sim.run(int(sys.argv[2]))
vecsim.stats.ema(sim.history)
print(time.perf_counter() - started)
"""

_CONTEXT = """
import time, cupy
started = time.perf_counter()
cupy.cuda.runtime.free(0)
print(time.perf_counter() - started)
"""


def _with_and_without_statistics(backend: Backend, games: int) -> list[Simulator]:
    return [
        Simulator("2048", games, device=backend.name),
        Simulator("2048", games, device=backend.name, sinks=()),
    ]


def measure(backend: Backend) -> Iterator[Row]:
    if backend.name == "cpu":
        yield from _cpu_run(backend)
    else:
        yield from _gpu_step(backend)
        yield from _gpu_run(backend)
        yield from _launch(backend)
        yield from _recorder(backend)
        yield from _live(backend)
        yield from _memory(backend)
    yield from _vector_env(backend)
    yield from _first_result(backend)


def measure_learning(backend: Backend) -> Iterator[Row]:
    sim = Simulator("2048", training.suitable_num_games(backend.name, "ntuple"), device=backend.name)
    policy = Policy("ntuple")
    sim.run(0, policy)
    live = stats.Live(sim.history, quiet=True)
    for mark in sized((5, 15, 30), (0.01, 0.02, 0.03)):
        while live.elapsed < mark:
            sim.run(sized(256, 4), policy)
            live.update()
        yield (
            f"TD learning, {sim.num_games:,} games, {mark} s",
            f"EMA {live.ema:,.0f}, {rate(live.steps_per_second)}",
            "",
            "",
        )


def beside_peers(work: str, speed: float, others: dict[str, float]) -> Row:
    if not others:
        return work, rate(speed), "no peer installed", ""
    beside = ", ".join(f"{peer} {rate(other)}" for peer, other in others.items())
    return work, rate(speed), beside, times(speed / max(others.values()))


def bytes_per_step(sim: Simulator) -> int:
    """For one game: its state in and out (the key only in), an action, and the outputs."""
    outputs = sim.spec.outputs(1)
    written = [
        name
        for name in outputs
        if not name.startswith("final_") and (name != "players" or sim.num_players > 1)
    ]
    action = sim.batch.chosen.nbytes // sim.num_games
    return 2 * sim.batch.games.bytes_each - 8 + action + sum(outputs[name].nbytes for name in written)


def step_trial(backend: Backend, sim: Simulator, steps: int, in_graph: bool = False) -> Callable[[], float]:
    """Times `step` alone, on legal actions that a rehearsal of the same games wrote down."""

    def rewind() -> None:
        sim.reset(seed=0)
        sim.run(_MIXING_STEPS)
        sim.step(sim.random_actions())

    rewind()
    script = []
    for _ in range(steps):
        script.append(backend.arrays.clone(sim.random_actions()))
        sim.step(script[-1])

    def play() -> None:
        for actions in script:
            sim.step(actions)

    work = backend.recorded(play) if in_graph else play

    def trial() -> float:
        rewind()
        return stopwatch(backend, work) / steps

    return trial


def _statistics_cost(work: str, with_them: float, without: float) -> Row:
    return (
        f"statistics in {work}",
        duration(with_them),
        f"without them {duration(without)}",
        f"{with_them / without - 1:+.1%}",
    )


def _gpu_step(backend: Backend) -> Iterator[Row]:
    for millions in sized([16, 1], [1]):
        sims = _with_and_without_statistics(backend, millions * MILLION)
        full, bare = medians(*(step_trial(backend, sim, sized(512 // millions, 2)) for sim in sims), rounds=5)
        speed, size, copy = millions * MILLION / full, bytes_per_step(sims[0]), copy_bandwidth(backend)
        work = f"`step`, {millions}M games"
        figure = f"{rate(speed)}; {rate(speed * size, 'B/s')} at {size} B a game"
        yield work, figure, f"copy {rate(copy, 'B/s')}", f"{speed * size / copy:.0%}"
        yield _statistics_cost(work, full, bare)
    sims = _with_and_without_statistics(backend, sized(65_536, 64))
    full, bare = medians(*(step_trial(backend, sim, sized(256, 2), in_graph=True) for sim in sims), rounds=5)
    yield _statistics_cost("`step`, 65,536 games, in a graph", full, bare)


def _gpu_run(backend: Backend) -> Iterator[Row]:
    sims = _with_and_without_statistics(backend, MILLION)
    full, bare = seconds(backend, *(functools.partial(sim.run, 4096) for sim in sims))
    yield beside_peers("`run`, 1M games", 4096 * MILLION / full, peers.speeds(backend, "2048", MILLION))
    yield _statistics_cost("`run`, 1M games", full / 4096, bare / 4096)


def _launch(backend: Backend) -> Iterator[Row]:
    sim = Simulator("2048", 4096, device=backend.name)
    actions = sim.random_actions()
    empty = backend.xp.RawKernel('extern "C" __global__ void empty(int*) {}', "empty")
    step, bare = seconds(
        backend, lambda: sim.step(actions), lambda: empty((16,), (256,), (actions,)), calls=5000
    )
    yield (
        "`step`, 4,096 games, from Python",
        duration(step),
        f"an empty CuPy kernel {duration(bare)}",
        times(step / bare),
    )


def _recorder(backend: Backend) -> Iterator[Row]:
    xp, rng, recorder = backend.xp, np.random.default_rng(0), stats.Recorder()
    games = sized(16 * MILLION, 4096)
    # Four sets in turn, so that none stays in the cache.
    sets = [
        (
            xp.asarray(rng.integers(5000, size=games, dtype=np.int32)),
            xp.asarray(rng.random(games) < 0.01),
        )
        for _ in range(4)
    ]

    def by_recorder() -> None:
        for scores, flags in sets:
            recorder.record(scores, flags, reset=True)

    def by_cupy() -> None:
        for scores, flags in sets:
            scores[flags].sum()
            xp.count_nonzero(flags)
            scores[flags] = 0

    ours, plain = (taken / len(sets) for taken in seconds(backend, by_recorder, by_cupy, calls=10))
    beside = f"CuPy's masked `sum`, `count_nonzero` and assignment {duration(plain)}"
    yield "`Recorder.record`, 16M games, 1% finished", duration(ours), beside, times(plain / ours)


def _live(backend: Backend) -> Iterator[Row]:
    recorder, steps = stats.Recorder(), sized(100_000, 100)
    scores, flags = backend.xp.ones(4096), backend.xp.arange(4096) % 100 == 0

    def record(update: Callable[[], object]) -> None:
        for _ in range(steps):
            recorder.record(scores, flags, reset=False)
            update()
        assert recorder.history.totals.count

    with stats.Live(recorder.history, quiet=True) as live:
        alone, both = seconds(backend, lambda: record(tuple), lambda: record(live.update))
    update = (both - alone) / steps
    yield (
        "`live.update()` after each of 100,000 rows",
        duration(update),
        f"`record` {duration(alone / steps)}",
        times(update * steps / alone),
    )


def _memory(backend: Backend) -> Iterator[Row]:
    pool = backend.xp.cuda.MemoryPool()
    with backend.xp.cuda.using_allocator(pool.malloc):
        Simulator("2048", MILLION, device=backend.name, history_rows=1).run(1)
    yield "device memory, beside the history", f"{pool.total_bytes() / MILLION:.0f} B a game", "", ""


def _cpu_run(backend: Backend) -> Iterator[Row]:
    sims = [Simulator("2048", 4096, device="cpu", threads=threads) for threads in (1, 2)]
    steps = sized(16384, 4)
    one, two = (
        4096 * steps / taken
        for taken in seconds(backend, *(functools.partial(sim.run, steps) for sim in sims))
    )
    yield beside_peers("`run`, 4,096 games, one thread", one, peers.speeds(backend, "2048", 4096))
    yield "`run`, 4,096 games, two threads", rate(two), f"one thread {rate(one)}", times(two / one)


def _vector_env(backend: Backend) -> Iterator[Row]:
    envs = gymnasium.make_vec("vecsim/2048-v0", 4096, device=backend.name)
    envs.reset(seed=0)
    choose = vars(envs)["simulator"].random_actions
    taken, choosing = seconds(backend, lambda: envs.step(choose()), choose, calls=1000)
    work = "`VectorEnv`, 4,096 games, NumPy copies, with choosing actions"
    yield beside_peers(work, 4096 / taken, peers.speeds(backend, "2048", 4096))
    yield (
        "of that, choosing actions",
        duration(choosing),
        f"in all {duration(taken)}",
        f"{choosing / taken:.0%}",
    )


def _first_result(backend: Backend) -> Iterator[Row]:
    work, runs = "first result in a new process, imports aside", sized(3, 1)
    cold, *later = from_cold(_FIRST_RESULT, backend.name, sized("1000", "10"), runs=1 + runs)
    yield f"{work}, cold cache", duration(cold), "", ""
    warm, beside, gap = statistics.median(later), "", ""
    if backend.name != "cpu":
        context = statistics.median(from_cold(_CONTEXT, runs=runs))
        beside, gap = f"creating the CUDA context {duration(context)}", f"{warm - context:+.2f} s"
    yield f"{work}, warm cache", duration(warm), beside, gap
