"""vecsim leaves a thread's CUDA context as it found it, and so makes none on a GPU that it was not given."""

import threading

import pytest
from helpers import DICE

from vecsim import Simulator, stats


@pytest.mark.parametrize("array", ["cupy", "numpy"])
def test_a_thread_with_no_context_is_left_with_none(cupy, array):
    """With two GPUs, such a thread's device is GPU 0, and setting that again would create its context."""
    seen = []

    def play():
        sim = Simulator(DICE, 100, device="cuda:0", array=array)
        with stats.Live(sim.history, quiet=True) as live:
            sim.step(sim.random_actions())
            sim.run(9)
        seen.extend([live.totals.count, cupy.cuda.driver.ctxGetCurrent()])

    (thread := threading.Thread(target=play)).start()
    thread.join()
    assert seen == [1000, 0]


def test_kernels_load_from_a_folder_whose_name_is_not_ascii(cupy, tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path / "Zo\u00eb \u738b"))
    monkeypatch.delattr(cupy, "RawModule")  # which would hand the path to CUDA
    sim = Simulator(DICE, 10, device="cuda")
    sim.run(3)
    assert sim.history.totals.count == 30
