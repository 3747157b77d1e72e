import numpy as np
import pytest
from helpers import DICE, OUTPUTS, assert_same, everything, host, outputs
from numpy.testing import assert_array_equal

from vecsim import Simulator


@pytest.mark.parametrize(("cells", "actions"), [(1, 2), (6, 24), (12, 8), (43, 65), (64, 16)])
@pytest.mark.parametrize("array", [None, "numpy"])
@pytest.mark.unoptimised
def test_every_output_goes_to_a_row_of_a_buffer(device, xp, array, cells, actions):
    """With 301 games, most rows start off a 16-byte boundary. The rows around them must stay untouched."""
    options = {"cells": cells, "actions": actions, "length": 3}
    plain = Simulator(DICE, 301, device="cpu", options=options)
    sim = Simulator(DICE, 301, device=device, array=array, options=options)
    expected = {name: np.ones((10, *own.shape), own.dtype) for name, own in outputs(plain).items()}
    buffers = {name: (np if array else xp).array(rows) for name, rows in expected.items()}
    for each in (plain, sim):
        each.step(each.random_actions())
        each.reset(mask=np.arange(301) % 150 == 149)
    for t in reversed(range(1, 9)):
        sim.step(sim.random_actions(), out={name: rows[t] for name, rows in buffers.items()})
        plain.step(plain.random_actions())
        for name in OUTPUTS:
            written = plain.terminated if name.startswith("final_") else ...
            expected[name][t][written] = getattr(plain, name)[written]
    assert_same({name: host(rows) for name, rows in buffers.items()}, expected)
    assert_array_equal(sim.history.sum, plain.history.sum)


def test_other_outputs_and_later_steps_use_the_simulators_arrays(device, xp):
    plain, sim = Simulator("2048", 50, device="cpu"), Simulator("2048", 50, device=device)
    boards = xp.zeros((50, 4, 4), np.int8)
    plain.run(1)
    sim.step(sim.random_actions(), out={"boards": boards})
    first = host(plain.boards)
    assert_same(outputs(sim) | {"boards": host(boards)}, outputs(plain))
    plain.run(1)
    sim.step(sim.random_actions())
    assert_same(everything(sim), everything(plain))
    assert_array_equal(host(boards), first)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (lambda xp: xp.zeros(3), TypeError, "out must be a dict"),
        (lambda xp: {"obs": xp.zeros(3)}, ValueError, "a name in out must be one of 'boards'"),
        (lambda xp: {"rewards": xp.zeros(3)}, TypeError, r"out\['rewards'\] must be float32, not float64"),
        (lambda xp: {"scores": xp.zeros(4, "i4")}, ValueError, r"must have shape \(3,\), not \(4,\)"),
        (lambda xp: {"scores": xp.zeros((3, 2), "i4")[:, 0]}, ValueError, "must be contiguous"),
        (lambda xp: {"scores": [0, 0, 0]}, TypeError, "written in place"),
        (lambda xp: {"scores": np.frombuffer(bytes(12), "i4")}, TypeError, "written in place"),
    ],
)
def test_a_wrong_array_is_refused_and_nothing_changes(device, xp, out, error, message):
    sim = Simulator("2048", 3, device=device)
    before = everything(sim)
    with pytest.raises(error, match=message):
        sim.step([0, 0, 0], out=out(xp))
    assert_same(everything(sim), before)


def test_a_gpu_refuses_host_memory_and_odd_addresses(cupy):
    sim = Simulator("2048", 3, device="cuda")
    with pytest.raises(TypeError, match="must be on cuda:0"):
        sim.step([0, 0, 0], out={"boards": np.zeros((3, 4, 4), np.int8)})
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        sim.step([0, 0, 0], out={"boards": cupy.zeros(49, np.int8)[1:].reshape(3, 4, 4)})
