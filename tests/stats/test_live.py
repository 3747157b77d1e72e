import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim import Simulator, stats
from vecsim.envs import cuts
from vecsim.stats import progress


def test_follows_the_ema_and_reads_only_new_rows(device, monkeypatch):
    sim = Simulator("2048", 500, device=device)
    sim.run(2000)
    live, buffer, sizes = stats.Live(sim.history, quiet=True), sim.history.buffer, []
    read = buffer.read
    monkeypatch.setattr(buffer, "read", lambda start, stop: sizes.append(stop - start) or read(start, stop))
    sim.step(sim.random_actions())
    for steps in (1, 0, 50, 7):
        sim.run(steps)
        live.update()
    assert live.totals.steps == 2059
    assert max(sizes) <= 1 + 58
    assert live.ema == pytest.approx(stats.ema(sim.history)[-1], rel=1e-12)
    assert live.totals == sim.history.totals
    assert live.lost_rows == 0


def test_the_bar_shows_the_figures_and_only_real_trouble(capsys):
    sim = Simulator("2048", 100, device="cpu", history_rows=200)
    with stats.Live(sim.history, steps=200) as live:
        sim.run(200)
    bar = capsys.readouterr().err.split("\r")[-1]
    assert live.done
    assert bar.startswith("100%")
    assert f"EMA {live.ema:,.1f}, {sim.history.totals.count} games, " in bar
    assert "steps/s [" in bar

    with stats.Live(sim.history) as live:
        for _ in range(230):
            sim.step([0] * 100)
    assert not live.done
    assert "illegal, 30 rows lost" in capsys.readouterr().err


def test_starts_over_after_a_seeded_reset():
    sim = Simulator("2048", 100, device="cpu")
    live = stats.Live(sim.history, quiet=True)
    sim.run(200)
    live.update()
    sim.reset(seed=1)
    sim.run(300)
    live.update()
    assert live.ema == pytest.approx(stats.ema(sim.history)[-1])
    assert live.lost_rows == 0


def test_follows_a_recorder_from_before_its_first_row(xp):
    recorder = stats.Recorder()
    with stats.Live(recorder.history, quiet=True) as live:
        assert np.isnan(live.ema)
        recorder.record(xp.asarray([4, 8], np.int32), xp.asarray([True, True]), reset=True)
    assert live.ema == pytest.approx(6)


def test_most_updates_read_nothing_and_the_figures_are_still_exact(xp, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS", 1e9)  # Only the ring's room then makes it read.
    recorder, scores, flags = stats.Recorder(history_rows=500), xp.zeros(8), xp.ones(8)
    recorder.record(scores, flags, reset=False)
    live, backend, reads = (
        stats.Live(recorder.history, quiet=True, keep_rows=True),
        recorder.history.buffer.backend,
        [],
    )
    to_host = backend.to_host
    monkeypatch.setattr(backend, "to_host", lambda array: reads.append(array.size) or to_host(array))
    for step in range(1, 3000):
        scores[:] = step % 17
        recorder.record(scores, flags, reset=False)
        live.update()
    assert sum(size > 1 or xp is not np for size in reads) < 100  # A CPU looks at the step for nothing.
    assert (live.totals, live.lost_rows) == (recorder.history.totals, 0)
    assert live.rows.sum.tolist() == [8 * (step % 17) for step in range(3000)]
    assert live.ema == pytest.approx(stats.ema(live.rows)[-1], rel=1e-12)


def test_the_figures_are_those_of_the_last_update_whatever_follows(device, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS", 1e9)
    for later in (lambda sim: sim.run(300), lambda sim: sim.reset(seed=1)):
        sim = Simulator("2048", 100, device=device, history_rows=300)
        live = stats.Live(sim.history, steps=200, quiet=True)
        while not live.done:
            sim.step(sim.random_actions())
            live.update()
        expected = sim.history.since(0)
        later(sim)
        assert (live.totals, live.lost_rows) == (expected.totals, 0)
        assert (expected.totals.steps, live.ema) == (200, pytest.approx(stats.ema(expected)[-1]))


def test_putting_off_a_read_loses_no_row_to_a_long_run(device, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS", 1e9)
    sim = Simulator("2048", 10, device=device, history_rows=3000)
    live = stats.Live(sim.history, quiet=True, keep_rows=True)
    for steps in (*[1] * 300, 3000, 3000, 1):
        sim.step(sim.random_actions()) if steps == 1 else sim.run(steps)
        live.update()
    assert (live.lost_rows, len(live.rows)) == (0, 6301)


def test_steps_that_a_graph_replays_are_followed_too(cupy):
    recorder, scores = stats.Recorder(history_rows=100), cupy.ones(10, np.int32)
    recorder.record(scores, scores, reset=False)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        for _ in range(30):
            recorder.record(scores, scores, reset=False)
        graph = stream.end_capture()
        with stats.Live(recorder.history, quiet=True) as live:
            for round in range(200):
                graph.launch()
                if round % 3:
                    recorder.record(scores, scores, reset=False)
                live.update()
        assert (live.totals.steps, live.lost_rows) == (1 + 6000 + 133, 0)


@given(st.lists(st.tuples(st.sampled_from(["run", "cut", "update", "read", "restore"]), st.integers(1, 40))))
def test_any_order_of_steps_cuts_and_reads_gives_the_historys_figures(events):
    """A cut adds to the latest row, which the bar may have read, or a snapshot may have brought."""
    sim, unbroken = (Simulator("2048", 8, device="cpu", autoreset="disabled") for _ in range(2))
    live, expected = stats.Live(sim.history, quiet=True, keep_rows=True), sim.history.since(0)
    for event, number in [*events, ("update", 1), ("read", 1)]:
        done = np.arange(8) == number % 8
        for each in (sim, unbroken):
            if event == "run":
                each.run(number)
            elif event == "cut":
                cuts.cut(each, done, np.zeros(8, bool))
                each.reset(mask=done)
        if event == "restore":
            sim.restore(sim.snapshot())
        if event in ("update", "cut", "restore"):
            live.update()
            expected = unbroken.history.since(0)
        elif event == "read":
            assert (live.totals, live.lost_rows) == (expected.totals, 0)
            assert live.rows.sum.tolist() == expected.sum.tolist()
            assert live.ema == pytest.approx([np.nan, *stats.ema(expected)][-1], nan_ok=True)
