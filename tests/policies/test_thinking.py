"""A slow policy's choices are made in slices of time, ahead of the step, and come out the same."""

import itertools
import math

import numpy as np
import pytest
from helpers import DUEL, HEADERS, assert_same, everything, host, slow

from vecsim import Policy, Simulator, stats
from vecsim.engine.players import thinker

pytestmark = pytest.mark.unoptimised

MCTS, TALLY = Policy("mcts", options={"simulations": 12}), HEADERS / "tally.h"


@pytest.fixture
def both_ways(monkeypatch):
    """Plays once with no thinker, and once with slices that are over after a simulation or a few."""

    def compare(play):
        with monkeypatch.context() as patch:
            patch.setattr(thinker.Thinker, "if_needed", lambda *_: None)
            expected = play()
        pauses, think = [], thinker.Thinker._think

        def counting(self, task, is_captured):
            launch, launches = self._launch, itertools.count()
            self._launch = lambda: (next(launches), launch())
            seconds = think(self, task, is_captured)
            self._launch = launch
            pauses.append(next(launches) - 1)
            return seconds

        monkeypatch.setattr(thinker.Thinker, "_think", counting)
        monkeypatch.setattr(thinker, "_LEAST_CPU_MOVES", 0)
        monkeypatch.setattr(thinker, "_FIRST_TIMED_STEPS", math.inf)
        monkeypatch.setattr(thinker, "_SLICE_SECONDS", 2e-5)
        assert_same(play(), expected)
        assert max(pauses) > 0

    return compare


@pytest.mark.parametrize(
    ("game", "options"), [("go", {"size": 5}), slow("backgammon", {}), slow("chess", {})]
)
def test_a_slow_opponent(device, both_ways, game, options):
    """Go has a Memory, which a dry run must leave alone. Backgammon has several moves in a row."""

    def play():
        sim = Simulator(game, 9, device=device, options=options, opponent=MCTS, max_turns=20)
        for _ in range(30):
            sim.step(sim.random_actions())
        sim.reset(mask=np.arange(9) % 2 == 0)
        sim.run(12, TALLY)
        sim.reset(seed=3, mask=np.arange(9) < 4)
        sim.step(sim.random_actions())
        return everything(sim)

    both_ways(play)


def test_a_slow_policy(device, both_ways):
    def play():
        sim = Simulator("tic_tac_toe", 20, device=device, autoreset="next_step")
        sim.run(25, MCTS)
        chosen = host(sim.choose(MCTS))
        return everything(sim) | {"chosen": chosen, "actions": host(sim.collect(5, MCTS)["actions"])}

    both_ways(play)


@pytest.mark.parametrize("opponent", [MCTS, lambda boards, legal: legal.argmax(axis=1)])
def test_an_evaluation(device, both_ways, opponent):
    def play():
        result = stats.evaluate(DUEL, MCTS, 50, 20, opponent=opponent, openings=1, device=device, quiet=True)
        return {"scores": result.scores, "length": result.mean_length}

    both_ways(play)


def test_an_opponent_that_moves_first_in_a_given_position(device, both_ways):
    def play():
        source = Simulator("tic_tac_toe", 6, device=device)
        source.run(3)
        sim = Simulator("tic_tac_toe", 9, device=device, opponent=MCTS, seat=0)
        sim.set_positions(source.positions(), [8, 1, 2, 5, 4, 0])
        return everything(sim)

    both_ways(play)


def test_ctrl_c_between_two_slices_changes_nothing(device, monkeypatch):
    monkeypatch.setattr(thinker, "_LEAST_CPU_MOVES", 0)
    keywords = {"device": device, "options": {"size": 5}, "opponent": MCTS, "max_turns": 20}
    stopped, unbroken = (Simulator("go", 9, **keywords) for _ in range(2))
    think = thinker.Thinker._think

    def interrupted(*arguments):
        think(*arguments)
        raise KeyboardInterrupt

    stopped.run(2, TALLY)
    with monkeypatch.context() as patch:
        patch.setattr(thinker.Thinker, "_think", interrupted)
        with pytest.raises(KeyboardInterrupt):
            stopped.run(5, TALLY)
    stopped.run(8, TALLY)
    unbroken.run(10, TALLY)
    assert_same(everything(stopped), everything(unbroken))


def test_quick_steps_are_mostly_left_to_themselves(device, monkeypatch):
    timed = []
    monkeypatch.setattr(thinker, "_LEAST_CPU_MOVES", 0)
    monkeypatch.setattr(thinker.Thinker, "_think", lambda *_: timed.append(1) or 1e-3)
    sim = Simulator("tic_tac_toe", 20, device=device, autoreset="next_step")
    sim.run(1000, MCTS)
    assert 8 < len(timed) < 20
    assert sim.history.totals.steps == 1000


def test_a_graph_holds_a_fixed_number_of_slices(cupy, monkeypatch):
    monkeypatch.setattr(thinker, "_QUICK_SECONDS", 1e-9)
    monkeypatch.setattr(thinker, "_SLICE_SECONDS", 1e-4)
    replayed, stepped = (Simulator("connect_four", 100, device="cuda", opponent=MCTS) for _ in range(2))
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        replayed.step(replayed.random_actions())
        graph = stream.end_capture()
        for _ in range(30):
            graph.launch()
            stepped.step(stepped.random_actions())
        assert_same(everything(replayed), everything(stepped))
