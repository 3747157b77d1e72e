"""Runs programs with objects as plain Python and compiled, many to a build, and compares all that they hold.

A program is the body of a method of the ints `a`, `b` and `c`, which may `note` any values. Lines before a
`---` go into `__init__`, and lines before a `===` into the module, under names that no other program has.
"""

import dataclasses
import importlib.util
import sys
import textwrap
import traceback

import numpy as np

import vecsim
from vecsim.checker import likeness
from vecsim.compiler import headers
from vecsim.engine.plain import graphs
from vecsim.translator.errors import InternalError, TranslationError

_SHARED = """
import bisect, collections, copy, dataclasses, enum, functools, heapq, itertools, math, operator, types
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple
import numpy as np
from gymnasium import spaces
import vecsim

class Host(vecsim.Game):
    parameters, persistent = ("which", "inputs"), ()

    def __init__(self, programs):
        self.observation_space = self.action_space = spaces.Discrete(1)
        self.programs, self.which, self.inputs = programs, np.int32(0), np.zeros(3, np.int32)

    def reset(self, random):
        pass

    def step(self, action, random):
        a, b, c = int(self.inputs[0]), int(self.inputs[1]), int(self.inputs[2])
        for place, program in enumerate(self.programs):
            if place == self.which:
                program.notes = []
                program.run(a, b, c)
        return 0, False

    def observe(self):
        return 0
"""


@dataclasses.dataclass
class Report:
    refused: dict = dataclasses.field(default_factory=dict)  # these two: by program, the message
    wrong: dict = dataclasses.field(default_factory=dict)
    steps: int = 0  # that were compared

    def __str__(self):
        return "\n\n".join(f"{program}\n=> {why}" for program, why in (self.wrong | self.refused).items())


def _source(place, program):
    module, _, rest = textwrap.dedent(program).rpartition("===\n")
    start, _, body = rest.rpartition("---\n")
    start, body = (textwrap.indent(part, " " * 8) for part in (start + "self.notes = []\n", body))
    note = "        note = lambda *values: self.notes.append(values)\n"
    run = f"    def run(self, a, b, c):\n{note}{body}\n"
    return f"{module}\nclass P{place}:\n    def __init__(self):\n{start}{run}"


def load(programs, folder):
    path = folder / f"objects_{abs(hash(folder))}_{len(list(folder.iterdir()))}.py"
    path.write_text(_SHARED + "".join(_source(*each) for each in enumerate(programs)))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compare(programs, folder, device="cpu", games=3, steps=24, tries_each=True):
    """Half-way, the games go through a snapshot. Without `tries_each`, one refusal fails them all."""
    module, report, accepted = load(programs, folder), Report(), {}
    for place, program in enumerate(programs):
        try:
            if tries_each:
                headers.find_game(module.Host((getattr(module, f"P{place}")(),)))
            accepted[program] = getattr(module, f"P{place}")
        except InternalError as error:
            report.wrong[program] = f"{error}\n" + "".join(
                traceback.format_exception(error.__cause__, limit=-4)
            )
        except TranslationError as error:
            report.refused[program] = str(error)
    if not accepted:
        return report
    inputs = np.random.default_rng(0).integers(-4, 9, (steps, games, 3))
    game, given = module.Host(tuple(kind() for kind in accepted.values())), {"inputs": inputs[0]}
    sim = vecsim.Simulator(game, games, device=device, array="numpy", parameters=given)
    for which, (program, kind) in enumerate(accepted.items()):
        sim.parameters["which"] = which
        sim.reset(seed=0)
        if difference := _play(sim, which, [kind() for _ in range(games)], inputs, report):
            report.wrong[program] = difference
    return report


def _play(sim, which, players, inputs, report):
    for step, rows in enumerate(inputs):
        sim.parameters["inputs"] = rows
        errors = []
        for player, given in zip(players, rows.tolist(), strict=True):
            try:
                player.notes = []
                player.run(*given)
            except Exception as error:
                errors.append(error)
        try:
            if step == len(inputs) // 2:
                snapshot, compiled = sim.snapshot(), sim.batch.config.game
                sim.reset(seed=1)
                sim.restore(snapshot)
                assert sim.batch.config.game is compiled, "its own snapshot has made it compile again"
            sim.step([0] * len(players))
            instances = sim.instances(range(len(players)))
        except Exception as error:
            is_alike = type(error) in map(type, errors)
            return (
                not is_alike and f"at step {step}, Python has {errors}, compiled {traceback.format_exc(-3)}"
            )
        if errors:
            return f"at step {step}, only Python raises {errors[0]!r}"
        for player, instance, given in zip(players, instances, rows.tolist(), strict=True):
            pair = ({"self": graphs.copied(each, _exactly)} for each in (player, instance.programs[which]))
            if found := likeness.differences(*pair):
                return f"at step {step}, with {given}: {found[0]}"
        report.steps += len(players)
    return None


def _exactly(value):
    """Tells numbers of different types apart too, and lets no string stand for another."""
    return "a function" if callable(value) else repr(str(value) if isinstance(value, str) else value)
