import pickle

import numpy as np
import pytest
from helpers import STORED, assert_same, columns, host, whole
from numpy.testing import assert_array_equal

from vecsim import Simulator, stats


@pytest.mark.parametrize("games", [0, 1, 33, 1000, 100_003])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.bool_])
def test_rows_equal_numpy(xp, games, dtype):
    recorder, rng = stats.Recorder(), np.random.default_rng(0)
    for share in (0, 0.01, 0.5, 1):
        scores = rng.integers(-(2**31), 2**31, games).astype(np.int32)
        finished = rng.random(games) < share
        flags = (finished * rng.choice([1, -1, 2, -128], games)).astype(dtype)
        on_device = xp.asarray(scores.copy())
        recorder.record(on_device, xp.asarray(flags), reset=True)
        assert_array_equal(host(on_device), np.where(finished, 0, scores))
        ended, history = scores[finished].tolist(), recorder.history
        assert (history.count[-1], history.sum[-1]) == (len(ended), sum(ended))
        assert history.squares[-1] == sum(score**2 for score in ended)
        assert (history.min[-1], history.max[-1]) == (
            min(ended, default=2**31 - 1),
            max(ended, default=-(2**31)),
        )
    assert recorder.history.step.tolist() == [1, 2, 3, 4]


def test_gives_the_simulators_own_history(device):
    sim, recorder = Simulator("2048", 5000, device=device), stats.Recorder()
    for _ in range(150):
        sim.run(1)
        recorder.record(sim.final_scores, sim.terminated, reset=False, turns=sim.final_turns)
    assert_same(columns(recorder.history), columns(sim.history))
    assert_array_equal(stats.ema(recorder.history), stats.ema(sim.history))


def test_strided_arrays_and_batches_that_change_size(xp):
    recorder, sizes = stats.Recorder(), (10, 3_000_000, 1, 20_000_000, 70_000)
    for games in sizes:
        table, flags = xp.ones((games, 2), np.int32), xp.ones((games, 2), np.int8)
        recorder.record(table[::-1, 1], flags[:, 0], reset=True)
        assert host(table).sum(axis=0).tolist() == [games, 0]
    assert tuple(recorder.history.sum) == sizes


def test_record_does_not_wait_so_a_graph_can_replay_it(cupy):
    recorder, scores, flags = stats.Recorder(), cupy.ones(100, np.int32), cupy.ones(100, bool)
    recorder.record(scores, flags, reset=False)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        recorder.record(scores, flags, reset=True)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert recorder.history.sum.tolist() == [100, 100, 0]
    with pytest.raises(TypeError, match="flags must be on cuda"):
        recorder.record(scores, flags.get(), reset=True)


@pytest.mark.parametrize(
    ("scores", "flags", "error", "message"),
    [
        (np.ones(3, complex), np.ones(3, bool), TypeError, "scores must be bools, integers, or floats"),
        (np.ones(3, np.int32), np.ones(3, object), TypeError, "flags must be bools, integers, or floats"),
        (np.ones(3, np.int32), np.ones(2, bool), ValueError, r"flags must have shape \(3,\)"),
        (np.ones((3, 1), np.int32), np.ones(3, bool), ValueError, "one dimension"),
        (np.broadcast_to(np.int32(1), 3), np.ones(3, bool), ValueError, "cannot be zeroed in place"),
        (np.ones(3, ">i4"), np.ones(3, bool), ValueError, "cannot be zeroed in place"),
    ],
)
def test_bad_arrays_record_nothing(scores, flags, error, message):
    recorder = stats.Recorder()
    with pytest.raises(error, match=message):
        recorder.record(scores, flags, reset=True)
    assert len(recorder.history) == 0
    assert (scores == 1).all()


TYPES = (
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
)


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_any_type_is_read_and_reset_in_place(xp, dtype):
    """Every game scores 1 a step, and ends after ten."""
    recorder, scores, turns = stats.Recorder(), xp.zeros(40, dtype), xp.zeros(40, dtype)
    for step in range(10 * len(TYPES)):
        scores += 1
        turns += 1
        flags = np.full(40, step % 10 == 9).astype(TYPES[step // 10])
        recorder.record(scores, xp.asarray(flags), reset=True, turns=turns)
    totals = recorder.history.totals
    assert (totals.count, totals.mean, totals.turns) == (40 * len(TYPES), 10, 400 * len(TYPES))
    assert isinstance(totals.sum, float) == dtype.startswith("float")


def test_wide_flags_and_doubles_lose_nothing(xp):
    recorder, scores = stats.Recorder(), [1_000_000.01, 2_000_000.02, -7.25, 5]
    for flags in (np.array([256, 2**40, -1, 0]), np.array([1e-300, 0.5, -1, -0.0])):
        recorder.record(xp.asarray(scores), xp.asarray(flags), reset=False)
    assert recorder.history.count.tolist() == [3, 3]
    assert recorder.history.sum == pytest.approx([sum(scores[:3])] * 2, abs=2**-30)


def test_bfloat16_is_reset_in_place(device):
    torch = pytest.importorskip("torch")
    recorder, scores = stats.Recorder(), torch.tensor([1.5, -3, 7], dtype=torch.bfloat16, device=device)
    recorder.record(scores, (scores < 7).bfloat16(), reset=True)
    assert (recorder.history.totals.sum, scores.tolist()) == (-1.5, [0, 0, 7])


def test_reset_must_be_named():
    for arguments in ((), (True,)):
        with pytest.raises(TypeError, match="argument"):
            stats.Recorder().record(np.ones(2), np.ones(2), *arguments)


def test_one_array_may_be_the_scores_the_lengths_and_a_measure(xp):
    recorder, steps, level = stats.Recorder(), xp.asarray([3, 4, 5]), xp.asarray([0.5, 1, 2])
    recorder.record(steps, steps > 3, reset=True, turns=steps, measures={"steps": steps, "level": level})
    totals = recorder.history.totals
    assert (totals.sum, totals.turns, totals.measures) == (9, 9, {"steps": 9, "level": 3})
    assert (host(steps).tolist(), host(level).tolist()) == ([3, 0, 0], [0.5, 1, 2])


@pytest.mark.parametrize(
    ("score", "turns", "level", "spoilt"),
    [
        (2**31, 1, 1, "score"),
        (-(2**63), 1, 1, "score"),
        (1, -1, 1, "turns"),
        (1, 1.5, 1, "turns"),
        (1, 1, 1e300, "measures/level"),
    ],
)
def test_a_value_that_the_history_cannot_hold_spoils_only_its_column(xp, score, turns, level, spoilt):
    recorder, one = stats.Recorder(), xp.ones(1)
    measures = {"steps": one, "level": xp.asarray([level])}
    recorder.record(xp.asarray([score]), one, reset=False, turns=xp.asarray([turns]), measures=measures)
    totals = recorder.history.totals
    figures = {
        "score": lambda: totals.mean,
        "turns": lambda: recorder.history.turns[0],
        "measures/level": lambda: totals.measures["level"],
    }
    with pytest.raises(OverflowError):
        figures.pop(spoilt)()
    assert [read() for read in figures.values()] == [1, 1]
    assert (totals.count, totals.overflows) == (1, {spoilt: 1})


def record_steps(recorder, xp, steps):
    for step in steps:
        rng = np.random.default_rng(step)
        scores, flags, turns = rng.normal(size=5), rng.random(5) < 0.5, rng.integers(1, 9, 5)
        measures = {"won": xp.asarray(scores > 0), "left": xp.asarray(turns / 4)}
        recorder.record(
            xp.asarray(scores), xp.asarray(flags), reset=False, turns=xp.asarray(turns), measures=measures
        )
    return recorder


def test_a_saved_or_pickled_recorder_goes_on_as_one_never_stopped(xp, tmp_path):
    """The stored sample was saved after the same 30 steps."""
    first = record_steps(stats.Recorder(history_rows=20), np, range(30))
    first.save(tmp_path / "a.npz")
    files = (tmp_path / "a.npz", STORED / "recorder-1.npz")
    copies = [*map(stats.Recorder.load, files), pickle.loads(pickle.dumps(first))]
    before = whole(first.history)
    after = whole(record_steps(first, np, range(30, 45)).history)
    for copy in copies:
        assert_same(whole(copy.history), before)
        with stats.Live(copy.history, steps=30, quiet=True) as live:
            assert_same(whole(record_steps(copy, xp, range(30, 45)).history), after)
        assert live.progress == 0.5


def test_a_recorder_that_was_saved_empty_takes_any_scores(tmp_path):
    stats.Recorder(history_rows=7).save(tmp_path / "a.npz")
    assert len(record_steps(stats.Recorder.load(tmp_path / "a.npz"), np, range(9)).history) == 7
    with pytest.raises(ValueError, match="is not a file of vecsim's Recorder"):
        stats.Recorder.load(STORED / "weights-1.npz")


def test_later_calls_must_be_like_the_first():
    recorder, scores = record_steps(stats.Recorder(), np, [0]), np.ones(5)
    both = {"won": scores, "left": scores}
    for keywords, message in (
        ({"measures": both}, "give turns in every call or in none"),
        ({"turns": scores, "measures": {"won": scores}}, "those of this recorder's first call"),
        ({"turns": scores, "measures": both | {"left": scores[:2]}}, "the measure 'left' must have shape"),
    ):
        with pytest.raises(ValueError, match=message):
            recorder.record(scores, scores, reset=True, **keywords)
    assert (len(recorder.history), scores.sum()) == (1, 5)
