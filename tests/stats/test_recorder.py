import numpy as np
import pytest
from helpers import assert_same, columns, host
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
        recorder.record(on_device, xp.asarray(flags))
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
        recorder.record(sim.final_scores, sim.terminated, reset=False)
    assert_same(columns(recorder.history), columns(sim.history) | {"turns": np.zeros(150)})
    assert_array_equal(stats.ema(recorder.history), stats.ema(sim.history))


def test_strided_arrays_and_batches_that_change_size(xp):
    recorder, sizes = stats.Recorder(), (10, 3_000_000, 1, 20_000_000, 70_000)
    for games in sizes:
        table, flags = xp.ones((games, 2), np.int32), xp.ones((games, 2), np.int8)
        recorder.record(table[::-1, 1], flags[:, 0])
        assert host(table).sum(axis=0).tolist() == [games, 0]
    assert tuple(recorder.history.sum) == sizes


def test_record_does_not_wait_so_a_graph_can_replay_it(cupy):
    recorder, scores, flags = stats.Recorder(), cupy.ones(100, np.int32), cupy.ones(100, bool)
    recorder.record(scores, flags, reset=False)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        recorder.record(scores, flags)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert recorder.history.sum.tolist() == [100, 100, 0]
    with pytest.raises(TypeError, match="flags must be on cuda"):
        recorder.record(scores, flags.get())


@pytest.mark.parametrize(
    ("scores", "flags", "error", "message"),
    [
        (np.ones(3, np.int64), np.ones(3, bool), TypeError, "scores must be int32 or float32, not int64"),
        (np.ones(3, np.int32), np.ones(3, np.int32), TypeError, "flags must be int8, uint8 or bool"),
        (np.ones(3, np.int32), np.ones(2, bool), ValueError, r"flags must have shape \(3,\)"),
        (np.ones((3, 1), np.int32), np.ones(3, bool), ValueError, "one dimension"),
        (np.broadcast_to(np.int32(1), 3), np.ones(3, bool), ValueError, "cannot be zeroed in place"),
        (np.ones(3, ">i4"), np.ones(3, bool), ValueError, "cannot be zeroed in place"),
    ],
)
def test_bad_arrays_record_nothing(scores, flags, error, message):
    recorder = stats.Recorder()
    with pytest.raises(error, match=message):
        recorder.record(scores, flags)
    assert len(recorder.history) == 0
    assert (scores == 1).all()
