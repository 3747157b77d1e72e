import numpy as np
import pytest
from helpers import COLUMNS, DICE, assert_same, columns, history_of, host, outputs, slow

from vecsim import Simulator
from vecsim.history import layout
from vecsim.kernels import abi


def recount(step, seen, illegal):
    ended = seen["terminated"] | seen["truncated"]
    scores = seen["final_scores"][ended].tolist()
    return {
        "step": step,
        "count": len(scores),
        "sum": sum(scores),
        "min": min(scores, default=2**31 - 1),
        "max": max(scores, default=-(2**31)),
        "squares": sum(score**2 for score in scores),
        "turns": sum(seen["final_turns"][ended].tolist()),
        "truncated": int(seen["truncated"].sum()),
        "illegal": illegal,
    }


def play_and_recount(sim, steps, careless=False):
    rows, rng, games = [], np.random.default_rng(0), np.arange(sim.num_games)
    for step in range(1, steps + 1):
        actions = rng.integers(sim.num_actions, size=len(games)) if careless else host(sim.random_actions())
        illegal = int((~host(sim.legal)[games, actions]).sum())
        sim.step(actions)
        rows.append(recount(step, outputs(sim), illegal))
    return {name: [row[name] for row in rows] for name in COLUMNS}


def assert_history_is(history, expected):
    assert {name: column.tolist() for name, column in columns(history).items()} == expected
    totals = history.totals
    for name in ("count", "sum", "squares", "turns", "truncated", "illegal"):
        assert getattr(totals, name) == sum(expected[name])
    assert (totals.min, totals.max) == (min(expected["min"]), max(expected["max"]))


@pytest.mark.parametrize("games", [1, 33, 1000, 100_003])
def test_rows_equal_a_recount(device, games):
    sim = Simulator("2048", games, device=device, max_turns=140)
    assert_history_is(sim.history, play_and_recount(sim, 150, careless=True))


@pytest.mark.parametrize("games", [1, 33, 1000, 100_003])
def test_every_game_ends_on_the_same_step_with_huge_scores_of_both_signs(device, games):
    sim, ran = (Simulator(DICE, games, device=device, options={"length": 3}) for _ in range(2))
    expected = play_and_recount(sim, 12)
    assert expected["count"] == [0, 0, games] * 4
    assert_history_is(sim.history, expected)
    ran.run(12)
    assert_history_is(ran.history, expected)


def test_columns_are_int64_and_empty_before_the_first_step(device):
    history = Simulator("2048", 5, device=device).history
    for name, column in columns(history).items():
        assert column.shape == (0,)
        assert column.dtype == (object if name == "squares" else np.int64)
    assert (history.totals.count, history.totals.min, history.totals.max) == (0, None, None)
    assert np.isnan(history.totals.mean)


@pytest.mark.parametrize("rows", [1, 7, 300, 2500])
def test_a_wrapped_ring_keeps_the_latest_rows_and_exact_totals(device, rows):
    short, full = Simulator(DICE, 70, device=device, history_rows=rows), Simulator(DICE, 70, device=device)
    for steps in (1, 128, 5, 1, 3000, 127, 1, 1, 1024, 5000):
        for sim in (short, full):
            sim.run(steps)
            sim.step(sim.random_actions())
        assert_same(
            columns(short.history), {name: kept[-rows:] for name, kept in columns(full.history).items()}
        )
        assert short.history.totals == full.history.totals
    assert short.history.totals.sum == sum(full.history.sum.tolist())


def test_since_gives_later_rows_and_stays_as_it_was(device):
    sim = Simulator(DICE, 10, device=device, history_rows=50)
    sim.run(80)
    rows = sim.history.since(75)
    assert rows.step.tolist() == [76, 77, 78, 79, 80]
    assert rows.sum.tolist() == sim.history.sum[-5:].tolist()
    assert rows.since(78).step.tolist() == [79, 80]
    assert sim.history.since(3).step[0] == 31
    assert len(sim.history.since(80)) == len(sim.history.since(1000)) == 0
    sim.run(5)
    assert rows.step[-1] == rows.totals.steps == 80


def test_changing_a_column_does_not_change_the_history():
    history = history_of([[1, 2], [3]])
    history.sum[:] = 0
    assert history.sum.tolist() == [3, 3]


@pytest.mark.parametrize("start", [2**32 - 5, 2**63 - 5, 2**64 - 5, -(2**64) + 5, -5, 2**100])
def test_totals_pass_the_limits_of_a_word_exactly(device, xp, start):
    """Starts every total at `start`, and the step counter just below 2^32."""
    sim, fresh = Simulator(DICE, 1000, device=device), Simulator(DICE, 1000, device=device)
    first_step = 2**32 - 3
    total = [start % 2**64, (start >> 64) % 2**64]
    words = [first_step] * 2 + total * layout.BEST
    words += [0] * (len(sim.batch.history_buffer.head_words) - len(words)) + [first_step] * abi.MAX_BLOCKS
    sim.batch.history_buffer.words[: len(words)] = xp.asarray(np.array(words, np.uint64))
    for each in (sim, fresh):
        each.run(200)
        each.step(each.random_actions())

    totals, gained = sim.history.totals, fresh.history.totals
    assert gained.squares > 2**64
    for name in ("count", "sum", "turns", "truncated", "illegal"):
        assert getattr(totals, name) == start + getattr(gained, name)
    assert totals.squares == (start << 32) + start + gained.squares
    rows = sim.history.since(first_step)
    assert rows.step.tolist() == list(range(first_step + 1, first_step + 202))
    assert rows.sum.tolist() == fresh.history.sum.tolist()


@pytest.mark.parametrize("shift", [16, slow(17), slow(18), slow(19), 31])
@pytest.mark.unoptimised
def test_run_records_what_step_does_for_scores_of_any_size(device, shift):
    """On the GPU, `run` has a shorter way for scores within 2^13."""
    keywords = {"device": device, "options": {"shift": shift, "length": 3}, "first_game": 5}
    stepped, ran = Simulator(DICE, 1001, **keywords), Simulator(DICE, 1001, **keywords)
    for sim in (stepped, ran):
        sim.step(sim.random_actions())
        sim.reset(mask=np.arange(1001) % 11 > 0)
    for _ in range(200):
        stepped.step(stepped.random_actions())
    ran.run(200)
    assert_same(columns(ran.history), columns(stepped.history))
    assert (ran.history.best, ran.history.worst) == (stepped.history.best, stepped.history.worst)
