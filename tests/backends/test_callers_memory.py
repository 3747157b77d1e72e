"""A GPU reads the caller's arrays when it is asked to, and writes only those that may be written."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
from helpers import CATCH, assert_same, everything, host, outputs

from vecsim import Simulator, stats


def test_pinned_actions_may_be_refilled_at_once(cupy):
    torch = pytest.importorskip("torch")
    sim = Simulator(CATCH, 50, device="cuda", array="torch")
    actions, mask = torch.zeros(50, dtype=torch.int64).pin_memory(), torch.zeros(50, dtype=bool).pin_memory()
    sim.step(actions + 1)  # so that nothing is allocated below, which would wait
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            torch.cuda._sleep(400_000_000)
            sim.step(actions.fill_(0))
            sim.reset(mask=mask.fill_(False))
            actions.fill_(2), mask.fill_(True)
        assert host(sim.boards)[:, -1].argmax(1).tolist() == [0] * 50


@pytest.mark.parametrize("protocol", ["interface", "dlpack"])
def test_a_read_only_array_is_not_written(cupy, protocol):
    array = cupy.ones(3, np.int32)

    class ByInterface:
        __cuda_array_interface__ = array.__cuda_array_interface__ | {"data": (array.data.ptr, True)}

    class ByDLPack:
        __dlpack_device__ = array.__dlpack_device__

        def __dlpack__(self, **keywords):
            capsule = array.__dlpack__(**keywords)
            get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
                ("PyCapsule_GetPointer", ctypes.pythonapi)
            )
            ctypes.c_uint64.from_address(get(capsule, b"dltensor_versioned") + 24).value |= 1
            return capsule

    frozen, flags = (ByInterface if protocol == "interface" else ByDLPack)(), cupy.ones(3, bool)
    with pytest.raises(TypeError, match="written in place"):
        Simulator(CATCH, 3, device="cuda").step([1] * 3, out={"scores": frozen})
    with pytest.raises(ValueError, match="cannot be zeroed in place"):
        stats.Recorder().record(frozen, flags, reset=True)
    (recorder := stats.Recorder()).record(frozen, flags, reset=False)
    assert (array.tolist(), recorder.history.totals.sum) == ([1, 1, 1], 3)


def test_scores_that_share_one_element_are_not_zeroed(xp):
    scores = xp.lib.stride_tricks.as_strided(xp.ones(1, np.int32), (3,), (0,))
    with pytest.raises(ValueError, match="share one element"):
        stats.Recorder().record(scores, xp.ones(3, bool), reset=True)


def test_host_actions_of_any_form_wait_their_turn_on_a_busy_stream(cupy):
    """With NumPy arrays the kernel reads them in the host's memory, and writes the outputs there."""
    torch = pytest.importorskip("torch")
    sims = [Simulator(CATCH, 333, device=device, array="numpy") for device in ("cpu", "cuda")]
    rng = np.random.default_rng(0)
    for dtype in ["i8", "u1", ">i4", "i4", "i8", "u1", ">i4"] * 2:
        actions = rng.integers(3, size=(333, 2)).astype(dtype)[::-1, 0]
        torch.cuda._sleep(10_000_000)
        for sim in sims:
            sim.step(actions)
        assert_same(*map(outputs, sims))
    with pytest.raises(ValueError, match="game 0 was given -1"):
        sims[1].step(np.full(333, -1))
    assert_same(*map(everything, sims))


def test_a_first_result_does_not_import_cupys_extensions(cupy):
    """They import SciPy, which takes longer than creating the CUDA context."""
    script = (
        "import sys, vecsim; vecsim.Simulator(sys.argv[1], 9, device='cuda', array='numpy').step([0] * 9);"
        "assert not {'scipy', 'cupyx.linalg'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, CATCH], check=True)
