"""vecsim makes no CUDA context on a GPU that it was not given, and leaves a thread fit for CuPy."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from helpers import DICE

from vecsim import Simulator, stats


def in_a_new_thread(then, array="cupy"):
    def play():
        sim = Simulator(DICE, 100, device="cuda:0", array=array)
        with stats.Live(sim.history, quiet=True) as live:
            sim.step(sim.random_actions())
            sim.run(9)
        assert live.totals.count == 1000
        return then()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(play).result()


@pytest.mark.parametrize("array", ["cupy", "numpy"])
def test_a_thread_of_another_gpu_is_left_with_no_context(cupy, array, monkeypatch):
    """The runtime is made to say that the thread's own device is a second GPU, which it has not used yet."""
    runtime = SimpleNamespace(**vars(cupy.cuda.runtime) | {"getDevice": lambda: 1})
    monkeypatch.setattr("vecsim.backends.cuda.runtime", runtime)
    assert in_a_new_thread(cupy.cuda.driver.ctxGetCurrent, array) == 0


def test_cupy_can_load_a_kernel_afterwards(cupy):
    def use_cupy():
        return int(cupy.ElementwiseKernel("", "int32 y", "y = 15", "fifteen")(cupy.empty((), "int32")))

    assert in_a_new_thread(use_cupy) == 15


def test_kernels_load_from_a_folder_whose_name_is_not_ascii(cupy, tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path / "Zo\u00eb \u738b"))
    monkeypatch.delattr(cupy, "RawModule")  # which would hand the path to CUDA
    sim = Simulator(DICE, 10, device="cuda")
    sim.run(3)
    assert sim.history.totals.count == 30
