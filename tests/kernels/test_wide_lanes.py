"""The CPU's loop over games, with states of 64-bit numbers."""

import re

import pytest
from editing import edited
from helpers import CARTPOLE, LEDGER, assert_same, everything, needs_gcc

from vecsim import Simulator, systems
from vecsim.compiler import headers
from vecsim.compiler.base import KERNELS
from vecsim.compiler.host import HostCompiler
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.sinks import Statistics

IN_DOUBLES = (
    *("float", "double", "Tensor<double, 4>", "Tensor<float, 4>", "math::abs", "f64::abs"),
    *(
        "math::sin",
        "f64::sin",
        "math::cos",
        "f64::cos",
        "struct State {",
        "struct State { i32 first, second;",
    ),
    *("return {small()", "return {0, 0, small()", "auto [x", "auto [first, second, x"),
    *("state = {x", "state = {first + 1, second + first, x"),
    *("{state.x, state.speed, state.angle, state.spin}", "{float(state.x)}"),
    *("using namespace", '#include "translator/cpp/runtime/doubles.h"\nusing namespace'),
)


def remarks(folder, flag):
    game = headers.find_game(edited(folder, *IN_DOUBLES, original=CARTPOLE))
    compiler = HostCompiler([flag])
    return compiler.compile(compiler.assemble(BuildConfig(game, sinks=(Statistics(),)).unit("run")).text).log


def test_clang_vectorises_a_state_of_doubles(tmp_path, monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    assert "loop not vectorized" not in remarks(tmp_path, "-Wpass-failed")


@pytest.mark.slow
@needs_gcc
@pytest.mark.skipif("avx2" not in systems.processor(), reason="needs AVX2")
def test_gcc_vectorises_it_too(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    lines = (KERNELS / "cpu" / "lanes.h").read_text().splitlines()
    loop = [line.strip() for line in lines].index("INDEPENDENT") + 2
    assert re.search(rf"lanes.h:{loop}:\d+: optimized: loop vectorized", remarks(tmp_path, "-fopt-info-vec"))


@pytest.mark.slow
@needs_gcc
def test_gcc_moves_the_same_bytes(monkeypatch):
    found = []
    for compiler in ("", "g++"):
        monkeypatch.setenv("CXX", compiler)
        sim = Simulator(LEDGER, 70, device="cpu", parameters={"serial": range(2**40, 2**40 + 70)})
        for _ in range(30):
            sim.step(sim.random_actions())
        found.append(everything(sim))
    assert_same(*found)
