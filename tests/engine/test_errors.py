import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import DICE, HEADERS, NO_COMPILER, assert_same, everything

from vecsim import Policy, Simulator
from vecsim.backends import cuda_driver, devices

BAD_CALLS = {
    "short": (lambda sim: sim.step([0, 1]), ValueError, r"shape \(3,\), one per game, not \(2,\)"),
    "column": (lambda sim: sim.step([[0], [1], [2]]), ValueError, r"not \(3, 1\)"),
    "scalar": (lambda sim: sim.step(1), ValueError, r"shape \(3,\)"),
    "ragged": (lambda sim: sim.step([0, [1], 2]), ValueError, "actions must form an array"),
    "floats": (lambda sim: sim.step(np.zeros(3)), TypeError, "integers, not float64"),
    "device floats": (lambda sim: sim.step(sim.rewards), TypeError, "integers, not float32"),
    "bools": (lambda sim: sim.step([True, False, True]), TypeError, "integers, not bool"),
    "too high": (lambda sim: sim.step([0, 4, 0]), ValueError, "0 to 3, but game 1 was given 4"),
    "negative": (lambda sim: sim.step([0, 0, -1]), ValueError, "game 2 was given -1"),
    "steps": (lambda sim: sim.run(-1), ValueError, "steps must be at least 0"),
    "float steps": (lambda sim: sim.run(1e3), TypeError, "steps must be an integer"),
    "policy": (
        lambda sim: sim.run(1, "best"),
        ValueError,
        "unknown policy 'best': choose from mcts, network, random, ntuple",
    ),
    "callable": (lambda sim: sim.run(1, print), TypeError, "must be a name"),
    "option": (lambda sim: sim.run(1, Policy("ntuple", options={"rat": 1})), ValueError, r"rate \(0 to 1,"),
    "parameters": (
        lambda sim: sim.run(1, Policy(HEADERS / "favourite.h", parameters=[1, 2])),
        ValueError,
        r"shape \(1,\) or \(3, 1\)",
    ),
    "seed": (lambda sim: sim.reset(seed=-1), ValueError, "seed must be from 0"),
    "mask shape": (lambda sim: sim.reset(seed=1, mask=[True]), ValueError, r"mask must have shape \(3,\)"),
    "mask type": (lambda sim: sim.reset(mask=[0, 1, 2]), TypeError, "mask must be bool"),
}


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS.values(), ids=BAD_CALLS)
def test_a_bad_call_says_why_and_changes_nothing(device, call, error, message):
    sim, untouched = Simulator("2048", 3, device=device), Simulator("2048", 3, device=device)
    for each in (sim, untouched):
        each.run(100)
    with pytest.raises(error, match=message):
        call(sim)
    for _ in range(2):
        assert_same(everything(sim), everything(untouched))
        for each in (sim, untouched):
            each.run(100)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"game": "shogi"}, ValueError, "unknown game 'shogi': choose from 2048"),
        ({"game": 2048}, TypeError, "as a string"),
        ({"game": "missing.h"}, FileNotFoundError, "no game header at .*missing.h"),
        ({"num_games": 0}, ValueError, "num_games must be from 1 to 2,147,483,647"),
        ({"num_games": 2**40}, ValueError, "num_games must be from 1"),
        ({"num_games": 1e6}, TypeError, "num_games must be an integer"),
        ({"device": "gpu"}, ValueError, "'auto', 'cpu', 'cuda' or 'cuda:N'"),
        ({"array": "jax"}, ValueError, "array must be one of"),
        ({"array": "cupy", "device": "cpu"}, ValueError, "needs a GPU"),
        ({"autoreset": "never"}, ValueError, "autoreset must be one of"),
        ({"threads": 0}, ValueError, "threads must be from 1"),
        ({"max_turns": 0}, ValueError, "max_turns must be from 1"),
        ({"history_rows": 0}, ValueError, "history_rows must be at least 1"),
        ({"options": {"width": 5}}, ValueError, "no option 'width'; its options: none"),
        ({"game": DICE, "options": {"length": "1; evil"}}, TypeError, "must be an integer"),
    ],
)
def test_bad_arguments(keywords, error, message):
    with pytest.raises(error, match=message):
        Simulator(**{"game": "2048", "num_games": 4, "device": "cpu", **keywords})


@pytest.mark.unoptimised
def test_a_batch_too_large_for_memory_is_refused(device):
    with pytest.raises(MemoryError, match=r"2,000,000,000 games .* GiB of memory, but .*; use fewer"):
        Simulator(DICE, 2_000_000_000, device=device, options={"cells": 1024, "actions": 32, "length": 3})


def test_cuda_never_falls_back(monkeypatch):
    monkeypatch.setattr(devices, "_count_gpus", lambda: 0)
    with pytest.raises(RuntimeError, match=r"no NVIDIA GPU .* or use device 'cpu'"):
        Simulator("2048", 4, device="cuda")
    assert Simulator("2048", 4).device == "cpu"


def test_a_full_gpu_is_not_blamed_on_cupy(monkeypatch):
    pytest.importorskip("cupy")
    full = SimpleNamespace(cuDeviceGet=lambda *_: 0, cuDevicePrimaryCtxRetain=lambda *_: 2)
    monkeypatch.setattr(devices, "_count_gpus", lambda: 100)
    monkeypatch.setattr(cuda_driver, "library", lambda: full)
    with pytest.raises(RuntimeError, match=r"^cannot use cuda:99: other processes have taken its memory$"):
        Simulator("2048", 4, device="cuda:99")


def test_a_driver_without_cupy_gets_the_install_line(monkeypatch):
    monkeypatch.setattr(devices, "_count_gpus", lambda: 1)
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.delitem(sys.modules, "vecsim.backends.cuda", raising=False)
    with pytest.raises(RuntimeError, match=r"needs CuPy.*pip install '.\[cuda13\]'"):
        Simulator("2048", 4, device="cuda")
    with pytest.warns(RuntimeWarning, match=r"running on the CPU.*pip install '.\[cuda13\]'"):
        assert Simulator("2048", 4).device == "cpu"
    with pytest.raises(RuntimeError, match="no cuda:3"):
        Simulator("2048", 4, device="cuda:3")


def test_device_actions_for_a_cpu_simulator(cupy):
    with pytest.raises(TypeError, match="must be in host memory"):
        Simulator("2048", 4, device="cpu").step(cupy.zeros(4, int))


@pytest.mark.parametrize(
    ("compiler", "message"),
    [(NO_COMPILER, r"SystemExit\(1\)'` failed.*unset"), ("no-such-cc", "not a program")],
    ids=["fails", "missing"],
)
def test_a_failing_compiler(monkeypatch, compiler, message):
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(RuntimeError, match=message):
        Simulator("2048", 4, device="cpu")
