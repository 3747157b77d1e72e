"""Runs many small functions in one compiled game, and again as plain Python.

A case names the inputs that it takes. They come from the action, so the translator cannot work them out.
"""

import copy
import functools
import inspect

import numpy as np
import pytest
from gymnasium.spaces import Box
from helpers import host
from numpy.testing import assert_allclose

import vecsim

GAMES, WIDTH = 48, 96
TOGETHER = 12  # the time to compile a game grows faster than its length
NONE = -12345


def inputs(action):
    """The floats are multiples of 1/8, so that float32 and float64 compare and round them alike."""
    whole = action.astype(np.int32)
    return {
        "i": int(whole[0]) % 4,
        "j": int(whole[1]) % 3,
        "n": int(whole[2]),
        "m": int(whole[3]),
        "x": float(action[4]) / 8,
        "y": float(action[5]) / 8,
        "v": whole[6:11],
        "w": action[11:16] / 8,
        "g": whole[16:28].reshape(3, 4) % 3,
    }


def offset(index, shape):
    return index[-1] + shape[-1] * offset(index[:-1], shape[:-1]) if index else 0


def write(row, place, value):
    """Its numbers, with each length, and whether each array holds floats. Gives the next free place."""
    if value is None:
        row[place] = NONE
    elif isinstance(value, np.ndarray) and value.ndim:
        row[place : place + value.ndim] = value.shape
        row[place] += 0.5 * (value.dtype.kind == "f")
        place += value.ndim
        for index in np.ndindex(value.shape):
            row[place + offset(index, value.shape)] = value[index]
        return place + value.size
    elif isinstance(value, tuple | list):
        row[place], place = len(value), place + 1
        for item in value:
            place = write(row, place, item)
        return place
    else:
        row[place] = value
    return place + 1


class Cases(vecsim.Game):
    def __init__(self, cases):
        self.cases = [(case, tuple(inspect.signature(case).parameters)) for case in cases]
        self.action_space = Box(-9, 9, (28,))
        self.observation_space = Box(-np.inf, np.inf, (len(cases), WIDTH))
        self.action = np.zeros(28, np.float32)

    def reset(self, random):
        pass

    def step(self, action, random):
        self.action[:] = action
        return 0, False

    def observe(self):
        given, rows = inputs(self.action), np.zeros(self.observation_space.shape, np.float32)
        for number, (case, names) in enumerate(list(self.cases)):
            write(rows[number], 0, case(*[copy.copy(given[name]) for name in names]))
        return rows


ACTIONS = np.random.default_rng(0).integers(-9, 10, (GAMES, 28)).astype(np.float32)


@functools.cache
def compiled(cases, device):
    sim = vecsim.Simulator(Cases(cases), GAMES, device=device, array="numpy")
    sim.step(ACTIONS)
    return host(sim.boards)


def plain(case):
    game, rows = Cases([case]), []
    for action in ACTIONS:
        game.step(action, None)
        rows.append(game.observe()[0])
    return np.array(rows)


def name_of(case):
    return f"line {case.__code__.co_firstlineno}" if case.__name__ == "<lambda>" else case.__name__


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=name_of)


def assert_as_in_python(case, cases, device):
    game, row = divmod(cases.index(case), TOGETHER)
    found = compiled(tuple(cases[game * TOGETHER :][:TOGETHER]), device)[:, row]
    assert_allclose(found, plain(case), rtol=2e-5, atol=2e-6)
