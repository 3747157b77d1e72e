"""Runs programs as plain Python and compiled, many to a build, and compares what they note or raise.

A program is the body of a method of the ints `a`, `b` and `c`. Lines before a `---` go into `__init__`.
It calls `note` with any values, which must agree in every bit and type. In `note((float, value))`, the last
bit and the sign of a zero are forgiven.
"""

import ast
import collections
import dataclasses
import importlib.util
import itertools
import re
import sys
import textwrap
import traceback

import numpy as np
from python import notes
from python.library import judge, samples

import vecsim
from vecsim.compiler import headers
from vecsim.translator.errors import InternalError, TranslationError

_STEPS = 3  # of an episode, so that the state is read back
_INPUTS = np.random.default_rng(0).integers(-4, 9, (12, _STEPS, 3)).tolist()

# The errors that compiled rules may raise where Python does not, each with the ints that never justify it.
_LIMITS = {
    "this int has passed 128 bits": range(-(2**63), 2**64),
    "an attribute or a list holds ints": range(-(2**63), 2**64),
    "Python integer .* out of bounds for int64": range(-(2**63), 2**63),
    "compiled rules convert a float": range(-(2**63), 2**63),
    "this is a float on other paths": range(-(2**53), 2**53 + 1),
    "compiled rules (cannot tell|cannot do|count only)": range(0),
    "this power is a complex|an integer to the power|a length of 1 does not fit": range(0),
}

_SHARED = f"""{judge.SHARED}
import vecsim
from python.notes import Notes

def first(value, otherwise):
    if isinstance(value, np.ndarray) and not value.ndim:
        return value[()]
    if isinstance(value, (list, tuple, np.ndarray)):
        return first(value[0], otherwise) if len(value) else otherwise
    return value if isinstance(value, (int, float, np.generic)) else otherwise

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

class Host(vecsim.Game, Notes):
    parameters, persistent = ("which", "inputs"), ()

    def __init__(self, programs, in_reset):
        Notes.__init__(self)
        self.observation_space = self.action_space = spaces.Discrete(1)
        self.programs, self.in_reset = programs, in_reset
        self.which, self.inputs = np.int32(0), np.zeros(3, np.int32)

    def reset(self, random):
        self.log[0] = self.count = 0
        if self.in_reset and self.which >= 0:
            self.play()

    def step(self, action, random):
        self.count = 0
        self.play()
        return 0, False

    def play(self):
        a, b, c = int(self.inputs[0]), int(self.inputs[1]), int(self.inputs[2])
        for place, program in enumerate(self.programs):
            if place == self.which:
                program.run(self.note, a, b, c)

    def observe(self):
        return 0
"""


class _TooLarge(Exception):
    """Python would take too long over such ints, which compiled rules need not reach."""


class _Extremes:
    """Watches the ints that plain Python comes by."""

    low = high = 0

    def __call__(self, value):
        for each in notes.leaves(value) if isinstance(value, list | tuple) else (value,):
            if type(each) is int or isinstance(each, np.integer):
                each = int(each)
                self.low, self.high = min(self.low, each), max(self.high, each)
                if each.bit_length() > 4096:
                    raise _TooLarge
        return value

    def justify(self, error):
        """Gives the limit of compiled rules that the error tells of, if the program has met it."""
        for message, usual in _LIMITS.items():
            if re.match(message, str(error)) and not (self.low in usual and self.high in usual):
                return message
        return None


class _Watcher(ast.NodeTransformer):
    def visit(self, node):
        if isinstance(node, ast.pattern) or (isinstance(node, ast.ClassDef) and node.name == "Host"):
            return node
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return [self.generic_visit(node), ast.parse(f"watched({node.target.id})").body[0]]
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
    stopped: collections.Counter = dataclasses.field(
        default_factory=collections.Counter
    )  # episodes, by limit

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
        except (_TooLarge, RuntimeWarning):
            return
        except Exception as error:
            yield error
            return


def compare(programs, folder, device="cpu", in_reset=False):
    """With `in_reset`, each program also runs in `reset`, where attributes start as constants."""
    path = folder / f"programs_{len(list(folder.iterdir()))}.py"
    classes = "\n".join(_class(*each) for each in enumerate(programs))
    path.write_text(source := _SHARED + samples.definitions(classes) + classes)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    plain = {"watched": lambda value: value}
    exec(compile(ast.fix_missing_locations(_Watcher().visit(ast.parse(source))), path, "exec"), plain)

    report, builds = Report(), {}  # A program with an arena has a build to itself.
    for place, program in enumerate(programs):
        try:
            game = headers.find_game(module.Host((getattr(module, f"P{place}")(),), in_reset))
            builds.setdefault(game.has_arena and place + 1, {})[f"P{place}"] = program
        except Exception as error:
            if isinstance(error, TranslationError) and not isinstance(error, InternalError):
                report.refused[program] = str(error)
            else:
                report.wrong[program] = "".join(
                    traceback.format_exception(error.__cause__ or error, limit=-6)
                )
    for accepted in builds.values():
        _play(module, plain, accepted, report, device, in_reset)
    return report


def _play(module, plain, accepted, report, device, in_reset):
    game = module.Host(tuple(getattr(module, name)() for name in accepted), in_reset)
    sim = vecsim.Simulator(game, 1, device=device, array="numpy", parameters={"which": -1})

    def compiled(given):
        sim.parameters["inputs"][...] = given
        if given is inputs[0]:
            sim.reset(seed=0)
        sim.step([0])
        state = sim.positions()
        return notes.read_all(state["log"][0], state["count"][0])

    def python(given):
        with notes.strict_casts():
            for _ in range(1 + (in_reset and given is inputs[0])):
                noted = []
                player.run(lambda value, noted=noted: noted.append(notes.described(value)), *given)
        return noted

    for which, (name, program) in enumerate(accepted.items()):
        sim.parameters["which"][...] = which
        for inputs in _INPUTS:
            plain["watched"] = extremes = _Extremes()
            player = plain[name]()
            pairs = zip(_outcomes(python, inputs), _outcomes(compiled, inputs), strict=False)
            for step, (wanted, found) in enumerate(pairs):
                if isinstance(found, Exception) and (limit := extremes.justify(found)):
                    report.stopped[limit] += 1
                    break
                report.steps += 1
                report.exceptions += isinstance(wanted, Exception)
                if difference := _difference(wanted, found):
                    report.wrong.setdefault(program, f"with {inputs[: step + 1]}: {difference}")


def _difference(wanted, found):
    if isinstance(wanted, Exception) or isinstance(found, Exception):
        shown = (
            notes.shown(each) if isinstance(each, Exception) else "no exception" for each in (wanted, found)
        )
        return not notes.is_same_error(wanted, found) and "Python has {}, compiled {}".format(*shown)
    for place, (one, other) in enumerate(itertools.zip_longest(wanted, found, fillvalue=("nothing", None))):
        if other is notes.NO_ROOM:
            break
        is_close = one[0] is tuple and one[1][:1] == [(type, float)]
        if not notes.are_alike(one, other, ulps=2 * is_close, heeds_zeros=not is_close):
            return f"in note {place}, Python has {notes.shown(one)}, compiled {notes.shown(other)}"
    return None
