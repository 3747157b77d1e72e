"""Writes the source of games whose rules are as long as asked, each in a different way."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

_GAME = """
import enum
import numpy as np
from gymnasium.spaces import Box, Discrete
import vecsim

{definitions}

class Large(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,)), Discrete({size})
        self.total = 0
        {start}

    def reset(self, random):
        self.total = 0

    def step(self, action, random):
{step}
        return 0, False

    def observe(self):
        return [self.total % 9]
"""

# The first game takes the time of the imports, and of what a compiler builds only once.
_KEYS = {
    "scattered ints": ("i * i * 7 + i", "action * action * 7 + self.total"),
    "tuples": ("(i % 37, i * 3, -i)", "(action % 37, action * 3, self.total)"),
    "strings": ("f'name {i}'", "ALL[action]"),
    "enums": ("Kind(i)", "Kind(action)"),
}


class Case(NamedTuple):
    sizes: tuple[int, int]
    source: Callable[[int], str]


def _game(size: int, step: str, definitions: str = "", start: str = "") -> str:
    return _GAME.format(size=size, definitions=definitions, start=start, step=textwrap.indent(step, " " * 8))


def _keys(size: int, kind: str) -> str:
    members = f"Kind = enum.Enum('Kind', {{f'K{{i}}': i for i in range({size})}})\n" * (kind == "enums")
    return f"{members}ALL = [{_KEYS[kind][0]} for i in range({size})]\n"


def _constant_dict(kind: str, value: str = "i % 7", use: str = "{}") -> Case:
    step = (
        f"key = {_KEYS[kind][1]}\n"
        "if key in SEEN:\n"
        f"    self.total = ({use.format('TABLE[key]')} + {use.format('TABLE.get(key, TABLE[ALL[0]])')}) % 5"
    )
    tables = f"TABLE, SEEN = {{key: {value} for i, key in enumerate(ALL)}}, set(ALL[::2])"
    return Case((300, 3000), lambda size: _game(size, step, _keys(size, kind) + tables))


def _dict_in_state(size: int) -> str:
    step = "self.counts[ALL[action]] += np.int32(1)\nself.total = self.counts.get(action, 0) % 5"
    return _game(size, step, _keys(size, "scattered ints"), "self.counts = dict.fromkeys(ALL, np.int32(0))")


def _branches(first: str, each: str) -> Case:
    def source(size: int) -> str:
        arms = "".join(each.format(i=i, value=i * i % 11) for i in range(size))
        function = f"def rule(action, total):\n{textwrap.indent(first + arms, '    ')}    return total\n"
        return _game(size, "self.total = rule(action, self.total) % 1000", function)

    return Case((100, 1000), source)


def _calls(body: str) -> Case:
    def source(size: int) -> str:
        chain = "".join(f"def f{i}(x):\n    return {body.format(f=f'f{i + 1}', i=i)}\n" for i in range(size))
        return _game(9, "self.total = f0(action + self.total)", f"{chain}def f{size}(x):\n    return x % 7\n")

    return Case((10, 100), source)


def _calls_with_arrays(size: int) -> str:
    body = "def f{i}(v):\n    return {f}(v - 1) if v[0] % 3 else ({f}(v + {i}) + v) % 1000\n"
    chain = "".join(body.format(f=f"f{i + 1}", i=i) for i in range(size))
    step = "self.total = int(f0(np.array([action, self.total])).sum())"
    return _game(9, step, f"{chain}def f{size}(v):\n    return v % 7\n")


def _floats(kind: str) -> Case:
    def source(size: int) -> str:
        start = f"self.prices = {kind}(np.random.default_rng(0).random({size}).tolist())"
        return _game(100, f"self.total = int(self.prices[action * {size // 100}] * 9)", start=start)

    return Case((250_000, 2_500_000), source)


CASES = {
    **{f"a constant dict and set of {kind}": _constant_dict(kind) for kind in _KEYS},
    "a constant dict of rows": _constant_dict("strings", "(i % 7, f'{i}', [i] * (i % 3))", "len({}[2])"),
    "a constant dict of strings": _constant_dict("scattered ints", "f'{i}'", "len({})"),
    "a constant dict of dicts": _constant_dict("scattered ints", "{'cost': i}", "{}['cost']"),
    "a dict in the state": Case((300, 3000), _dict_in_state),
    "ifs in sequence": _branches("", "if (action + total) % 1009 == {i}:\n    total += {value}\n"),
    "ifs that return": _branches("", "if action == {i}:\n    return total + {value}\n"),
    "an elif chain": _branches("if action < 0:\n    pass\n", "elif action == {i}:\n    total += {value}\n"),
    "match cases": _branches("match action:\n", "    case {i}:\n        total += {value}\n"),
    "deep calls, once each": _calls("({f}(x + {i}) + x) % 1000"),
    "deep calls, twice each": _calls("{f}(x - 1) if x % 3 else {f}(x + {i})"),
    "deep calls that pass arrays": Case((10, 100), _calls_with_arrays),
    "a constant array of floats": _floats("np.array"),
    "a constant list of floats": _floats("list"),
}
