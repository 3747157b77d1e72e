"""A large `step` on a GPU reports through tributaries, which neither a reader nor a later launch may miss."""

import pickle

import numpy as np
import pytest
from helpers import assert_same, everything, host

from vecsim import Simulator, stats

GAMES = 40_001


@pytest.mark.parametrize("game", ["tic_tac_toe", "pendulum"])
def test_steps_runs_and_snapshots_in_any_order(game, device):
    sim, plain = (
        Simulator(game, GAMES, device=device, max_turns=7),
        Simulator(game, GAMES, device="cpu", max_turns=7, threads=1),
    )
    for what in "sssssss2s3ssps2psrsssssss":
        if what == "p":
            sim = pickle.loads(pickle.dumps(sim))
        for each in (sim, plain):
            if what == "s":
                each.step(each.random_actions())
            elif what == "r":
                each.reset(seed=5)
            elif what != "p":
                each.run(int(what))
        assert_same(everything(sim), everything(plain))
    assert sim.history.totals.count >= GAMES


def test_each_row_is_what_the_outputs_show_and_a_late_reader_gets_them_all(device):
    sim, counts, sums = Simulator("tic_tac_toe", GAMES, device=device, history_rows=8), [], []
    with stats.Live(sim.history, quiet=True) as live:
        for _ in range(30):
            sim.step(sim.random_actions())
            live.update()
            counts.append(np.count_nonzero(ended := host(sim.terminated)))
            sums.append(host(sim.final_scores)[ended].sum())
    assert (sim.history.count.tolist(), sim.history.sum.tolist()) == (counts[-8:], sums[-8:])
    assert (live.totals.count, live.totals.sum) == (sum(counts), sum(sums))


def test_a_graph_of_an_odd_number_of_steps(cupy):
    sim, plain = (Simulator("tic_tac_toe", GAMES, device=device) for device in ("cuda", "cpu"))
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for _ in range(3):
            sim.step(sim.random_actions())
        graph = stream.end_capture()
        for _ in range(5):
            graph.launch()
        stream.synchronize()
    plain.run(15)
    assert_same(everything(sim), everything(plain))
