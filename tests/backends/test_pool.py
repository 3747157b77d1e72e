"""The CPU's threads, which wait between calls."""

import ctypes
import os
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import assert_same, everything, needs_posix
from numpy.testing import assert_array_equal

from vecsim import Simulator
from vecsim.backends import limits
from vecsim.backends.cpu_pool import Threads
from vecsim.compiler.base import Unit
from vecsim.compiler.host import HostCompiler

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

KERNELS = """
#include "kernels/cpu/team.h"

// Each item takes at least that long, and notes its visits and its seat.
EXPORTED void visit(u32* visits, u32* seats, u32 items, u32 time, Threads& threads) {
  in_parallel<4>(items, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      for (u64 start = nanoseconds(); nanoseconds() - start < time;) sched_yield();
      for (u32 i = first; i < first + count; ++i) ++visits[i], seats[i] = queue.stretches.seat();
    });
  });
}

EXPORTED bool share_the_float_mode(Threads& threads) {
  const u64 usual = float_mode();
#ifdef __x86_64__
  const u64 flushing = usual | 1 << 15;
#else
  const u64 flushing = usual | 1 << 24;
#endif
  bool do_all = true;
  for (u64 round = 0; round < 3; ++round) {
    const u64 mode = round == 1 ? flushing : usual;
    write_float_mode(mode);
    in_parallel<1>(20, threads, [&](auto& queue) {
      queue.each_tile([&](u32, u32) {
        for (u64 start = nanoseconds(); nanoseconds() - start < 1000000;) sched_yield();
        if (float_mode() != mode) do_all = false;
      });
    });
  }
  return do_all;
}
"""

PRELUDE = """
import os, threading, time, vecsim
from vecsim.backends import limits
limits.cores = lambda: 4
count_threads = lambda: len(os.listdir("/proc/self/task"))

def play(sim, steps):
    for _ in range(steps):
        sim.step(sim.random_actions())
    return sim.history.totals
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    (file := tmp_path_factory.mktemp("pool") / "kernels.cpp").write_text(KERNELS)
    return ctypes.CDLL(str(HostCompiler().build(Unit(file))))


def visited(library, items, nanoseconds, threads):
    visits, seats = np.zeros((2, items), np.uint32)
    library.visit(visits.ctypes, seats.ctypes, items, nanoseconds, ctypes.byref(threads))
    assert_array_equal(visits, 1)
    return set(seats.tolist())


def command(program):
    return [sys.executable, "-W", "error", "-c", PRELUDE + textwrap.dedent(program)]


def test_each_item_is_visited_once_whoever_else_uses_the_pool(library):
    def launch_many(seed):
        random, kept = np.random.default_rng(seed), Threads(6)
        for _ in range(1500):
            guessing = Threads(int(random.integers(1, 9)), 10 ** random.uniform(2, 7))
            visited(
                library,
                int(random.integers(200)),
                int(random.integers(2)) * 300,
                (kept, guessing)[random.integers(2)],
            )
            time.sleep(0.0003) if random.random() < 0.02 else None

    with ThreadPoolExecutor(3) as callers:
        list(callers.map(launch_many, range(3)))


def test_long_work_wakes_all_the_threads(library):
    threads = Threads(5)
    for _ in range(2):
        time.sleep(0.01)
        assert visited(library, 400, 5_000_000, threads) == set(range(5))


def test_short_work_stays_with_the_caller(library):
    assert visited(library, 400, 0, Threads(5, 1000)) == {0}


def test_workers_follow_a_caller_that_flushes_tiny_floats(library):
    library.share_the_float_mode.restype = ctypes.c_bool
    assert library.share_the_float_mode(ctypes.byref(Threads(3)))


@reads_proc
def test_many_simulators_share_threads_that_rest_and_leave_before_a_fork():
    program = """
        before = count_threads()
        sims = [vecsim.Simulator("2048", 20_000, device="cpu") for _ in range(5)]
        assert len({play(sim, 30).sum for sim in sims}) == 1
        assert count_threads() == before + 3
        time.sleep(0.05)
        start = time.process_time()
        time.sleep(0.3)
        assert time.process_time() - start < 0.03
        at_fork = []
        os.register_at_fork(after_in_parent=lambda: at_fork.append(count_threads()))
        os.waitpid(os.fork() or os._exit(0), 0)
        assert at_fork <= [before]
        assert play(sims[0], 100) == play(sims[1], 100)
    """
    subprocess.run(command(program), check=True, timeout=120)


@needs_posix
def test_a_fork_and_an_exit_while_another_thread_plays():
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        busy, own, alone = (vecsim.Simulator("2048", 20_000, device="cpu", threads=n) for n in (4, 4, 1))
        expected = play(alone, 100)
        threading.Thread(target=play, args=(busy, 10**9), daemon=True).start()
        for _ in range(10):
            child = os.fork() or os._exit(play(own, 100) != expected)
            assert os.waitpid(child, 0)[1] == 0
    """
    subprocess.run(command(program), check=True, timeout=120)


@needs_posix
def test_ctrl_c_falls_between_two_steps():
    program = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sim, alone = (vecsim.Simulator("2048", 20_000, device="cpu", threads=n) for n in (4, 1))
        try:
            print(play(sim, 100).steps, flush=True)
            play(sim, 10**9)
        except KeyboardInterrupt:
            assert play(sim, 1) == play(alone, sim.history.totals.steps)
            assert (sim.boards == alone.boards).all()
    """
    with subprocess.Popen(command(program), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.02)
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(120) == 0


@pytest.mark.parametrize("dtype", "bBhHiIlL")
@pytest.mark.parametrize("stride", [1, 3, -1])
def test_one_wrong_action_among_many_changes_nothing(dtype, stride, monkeypatch):
    monkeypatch.setattr(limits, "cores", lambda: 4)
    sim, twin = (Simulator("2048", 30_001, device="cpu", threads=count) for count in (4, 1))
    actions, ends = np.full(30_001 * abs(stride), 3, dtype)[::stride], np.iinfo(dtype)
    for place, wrong in ((0, 4), (30_000, ends.max), (15_000, ends.min or 5), (77, ends.max // 2 + 1)):
        sim.step(actions), twin.step(actions.tolist())
        actions[place] = wrong
        with pytest.raises(ValueError, match=f"from 0 to 3, but game {place} was given {wrong}"):
            sim.step(actions)
        actions[place] = 1
    assert_same(everything(sim), everything(twin))
