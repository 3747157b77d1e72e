"""Chess and backgammon, whose masks are large and whose rules are long."""

import functools
import gc
import importlib.util
import random
import time
from collections.abc import Iterator

from benchmarks import general, networks, peers
from benchmarks.engine import MILLION, beside_peers
from benchmarks.timing import Row, duration, from_cold, seconds, sized
from vecsim import Search, Simulator
from vecsim.backends.base import Backend

_PEER_BATCHES = (16384, 65536)  # the faster counts
_MCTX_GAMES = 4096  # its trees take about 5 MB for each

_FIRST_RESULT = """
import sys, time, vecsim
started = time.perf_counter()
sim = vecsim.Simulator(sys.argv[1], 64, device=sys.argv[2])
sim.run(1000)
vecsim.stats.ema(sim.history)
print(time.perf_counter() - started)
"""


def measure(backend: Backend) -> Iterator[Row]:
    on_cpu = backend.name == "cpu"
    for game in sized(peers.LARGE, ("chess",)):
        sim = Simulator(game, sized(4096 if on_cpu else MILLION, 4), device=backend.name, threads=1)
        steps = sized(1024, 4)
        (taken,) = seconds(backend, functools.partial(sim.run, steps), rounds=3)
        work = f"{game}, `run`, {sim.num_games:,} games{', one core' * on_cpu}"
        yield beside_peers(work, sim.num_games * steps / taken, _peer(backend, game))
        del sim
        if not on_cpu:
            yield general.step_beside_copy(backend, game, game, MILLION // 2)
        if sized(True, False):
            (taken,) = from_cold(_FIRST_RESULT, game, backend.name)
            yield f"{game}, from a cold cache to the first result", duration(taken), "", ""
    if not on_cpu and importlib.util.find_spec("torch"):
        yield from networks.beside_mctx(backend, "chess", "dense", games := sized(16384, 4), _MCTX_GAMES)
        yield _memory_of_trees(backend, games)


def _memory_of_trees(backend: Backend, games: int) -> Row:
    sim = Simulator("chess", games, device=backend.name, observation="planes", dtype="float16")
    pool = backend.xp.get_default_memory_pool()
    gc.collect()
    before = pool.used_bytes()
    search = Search(sim, lambda boards, legal: (legal, boards), simulations=32)
    size = f"{(pool.used_bytes() - before) / 1e9:.2f} GB"
    return f"the trees of {search.simulator.num_games:,} games, with their inputs and results", size, "", ""


def _peer(backend: Backend, game: str) -> dict[str, float]:
    if backend.name == "cpu":
        return {"OpenSpiel": _open_spiel(game)} if importlib.util.find_spec("pyspiel") else {}
    found = [peers.speeds(backend, game, games) for games in sized(_PEER_BATCHES, ())]
    return max(found, key=lambda speeds: sum(speeds.values()), default={})


def _open_spiel(name: str) -> float:
    """Random legal play from Python, with no observations. Rolls of the dice are not counted as steps."""
    import pyspiel

    game, choose = pyspiel.load_game(name), random.Random(0).choice
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < sized(2, 0.01):
        state = game.new_initial_state()
        while actions := state.legal_actions():
            state.apply_action(choose(actions))
        steps += sum(move.player >= 0 for move in state.full_history())
    return steps / elapsed
