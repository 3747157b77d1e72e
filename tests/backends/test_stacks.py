"""Rules with large local arrays. Too small a stack would end the process, so they get one of their own."""

import shlex
import subprocess
import sys

import pytest
from helpers import HEADERS, needs_gcc, slow

from vecsim import Simulator
from vecsim.compiler.host import toolchain

HOARD = HEADERS / "hoard.h"
ON_A_SMALL_STACK = """
import sys, threading, vecsim

def play():
    sim = vecsim.Simulator(sys.argv[1], 2, device="cpu", threads=1)
    for action in (1, 0, 0):
        sim.step([action, 0])
    sim.copy_games(0, 1)
    print(sim.history.totals.measures["sum"], *sim.final_scores)

threading.stack_size(512 << 10)
threading.Thread(target=play).start()
"""


@pytest.mark.parametrize(
    "compiler", ["", pytest.param("g++", marks=[needs_gcc, pytest.mark.slow]), slow("silent")]
)
def test_any_thread_may_play_the_largest_rules(compiler, monkeypatch):
    monkeypatch.setenv("CXX", shlex.join([*toolchain().command, "-w"]) if compiler == "silent" else compiler)
    command = [sys.executable, "-W", "error", "-c", ON_A_SMALL_STACK, HOARD]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("17.0 4 1\n", "")


@pytest.mark.unoptimised
def test_locals_that_no_thread_could_hold_are_refused():
    with pytest.raises(MemoryError, match=r"take 16,7\d\d,\d+ bytes"):
        Simulator(HOARD, 1, device="cpu", options={"kilobytes": 16_384})


def test_a_gpu_says_when_they_are_too_large(cupy):
    with pytest.raises(MemoryError, match="use device 'cpu'"):
        Simulator(HOARD, 1, device="cuda", options={"kilobytes": 600})
