import json
import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import CATCH, DICE, OUTPUTS, VECSIM, assert_same, everything, host, needs_posix, outputs
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Simulator, stats, systems
from vecsim.backends import devices
from vecsim.compiler import host as host_compiler

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def printed_by(program, tmp_path, *arguments):
    (script := tmp_path / "program.py").write_text(textwrap.dedent(program))
    return subprocess.check_output([sys.executable, script, *arguments], text=True, timeout=120).splitlines()


def run_2048(device, cache, *before):
    line = f"run 2048 --games 100 --steps 300 --json --device {device}"
    return subprocess.Popen(
        [*before, *VECSIM, *line.split()],
        env=os.environ | {"VECSIM_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def assert_right(process):
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    sim = Simulator("2048", 100, device="cpu")
    sim.run(300)
    assert json.loads(out)["squares"] == sim.history.totals.squares


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_posix), "spawn"])
def test_a_child_process_goes_on_or_is_told_why_not(method, device, tmp_path):
    program = """
        import multiprocessing, sys, vecsim

        def go_on(sim, device):
            make_another = lambda: vecsim.Simulator("2048", 1, device=device)
            for work in (lambda: sim.step(sim.random_actions()), make_another):
                try:
                    work()
                    print(sim.history.totals, flush=True)
                except RuntimeError as error:
                    print(error, flush=True)

        if __name__ == "__main__":
            sim = vecsim.Simulator("2048", 20_000, device=sys.argv[2])
            sim.run(100)
            child = multiprocessing.get_context(sys.argv[1]).Process(target=go_on, args=(sim, sys.argv[2]))
            child.start()
            child.join()
            go_on(sim, sys.argv[2])
    """
    *in_child, in_parent, _ = printed_by(program, tmp_path, method, device)
    assert in_parent.startswith("Totals(steps=101,")
    assert in_child == 2 * [devices.AFTER_FORK if (method, device) == ("fork", "cuda") else in_parent]


@pytest.mark.unoptimised
def test_several_processes_on_one_cold_cache(device, tmp_path):
    for process in [run_2048(device, tmp_path) for _ in range(3)]:
        assert_right(process)
    assert len(list(tmp_path.iterdir())) == 2  # `step` and `run`


@pytest.mark.unoptimised
def test_a_damaged_cache_is_mended(device, tmp_path):
    assert_right(run_2048(device, tmp_path))
    cut, flipped = tmp_path.iterdir()
    cut.write_bytes(cut.read_bytes()[:5000])
    content = flipped.read_bytes()
    flipped.write_bytes(content[:3000] + bytes(len(content) - 4000) + content[-1000:])
    assert_right(run_2048(device, tmp_path))


@pytest.mark.unoptimised
@needs_posix
def test_a_read_only_cache_serves_what_it_has_and_says_what_to_do(tmp_path):
    # Root would write anywhere.
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_anyone and (not shutil.which("setpriv") or subprocess.run([*as_anyone, "true"]).returncode):
        pytest.skip("cannot make a folder read-only for root")
    warm, cold = tmp_path / "warm", tmp_path / "cold"
    assert_right(run_2048("cpu", warm))
    warm.chmod(0o555)
    cold.mkdir(0o555)
    assert_right(run_2048("cpu", warm, *as_anyone))
    errors = run_2048("cpu", cold, *as_anyone).communicate()[1]
    assert errors.endswith("(Permission denied); set VECSIM_CACHE to a writable folder\n")


@reads_proc
def test_another_processor_does_not_get_this_ones_build(tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(systems, "_CPU_INFO", info := tmp_path / "cpuinfo")
    monkeypatch.setattr(systems, "processor", systems.processor.__wrapped__)
    builds = []
    for speed, flags in ((2000, "avx2"), (3000, "avx2"), (2000, "avx2 avx512f")):
        info.write_text(f"model : 1\ncpu MHz : {speed}\nflags : {flags}\n")
        builds.append(host_compiler.HostCompiler().compile("int x;").path)
    assert builds[0] == builds[1] != builds[2]


@pytest.mark.unoptimised
def test_two_simulators_in_two_threads(device, xp, tmp_path, monkeypatch):
    def play(seed):
        sim, recorder = Simulator(CATCH, 10_000, seed=seed, device=device), stats.Recorder()
        for _ in range(10):
            sim.step(sim.random_actions())
            recorder.record(sim.final_scores, sim.terminated, reset=False)
            sim.run(2)
        return everything(sim) | {"recorded": recorder.history.totals}

    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path))  # so that they also compile side by side
    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(play, (1, 2)))
    for seed, result in enumerate(together, 1):
        assert_same(result, play(seed))


@pytest.mark.slow
def test_arrays_past_two_to_the_31_elements(device, xp):
    """On a GPU, past 2^32 too."""
    games, keywords = (2**21 if device == "cpu" else 2**22) + 70, {"options": {"cells": 1024, "length": 2}}
    if devices.open_device(device).free_bytes() < 6000 * games:
        pytest.skip("needs more memory")
    sim = Simulator(DICE, games, device=device, **keywords)
    last = Simulator(DICE, 100, device="cpu", first_game=games - 100, **keywords)
    for each in (sim, last):
        each.run(2)
        each.step(each.random_actions())
    assert_same({name: host(getattr(sim, name)[-100:]) for name in OUTPUTS}, outputs(last))
    sim.copy_games(0, games - 1)
    assert_array_equal(host(sim.boards[-1]), host(sim.boards[0]))
    sim.boards.fill(0)
    sim.boards[-1, -1] = 5
    assert stats.minmax(sim.boards) == (0, 5)
    assert stats.nearest(sim.boards, sim.boards[-1]) == (games - 1, 0)


@pytest.mark.unoptimised
def test_environments_and_bars_still_work_after_close(device):
    closed, untouched = (vecsim.envs.VectorEnv("2048", 50, device=device) for _ in range(2))
    single, live = vecsim.envs.Env("2048"), stats.Live(closed.simulator.history, quiet=True)
    for each in (closed, untouched, single):
        each.reset(seed=0)
    for each in 2 * (closed, single, live):
        each.close()
    assert_array_equal(*(boards := [envs.step([1] * 50)[0] for envs in (closed, untouched)]))
    assert_array_equal(single.step(1)[0], boards[0][0])
    live.update()
    assert live.totals.steps == 1


@pytest.mark.parametrize("game", ["2048", "go"])
def test_noise_in_every_array_that_a_user_is_given_harms_no_game(game, device, xp):
    scribbled, clean = (Simulator(game, 100, device=device) for _ in range(2))
    rng = np.random.default_rng(0)
    for _ in range(200):
        for array in (*(getattr(scribbled, name) for name in OUTPUTS), scribbled.random_actions()):
            array.view(np.uint8)[...] = xp.asarray(rng.integers(256, size=array.view(np.uint8).shape))
        for sim in (scribbled, clean):
            sim.step(sim.random_actions())
    seldom_written = {name for name in OUTPUTS if name.startswith("final_")} | (
        {"players"} if game == "2048" else set()
    )
    results = [everything(sim) for sim in (scribbled, clean)]
    assert_same(*({name: result[name] for name in result.keys() - seldom_written} for result in results))


@pytest.mark.slow
@reads_proc
def test_a_million_steps_leave_memory_flat(device, tmp_path):
    """A leak of two bytes a step would show."""
    program = """
        import resource, sys, vecsim
        sim = vecsim.Simulator("2048", 8, device=sys.argv[1], history_rows=1000)
        with vecsim.stats.Live(sim.history, quiet=True) as live:
            for thousands in (20, 1000):
                for _ in range(thousands):
                    for _ in range(1000):
                        sim.step(sim.random_actions())
                    live.update()
                    sim.run(10)
                pool = sim.device != "cpu" and sys.modules["cupy"].get_default_memory_pool().total_bytes()
                print(int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize(), int(pool))
    """
    before, after = np.array([line.split() for line in printed_by(program, tmp_path, device)], int)
    assert after[0] - before[0] < 2_000_000
    assert after[1] == before[1]
