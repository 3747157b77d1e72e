"""Runs programs as plain Python and compiled, many to a build, and compares what they note or raise.

A program is the body of a method of the ints `a`, `b` and `c`. Lines before a `---` go into `__init__`.
"""

import ast
import dataclasses
import importlib.util
import sys
import textwrap
import traceback

import numpy as np

import vecsim
from vecsim.compiler import headers
from vecsim.translator.errors import TranslationError

_STEPS = 3  # of an episode, so that the state is read back
_INPUTS = np.random.default_rng(0).integers(-4, 9, (12, _STEPS, 3)).tolist()

_SHARED = """
import math
import numpy as np
import vecsim
from gymnasium.spaces import Box, Discrete

def helper(one, other=2):
    for step in range(3):
        if one % 3 == step:
            return other - step
        one += other
    return one

def find(items, wanted):
    for place, item in enumerate(items):
        if item == wanted:
            return place

def scale(array, factor):
    array *= factor

class Program:
    def bump(self, by):
        self.n = (self.n + by) % 11
        return self.n

class Host(vecsim.Game):
    parameters, persistent = ("which", "inputs"), ()

    def __init__(self, programs, in_reset):
        self.observation_space, self.action_space = Box(-(2**31), 2**31 - 1, (256,), np.int32), Discrete(1)
        self.programs, self.in_reset, self.which, self.inputs = programs, in_reset, 0, [0, 0, 0]
        self.log, self.count = np.zeros(128, np.int64), 0

    def reset(self, random):
        if self.in_reset and self.which >= 0:
            self.step(0, random)

    def write(self, number):
        if isinstance(number, float):
            number = int(number * 256)
        self.log[self.count % 128] = number.astype(np.int64) if isinstance(number, np.uint64) else number
        self.count += 1

    def note(self, value):
        if value is None:
            self.write(-99)
        elif isinstance(value, (list, tuple, np.ndarray)):
            self.write(len(value))
            for item in value:
                if isinstance(item, (list, tuple, np.ndarray)):
                    for number in item:
                        self.write(number)
                else:
                    self.write(item)
        else:
            self.write(value)

    def step(self, action, random):
        a, b, c = self.inputs
        for place, program in enumerate(self.programs):
            if place == self.which:
                program.run(self.note, a, b, c)
        return self.count, False

    def observe(self):
        return np.concatenate((self.log.astype(np.int32), (self.log >> 32).astype(np.int32)))
"""


class _Apart(Exception):
    """Python has a number that compiled rules are meant to wrap or round."""


def _watched(value):
    if type(value) is int and not -(2**31) <= value < 2**31:
        raise _Apart
    if isinstance(value, float) and not (abs(value) < 2**14 and (value * 256).is_integer()):
        raise _Apart
    return value


class _Watcher(ast.NodeTransformer):
    def visit(self, node):
        if isinstance(node, ast.pattern) or (isinstance(node, ast.ClassDef) and node.name == "Host"):
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_read and isinstance(
            node, ast.BinOp | ast.UnaryOp | ast.Call | ast.Name | ast.Attribute | ast.Subscript
        ):
            return ast.Call(ast.Name("watched", ast.Load()), [node], [])
        return node


@dataclasses.dataclass
class Report:
    refused: dict = dataclasses.field(default_factory=dict)  # these two: by program, the message
    wrong: dict = dataclasses.field(default_factory=dict)
    steps: int = 0  # that were compared
    exceptions: int = 0  # among them

    def __str__(self):
        return "\n\n".join(f"{program}\n=> {message}" for program, message in self.wrong.items())


def _class(place, program):
    start, _, body = textwrap.dedent(program).rpartition("---\n")
    start, body = (textwrap.indent(part, " " * 8) for part in (start or "pass", body))
    methods = f"    def __init__(self):\n{start}\n    def run(self, note, a, b, c):\n{body}\n"
    return f"class P{place}(Program):\n{methods}"


def _outcomes(step, inputs):
    """Of each step, up to the first that raises."""
    for given in inputs:
        try:
            yield step(given)
        except _Apart:
            return
        except Exception as error:
            yield error
            return


def compare(programs, folder, device="cpu", wraps=True, in_reset=False):
    """With `wraps`, a step in which Python needs more than 32 bits ends the comparison of its episode.

    With `in_reset`, each program also runs in `reset`, where attributes start as constants.
    """
    path = folder / f"programs_{len(list(folder.iterdir()))}.py"
    path.write_text(source := _SHARED + "\n".join(_class(*each) for each in enumerate(programs)))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    plain = {"watched": _watched if wraps else lambda value: value}
    exec(compile(ast.fix_missing_locations(_Watcher().visit(ast.parse(source))), path, "exec"), plain)

    report, accepted = Report(), {}
    for place, program in enumerate(programs):
        try:
            headers.find_game(module.Host((getattr(module, f"P{place}")(),), in_reset))
            accepted[f"P{place}"] = program
        except TranslationError as error:
            report.refused[program] = str(error)
        except Exception:
            report.wrong[program] = traceback.format_exc(-6)
    if not accepted:
        return report
    game = module.Host(tuple(getattr(module, name)() for name in accepted), in_reset)
    sim = vecsim.Simulator(game, 1, device=device, array="numpy", parameters={"which": -1})

    def compiled(given):
        sim.parameters["inputs"][...] = given
        if given is inputs[0]:
            sim.reset(seed=0)
        sim.step([0])
        return [int(sim.rewards[0]), *sim.boards[0].tolist()]

    def python(given):
        host.inputs = given
        with np.errstate(over="ignore"):
            if given is inputs[0]:
                host.reset(None)
            return [host.step(0, None)[0], *host.observe().tolist()]

    for which, (name, program) in enumerate(accepted.items()):
        sim.parameters["which"][...] = which
        for inputs in _INPUTS:
            host = plain["Host"]((plain[name](),), in_reset)
            for step, pair in enumerate(
                zip(_outcomes(python, inputs), _outcomes(compiled, inputs), strict=False)
            ):
                report.steps += 1
                report.exceptions += isinstance(pair[0], Exception)
                if difference := _difference(*pair):
                    report.wrong.setdefault(program, f"with {inputs[: step + 1]}: {difference}")
    return report


def _difference(wanted, found):
    if isinstance(wanted, list) and isinstance(found, list):
        places = [place for place in (*range(1, len(wanted)), 0) if wanted[place] != found[place]]
        near = slice(places[0], places[0] + 6) if places else None
        return near and f"from note {near.start - 1}, Python has {wanted[near]}, compiled {found[near]}"
    shown = (repr(each) if isinstance(each, Exception) else "no exception" for each in (wanted, found))
    return type(wanted) is not type(found) and "Python has {}, compiled {}".format(*shown)
