import io

import numpy as np
import pandas as pd
import pytest
from helpers import DUEL, history_of, needs_posix
from numpy.testing import assert_allclose, assert_array_equal

from vecsim import Simulator, stats

PNG = b"\x89PNG"


def test_pandas_takes_the_dict_and_reads_the_csv(tmp_path):
    history = history_of([[], [3, -4], [2**31 - 1] * 5])
    frame = pd.DataFrame(history.to_dict())
    assert frame["step"].tolist() == [1, 2, 3]
    assert_array_equal(frame[["min", "mean", "max"]], [[np.nan] * 3, [-4, -0.5, 3], [2**31 - 1] * 3])
    stats.write_csv(history, tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().splitlines()[:2] == [
        "step,count,sum,min,max,squares,turns,truncated,illegal,mean,ema",
        "1,0,0,,,0,0,0,0,,",
    ]
    read = pd.read_csv(tmp_path / "rows.csv", dtype={"squares": str})
    assert int(read["squares"][2]) == 5 * (2**31 - 1) ** 2
    assert_allclose(read["ema"], stats.ema(history))


def test_a_short_history_is_drawn_row_by_row(tmp_path):
    history = history_of([[], [1, 5], [], [2]])
    (ax,) = stats.plot(history, tmp_path / "plot.png").axes
    means, ema = ax.lines
    assert means.get_xydata().tolist() == [[2, 3], [4, 2]]
    assert_array_equal(ema.get_ydata(), stats.ema(history)[[1, 3]])
    assert (tmp_path / "plot.png").read_bytes().startswith(PNG)
    stats.plot(history_of([]), tmp_path / "empty.png")


def test_many_rows_become_few_points_and_keep_their_extremes(tmp_path):
    sim = Simulator("2048", 4, device="cpu", history_rows=10**5)
    sim.run(10**5)
    (ax,) = stats.plot(sim.history, tmp_path / "plot.svg").axes
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert len(ax.lines[0].get_xdata()) <= 1500
    assert (band.min(), band.max()) == (sim.history.totals.min, sim.history.totals.max)


@pytest.mark.parametrize("game", ["2048", DUEL], ids=["2048", "duel"])
@pytest.mark.unoptimised
def test_the_histogram_counts_every_episode(game, tmp_path):
    result = stats.evaluate(game, episodes=3000, device="cpu", quiet=True)
    counts, edges, _ = stats.plot(result, tmp_path / "plot.png").axes[0].patches[0].get_data()
    assert_array_equal(counts, np.histogram(result.scores, edges)[0])
    assert counts.sum() == 3000


def test_live_keeps_more_rows_than_the_ring():
    short, full = Simulator("2048", 50, device="cpu", history_rows=100), Simulator("2048", 50, device="cpu")
    live = stats.Live(short.history, quiet=True, keep_rows=True)
    for _ in range(5):
        short.run(90)
        live.update()
    full.run(450)
    assert_array_equal(live.rows.sum, full.history.sum)
    short.run(150)
    live.update()
    assert live.rows.step.tolist() == list(range(501, 601))


@pytest.mark.parametrize(("write", "name"), [(stats.write_csv, "a.csv"), (stats.plot, "a.png")])
@needs_posix
def test_a_file_is_replaced_whole_and_keeps_its_mode(write, name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (file := tmp_path / name).write_text("old")
    file.chmod(0o600)
    with file.open() as reader:
        write(history_of([[1]]), f"~/{name}")
        assert reader.read() == "old"
    assert file.read_bytes().startswith((PNG, b"step,"))
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_plot_takes_what_matplotlib_does(tmp_path):
    stats.plot(history_of([[1]]), tmp_path / "bare")
    stats.plot(history_of([[1]]), buffer := io.BytesIO())
    assert (tmp_path / "bare.png").read_bytes() == buffer.getvalue()
