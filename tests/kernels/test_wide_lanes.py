"""The CPU's loop over games, with states of 64-bit numbers."""

import math
import re

import numpy as np
import pytest
from editing import edited
from gymnasium import spaces
from helpers import CARTPOLE, LEDGER, assert_same, everything, host, needs_gcc

from vecsim import Game, Simulator, systems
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


class Wheel(Game):
    """It turns ever faster, until its angle is infinite."""

    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Discrete(1)
    parameters, persistent = ("growth",), ("turns",)

    def __init__(self):
        self.growth, self.turns = 1.0, 0

    def reset(self, random):
        self.angle, self.height = -1.5, 0.0

    def step(self, action, random):
        self.turns += 1
        self.angle *= self.growth
        self.height = math.sin(self.angle) + math.cos(self.angle) + math.tan(self.angle)
        return self.height, False

    def observe(self):
        return np.zeros(1, np.float32)


def test_a_move_with_a_huge_angle_is_played_again_alone(device):
    growths = 10.0 ** np.random.default_rng(0).uniform(-1, 9, 70)
    sim = Simulator(Wheel, 70, device=device, array="numpy", parameters={"growth": growths})
    angles, scores = np.full(70, -1.5), 0
    for _ in range(4):
        sim.step(np.zeros(70, int))
        angles *= growths
        heights = [math.sin(angle) + math.cos(angle) + math.tan(angle) for angle in angles]
        scores += np.array(heights)
    assert 10 < (abs(angles) > 2**32).sum() < 60
    assert sim.positions()["height"] == pytest.approx(heights, rel=1e-12)
    assert host(sim.scores) == pytest.approx(scores, rel=1e-6)

    sim.parameters["growth"][66] = math.inf
    with pytest.raises(ValueError, match="in game 66"):
        sim.step(np.zeros(70, int))
    sim.reset()
    assert sim.positions()["turns"].tolist() == [5] * 70


def test_clang_vectorises_rules_in_doubles_that_may_raise(monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    compiler, config = HostCompiler(), BuildConfig(headers.find_game(Wheel), sinks=(Statistics(),))
    assert "loop not vectorized" not in compiler.compile(compiler.assemble(config.unit("run")).text).log
