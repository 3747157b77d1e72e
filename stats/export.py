"""Pictures and CSV files of a history or an evaluation."""

import codecs
import csv
import functools
import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.history.rows import Excerpt, Rows
from vecsim.stats.averages import MovingAverage, check_measure, ema, sums_of
from vecsim.stats.results import Evaluation
from vecsim.stats.wording import format_mean
from vecsim.storage import atomic
from vecsim.storage.atomic import File

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 1500  # about one per pixel
_MOST_BARS = 80
_CSV_CHUNK = 2**16
_DPI = 130
_BLUE, _ORANGE = "#2a6fb0", "#d9640a"


def plot(
    data: Rows | Evaluation, path: File | None = None, *, ax: "Axes | None" = None, measure: str | None = None
) -> "Figure":
    """Draws a history's means, EMA and min-max band, or an evaluation's histogram. Returns the figure.

    It draws on `ax` if given, and saves to `path` if given. With neither, the figure is pyplot's, to show.
    With `measure`, it draws that instead of the score, and no band.
    """
    data = _frozen(data)
    if measure is not None:
        _require_measure(data, measure)
    require_matplotlib()
    if ax is None:
        from matplotlib import pyplot

        from vecsim.stats import figure

        make = functools.partial(pyplot.figure, FigureClass=figure.Figure) if path is None else figure.Figure
        ax = make(figsize=(8, 4.5), layout="constrained").subplots()
    if isinstance(data, Evaluation):
        _draw_histogram(ax, data, measure)
    else:
        _draw_curves(ax, data, measure)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    drawn = ax.get_figure(root=True)
    assert drawn is not None
    if path is not None:
        _save(drawn, path)
    return drawn


def write_csv(data: Rows | Evaluation, path: File) -> None:
    """Writes `data.to_dict()`, and a history's EMAs. A figure that does not exist is an empty cell."""
    data = _frozen(data)
    table = data.to_dict()
    if isinstance(data, Excerpt):
        table["ema"] = ema(data)
        for name, sums in data.measures.items():
            table[f"ema_{name}"] = MovingAverage(None).extend(data, sums)
    rows = len(next(iter(table.values())))
    with atomic.replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file))
        writer.writerow(table)
        for start in bars.over(range(0, rows, _CSV_CHUNK), "writing"):
            chunk = (_cells(column[start : start + _CSV_CHUNK]) for column in table.values())
            writer.writerows(zip(*chunk, strict=True))


def require_matplotlib() -> None:
    if not importlib.util.find_spec("matplotlib"):
        raise RuntimeError("pictures need matplotlib: run `pip install matplotlib`, or use the extra `plot`")


def _save(figure: "Figure", path: File | BinaryIO) -> None:
    """As `savefig` does, it takes an open file too, and adds the default suffix to a name with none."""
    if not isinstance(path, str | os.PathLike):
        figure.savefig(path, dpi=_DPI)
        return
    if not (kind := Path(path).suffix[1:]):
        kind = figure.canvas.get_default_filetype()
        path = f"{os.fspath(path).rstrip('.')}.{kind}"
    with atomic.replacing(path) as file:
        figure.savefig(file, format=kind, dpi=_DPI)


def _frozen(data: object) -> Excerpt | Evaluation:
    if isinstance(data, Evaluation):
        return data
    if isinstance(data, Rows):
        return data.since(0)
    raise TypeError(f"expected a history or an evaluation, not {type(data).__name__}")


def _require_measure(data: Excerpt | Evaluation, measure: str) -> None:
    check_measure(measure, data.head.layout.measures if isinstance(data, Excerpt) else data.measures)


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind != "f":
        return list(column.tolist())
    return [
        "" if number != number else int(number) if number.is_integer() else number
        for number in column.tolist()
    ]


def _draw_curves(ax: "Axes", rows: Excerpt, measure: str | None) -> None:
    """Rows are pooled into at most _MOST_POINTS, with no extreme lost."""
    pooled = max(1, -(-len(rows) // _MOST_POINTS))
    starts = np.arange(0, len(rows), pooled)
    counts = np.add.reduceat(rows.count, starts)
    shown = counts > 0
    lasts = np.minimum(starts + pooled, len(rows))[shown] - 1
    steps = rows.step[lasts]
    means = np.add.reduceat(sums_of(rows, measure).astype(float), starts)[shown] / counts[shown]
    if measure is None:
        lows, highs = np.minimum.reduceat(rows.min, starts), np.maximum.reduceat(rows.max, starts)
        ax.fill_between(
            steps, lows[shown], highs[shown], color=_BLUE, alpha=0.15, linewidth=0, label="min to max"
        )
    label = "mean of each step" if pooled == 1 else f"mean of every {pooled:,} steps"
    ax.plot(steps, means, ".", color=_BLUE, markersize=2.5, label=label)
    ax.plot(steps, ema(rows, measure=measure)[lasts], color=_ORANGE, linewidth=1.8, label="EMA")
    ax.set(xlabel="step", ylabel=f"{measure or 'score'} of finished games")


def _draw_histogram(ax: "Axes", result: Evaluation, measure: str | None) -> None:
    mean = result.mean if measure is None else result.measures[measure]
    scores = result.usable_scores(measure)
    ax.stairs(*_bars_of(scores), fill=True, color=_BLUE, alpha=0.7, label=f"{len(scores):,} episodes")
    label = f"mean {format_mean(mean)}" if result.has_floats else f"mean {mean:,.2f}"
    ax.axvline(mean, color=_ORANGE, label=label if measure else f"{label} ± {result.stderr:,.2g}")
    ax.set(xlabel=measure or "score", ylabel="episodes")


def _bars_of(scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every bar covers equally many possible scores, or the bars would show a comb that is not there."""
    if not len(scores) or (scores != scores.round()).any():
        return np.histogram(scores.astype(float), _MOST_BARS)
    low, high = int(scores.min()), int(scores.max())
    spacing = int(np.gcd.reduce(scores.astype(np.int64) - low)) or 1
    width = spacing * ((high - low) // spacing // _MOST_BARS + 1)
    counts = np.bincount((scores.astype(np.int64) - low) // width)
    return counts, low - spacing / 2 + width * np.arange(len(counts) + 1)
