"""Long dicts and chains of branches compile to code that does not grow faster than they do."""

import runpy

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import ROOT

import vecsim
from vecsim.translator import ir
from vecsim.translator.interfaces.games import translate_to_ir

pytestmark = pytest.mark.unoptimised

CASES = runpy.run_path(str(ROOT / "benchmarks/long_rules.py"))["CASES"]


def game_of(name, size, folder):
    (path := folder / f"large_{size}.py").write_text(CASES[name].source(size))
    return runpy.run_path(str(path))["Large"]()


def statements_in(game):
    return sum(1 for entry in ir.functions(translate_to_ir(game)[1]) for _ in ir.statements(entry.body))


@pytest.mark.parametrize("name", [name for name in CASES if "dict" in name])
def test_a_longer_dict_takes_hardly_more_code(name, tmp_path):
    small, large = (statements_in(game_of(name, size, tmp_path)) for size in (40, 400))
    assert large < 2 * small


@pytest.mark.parametrize("name", ["an elif chain", pytest.param("match cases", marks=pytest.mark.slow)])
def test_a_long_chain_takes_each_arm_as_python_does(name, tmp_path):
    plain = game_of(name, 120, tmp_path)
    sim = vecsim.Simulator(plain, 120, device="cpu")
    sim.step(np.arange(120))
    for action, total in enumerate(sim.positions()["total"]):
        plain.reset(None)
        plain.step(action, None)
        assert total == plain.total


class Tally(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Box(-np.inf, np.inf, (1,)), Discrete(50)
        self.names = [f"name {number}" for number in range(50)]
        self.counts = dict.fromkeys(self.names, 0)

    def reset(self, random):
        self.counts = dict.fromkeys(self.names, 1)

    def step(self, action, random):
        name = self.names[action]
        self.counts[name] = (self.counts[name] + action) % 7
        self.counts["name 1"] = 0.5 if action == 3 else self.counts["name 1"]
        return 0, False

    def observe(self):
        return [sum(self.counts.values())]


def test_a_long_dict_in_the_state_has_a_field_for_each_entry(device, tmp_path):
    sim = vecsim.Simulator(Tally, 2, device=device, array="numpy")
    sim.set_positions({"counts['name 9']": [100_000, 2]})
    sim.step([3, 4])
    assert sim.boards[:, 0].tolist() == [100_051.5, 55]
    sim.save(tmp_path / "tally.npz")
    other = vecsim.load(tmp_path / "tally.npz", game=Tally, device=device)
    fields = other.positions()
    assert [fields[f"counts['name {number}']"].tolist() for number in (1, 4, 9)] == [
        [0.5, 1],
        [1, 5],
        [1e5, 2],
    ]


@pytest.mark.slow
def test_such_a_dict_passes_the_check():
    vecsim.check_game(Tally, device="cpu")
