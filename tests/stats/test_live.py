import numpy as np
import pytest

from vecsim import Simulator, stats


def test_follows_the_ema_and_reads_only_new_rows(device, monkeypatch):
    sim = Simulator("2048", 500, device=device)
    sim.run(2000)
    live, since, sizes = stats.Live(sim.history, quiet=True), sim.history.since, []
    monkeypatch.setattr(sim.history, "since", lambda step: sizes.append(len(rows := since(step))) or rows)
    for steps in (1, 0, 50, 7):
        sim.run(steps)
        live.update()
    assert max(sizes) == 50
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
        recorder.record(xp.asarray([4, 8], np.int32), xp.asarray([True, True]))
    assert live.ema == pytest.approx(6)
