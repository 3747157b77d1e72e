"""Every game at its default size, beside its peers."""

import functools
import math
from collections.abc import Iterator

from benchmarks import peers
from benchmarks.engine import MILLION, beside_peers, bytes_per_step
from benchmarks.timing import Row, copy_bandwidth, rate, seconds, sized
from vecsim import Simulator
from vecsim.backends.base import Backend
from vecsim.compiler import headers

_MIXING_STEPS = 2048  # after these, the games are at all stages


def measure(backend: Backend) -> Iterator[Row]:
    games = sized(4096 if backend.name == "cpu" else MILLION, 4)
    for game in sorted({*headers.built_in(headers.GAMES)} - {*peers.LARGE}):
        sim = Simulator(game, games, device=backend.name)
        sim.run(sized(_MIXING_STEPS, 1000))
        others = peers.speeds(backend, game, games)
        steps = sized(512 if backend.name != "cpu" else 2048, 4)
        (taken,) = seconds(backend, functools.partial(sim.run, steps), rounds=3)
        yield beside_peers(f"{game}, `run`", games * steps / taken, others)
        if backend.name != "cpu":
            yield _step(backend, game, sim, others)


def _step(backend: Backend, game: str, sim: Simulator, others: dict[str, float]) -> Row:
    (taken,) = seconds(backend, lambda: sim.step(sim.random_actions()), calls=200, rounds=3)
    speed, size = sim.num_games / taken, _bytes_per_random_step(sim)
    work, _, beside, ratio = beside_peers(f"{game}, `step(random_actions())`", speed, others)
    return (
        work,
        f"{rate(speed)}; {speed * size / copy_bandwidth(backend):.0%} of copy at {size:.0f} B",
        beside,
        ratio,
    )


def _bytes_per_random_step(sim: Simulator) -> float:
    """Choosing reads the legal set, the key and the turn, and writes an action. An episode's end writes its
    board, score and length, and a key. A game's own Memory is not counted."""
    choice = 4 * math.ceil(sim.num_actions / 32) + 16
    totals = sim.history.totals
    return bytes_per_step(sim) + choice + float(math.prod(sim.spec.shape) + 16) * totals.count / totals.turns
