import json
import os
import subprocess
import sys
import types

import pytest
from helpers import KUHN_THREE

from vecsim import Simulator, stats, training
from vecsim.stats import logger


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now=0)
    monkeypatch.setattr(logger, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_function_gets_the_figures_each_second_and_at_the_end(clock):
    sim, entries = Simulator("2048", 10, device="cpu"), []
    with stats.Live(sim.history, quiet=True, log=entries.append) as live:
        for steps, seconds in ((1, 1), (200, 0.5), (100, 0.5), (0, 5), (50, 0.1)):
            sim.run(steps)
            clock.now += seconds
            live.update()
        for _ in range(20):
            sim.step([0] * 10)
    assert [entry["steps"] for entry in entries] == [10, 3010, 3710]
    assert entries[0].keys() == {"steps", "games", "steps_per_second"}
    totals = sim.history.totals
    assert (entries[-1]["games"], entries[-1]["illegal"]) == (totals.count, totals.illegal)
    assert entries[-1]["ema"] == pytest.approx(stats.ema(sim.history)[-1])
    json.dumps(entries, allow_nan=False)


@pytest.mark.unoptimised
@pytest.mark.parametrize("library", ["tensorboardX", "torch.utils.tensorboard"])
def test_tensorboard_reads_back_the_score_and_the_measures(library, tmp_path):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    sim = Simulator(KUHN_THREE, 10, device="cpu")
    with pytest.importorskip(library).SummaryWriter(tmp_path) as writer, stats.Live(sim.history, log=writer):
        sim.run(100)
    events = reader.EventAccumulator(str(tmp_path)).Reload()
    for name in (None, *sim.spec.measures):
        last = events.Scalars(f"measures/{name}" if name else "ema")[-1]
        assert (last.step, last.value) == (1000, pytest.approx(stats.ema(sim.history, measure=name)[-1]))
    assert sim.spec.measures


def test_a_trainer_hands_it_on():
    entries = []
    training.train_2048(Simulator("2048", 4, device="cpu"), steps=5, log=entries.append)
    assert entries[-1]["steps"] == 20


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="SummaryWriter or a function of a dict, not 'runs'"):
        stats.Live(Simulator("2048", 1, device="cpu").history, log="runs")


CELLS = [
    "import os, vecsim; from vecsim import stats; sim = vecsim.Simulator('2048', 8, device='cpu')",
    "with stats.Live(sim.history, steps=300): sim.run(300)",
    "stats.plot(sim.history, 'scores.png')",
    "stats.plot(sim.history)",
    "os.environ['TQDM_DISABLE'] = '1'; stats.Live(sim.history).close()",
]


def test_a_notebook_shows_each_bar_and_picture_once(tmp_path):
    """In a process of its own, since the client leaves sockets and an event loop behind."""
    pytest.importorskip("ipywidgets")
    nbformat = pytest.importorskip("nbformat")
    cells = [nbformat.v4.new_code_cell(cell) for cell in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path := tmp_path / "run.ipynb")
    environment = {
        name: value for name, value in os.environ.items() if name not in ("TQDM_DISABLE", "MPLBACKEND")
    }
    command = [sys.executable, "-c", "from nbclient.cli import main; main()", "--inplace", path]
    subprocess.run(command, env=environment, check=True)
    notebook = nbformat.read(path, 4)
    shown = [[min(output.get("data", ["text"])) for output in cell.outputs] for cell in notebook.cells]
    assert shown == [[], ["application/vnd.jupyter.widget-view+json"], ["image/png"], ["image/png"], []]
    assert "EMA" in json.dumps(notebook.metadata.widgets)
