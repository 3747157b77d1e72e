"""Writes out the table's forms, and makes more from each function's real signature."""

import ast
import collections
import copy
import dataclasses
import functools
import inspect
import itertools
import math
import operator
import random
import re
import typing
from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from python.library import samples, table

ARGUMENT = re.compile(
    r"\b_([a-z]+\d*|bool_)_([\dxn]*)\b"
)  # as in `_int8_3x4`; each is an argument of its own
ENTRIES = [
    (name, entry)
    for section in (table.PYTHON, table.NUMPY, table.RANDOM)
    for entries in section.values()
    for entry in entries
    for name in entry.names.split()
]
MODULES = (collections, copy, dataclasses, functools, itertools, math, operator, typing)
FAMILIES = {
    **{"array": np.ndarray, "number": np.float64, "list": list, "tuple": tuple, "dict": dict, "set": set},
    **{"deque": collections.deque, "random": np.random.Generator},
}
_SPACES = {"Box": spaces.Box, "Discrete": spaces.Discrete, "MultiDiscrete": spaces.MultiDiscrete}
_INNERMOST = re.compile(r"<(?![\s<=])([^<>]*[^\s<>]|\w+ )>")

# For a parameter of a real signature: values that would change the result if they were heeded.
_VALUES = {
    **dict.fromkeys(("axis", "axis1", "axisa", "axisb", "axisc", "offset", "k", "n"), ("0", "-1", "_small_")),
    **dict.fromkeys(("initial", "start", "prepend", "append", "mean", "correction", "period"), ("2",)),
    "dtype": ("np.float32", "np.int8", "np.float16", "None"),
    "out": ("np.zeros(5)", "None"),
    "where": ("False", "_bool__"),
    "order": ("'F'",),
    "casting": ("'no'",),
    "mode": ("'clip'",),
    "shape": ("(2, 1)",),
    "ndmin": ("2",),
    "sorter": ("[4, 3, 2, 1, 0]",),
    "key": ("abs",),
}
_MISTAKES = (
    "None",
    "'text'",
    "{1: 2}",
    "[1, [2]]",
    "abs",
    "_float_",
    "_small_",
    "_int8_2",
    "_float32_3x4",
    "1j",
)

_FILL_THE_MEMORY = {"_float_": ("split", "arange"), "[1, [2]]": ("math.prod",)}  # in plain Python


class Form(NamedTuple):
    name: str
    entry: table.Entry
    text: str  # lines, of which the last is an expression
    may_be_refused: bool

    def __str__(self):
        shown = ARGUMENT.sub(lambda found: f"<{' '.join(filter(None, found.groups()))}>", self.text)
        return shown.replace("\n", " => ")


def real(name):
    """The function or method that a name of the table stands for, if any."""
    if not re.fullmatch(r"[\w.]+", name) or name in ("not", "in"):
        return None
    names = {module.__name__: module for module in MODULES} | FAMILIES | _SPACES | {"np": np}
    name = name.replace("number.bit_", "int.bit_")
    try:
        return eval(name, names)
    except AttributeError:
        return None


def templates(entry):
    return re.split(r" ; |\n\s*", entry.forms.strip())


class _Dealer:
    """Each choice goes through all its alternatives before it repeats one."""

    def __init__(self, generator):
        self.random, self.decks = generator, collections.defaultdict(list)

    def expand(self, template):
        text, self.places = template.replace(" => ", "\n"), itertools.count()
        while _INNERMOST.search(text):
            text = _INNERMOST.sub(self._choose, text)
        last = None

        def resolve(found):
            nonlocal last
            last = last if found[1] == "same" else found[1]
            return f"_{last}_{found[2]}"

        return ARGUMENT.sub(resolve, text)

    def _choose(self, found):
        kind, _, shape = found[1].partition(" ")
        if "|" in found[1] or kind not in samples.KINDS:
            return self._deal(samples.DTYPES if kind == "dtype" else found[1].split("|"))
        kind, shape = self._deal(samples.KINDS[kind]), self._deal(samples.SHAPES.get(shape, [shape]))
        return f"_{kind}_{shape.replace('?', 'n')}"

    def _deal(self, options):
        if not (deck := self.decks[next(self.places)]):
            deck += self.random.sample(range(len(options)), len(options))
        return options[deck.pop()]


def _applied(text, name):
    family, _, member = name.partition(".")
    text = text.replace("NAME", member)
    if family in _SPACES:
        return text.replace("SPACE", family.upper())
    if family not in FAMILIES or family == "random" or not member:
        return re.sub(r"\bF\b(?!')", lambda _: name, text)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "F":
            node.func = ast.Attribute(node.args.pop(0), member)
    return ast.unparse(tree)


def expansions(name, entry, template, generator):
    """An endless supply."""
    dealer = _Dealer(generator)
    while True:
        text = _applied(dealer.expand(template.removeprefix("?")), name)
        receiver = (
            re.search(rf"{ARGUMENT.pattern}\.{name.removeprefix('array.')}\b", text)
            if name.startswith("array.")
            else None
        )
        is_of_number = bool(receiver) and not receiver[2]  # It has only those methods that are listed for it.
        yield Form(name, entry, text, template.startswith("?") or is_of_number)


def listed(name, entry, most, seed=0):
    """For each of the entry's forms, all its cases, or `most` of them, which between them use each choice."""
    for template in templates(entry):
        found, misses = {}, 0
        for form in expansions(name, entry, template, random.Random(f"{seed} {name} {template}")):
            misses = misses + 1 if form.text in found else 0
            found[form.text] = form
            if len(found) == most or misses > 4 * len(found):
                break
        yield from found.values()


def variants(form):
    """The form's call with each parameter of the real signature, and with each argument mistaken."""
    tree, member = ast.parse(form.text), form.name.rpartition(".")[2]
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if not (calls := [node for node in calls if ast.unparse(node.func).rpartition(".")[2] == member]):
        return
    # Any error will do, at any time, and an odd argument may magnify the last bit.
    call, entry = calls[0], form.entry._replace(stops=".", is_close=2**12)
    given = [ast.unparse(each) for each in call.args]
    named = [ast.unparse(each) for each in call.keywords]
    for arguments in dict.fromkeys(_arguments(form.name, given, [each.arg for each in call.keywords])):
        keywords = ", ".join([*arguments, *named])
        changed = ast.parse(f"f({keywords})", mode="eval").body
        call.args, call.keywords = changed.args, changed.keywords
        yield form._replace(entry=entry, text=ast.unparse(tree), may_be_refused=True)


def _arguments(name, given, named):
    if name == "pow":  # Without its modulus, a huge power would never end.
        given = [*given[:1], *["_count_"] * (len(given) > 1), *given[2:]]
    yield tuple(given[:-1])
    if not name.startswith(("random.random", "random.standard")):  # NumPy crashes on a number for `out`.
        yield (*given, "1")
    yield (*given, "unknown=1")
    for place, mistake in itertools.product(range(len(given)), _MISTAKES):
        if not name.endswith(_FILL_THE_MEMORY.get(mistake, ())):
            yield (*given[:place], mistake, *given[place + 1 :])
    try:
        parameters = [
            each for each in inspect.signature(real(name)).parameters.values() if each.name != "self"
        ]
    except (TypeError, ValueError):
        return
    before = list(given)  # and then the defaults, as long as they can be written
    for place, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or parameter.name in named:
            continue
        if place < len(given):
            pairs = zip(parameters[place:], given[place:], strict=False)
            if not any(each.startswith("*") for each in given):
                yield (*given[:place], *(f"{each.name}={value}" for each, value in pairs))
            continue
        default = parameter.default
        for value in _VALUES.get(parameter.name, (str(not default) if type(default) is bool else "True",)):
            yield (*given, f"{parameter.name}={value}")
            if len(before) == place:
                yield (*before, value)
        before += [repr(default)] * (default is None or type(default) in (bool, int, float, str))
