"""Copies and pickles of a game hold its real attributes, whatever its classes tell `pickle`."""

import collections
import dataclasses
import functools
import threading
import types

import numpy as np
import pytest
from gymnasium.utils import EzPickle
from python import classes

from vecsim.translator.source.copying import true_copy


class Forgetful(EzPickle):
    def __init__(self):
        EzPickle.__init__(self)
        self.prize = 1

    def pay(self):
        return self.prize


class Rebuilt:
    __slots__ = ("prize", "unset")

    def __init__(self):
        self.prize = 1

    def __reduce__(self):
        return Rebuilt, ()


class Shared(Forgetful):
    def __deepcopy__(self, _memo):
        return self


class Settings(dict):
    prize = 1

    def __reduce_ex__(self, _protocol):
        return Settings, ()


@dataclasses.dataclass(frozen=True)
class Frozen:
    inner: object


Pair = collections.namedtuple("Pair", "first second")


def in_array(item):
    (array := np.empty(1, object))[0] = item
    return array


HOLDERS = {
    "itself": (lambda item: item, lambda held: held),
    "list": (lambda item: [0, item], lambda held: held[1]),
    "tuples": (lambda item: ((0,), (item,)), lambda held: held[1][0]),
    "named tuple": (lambda item: Pair(0, item), lambda held: held.second),
    "dict": (lambda item: {"a": item}, lambda held: held["a"]),
    "ordered": (lambda item: collections.OrderedDict(a=item), lambda held: held.popitem()[1]),
    "default": (lambda item: collections.defaultdict(int, a=item), lambda held: held[held["b"] or "a"]),
    "deque": (lambda item: collections.deque([item], 1), lambda held: held[held.maxlen - 1]),
    "namespace": (lambda item: types.SimpleNamespace(a=item), lambda held: held.a),
    "frozen": (Frozen, lambda held: held.inner),
    "subclass": (lambda item: Settings(a=item), lambda held: held["a"]),
    "array": (in_array, lambda held: held[0]),
    "partial": (lambda item: functools.partial(print, item), lambda held: held.args[0]),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", [Forgetful, Rebuilt, Shared, Settings])
def test_a_copy_has_the_real_attributes(kind, holder):
    put, take = HOLDERS[holder]
    (original := kind()).prize = [5]
    held = true_copy(put(original))
    original.prize.append(6)
    assert type(held) is type(put(original))
    assert (type(copied := take(held)), copied.prize) == (kind, [5])


def test_a_copy_keeps_what_is_one_object_one():
    game = Forgetful()
    game.grid, game.lock, game.mark = np.zeros((3, 4)), threading.Lock(), object()
    game.column, game.rows, game.itself, game.call = game.grid[::-1, 2], [[0]] * 2, (game,), game.pay
    copied = true_copy(game)
    copied.grid[0, 2], copied.rows[0][0], copied.prize = 7, 8, 9
    assert (copied.column.tolist(), copied.rows, copied.call()) == ([0, 0, 7], [[8], [8]], 9)
    assert (copied.itself, copied.lock, copied.mark) == ((copied,), game.lock, game.mark)
    assert (game.grid.any(), game.rows) == (False, [[0], [0]])


def test_the_memo_puts_other_objects_in():
    table, other = np.arange(4), np.arange(9)
    whole, part = true_copy([table, table[2:]], {id(table): other})
    assert (whole is other, part.tolist()) == (True, [2, 3])


def test_a_dict_that_holds_its_own_attributes_still_does():
    made = true_copy(classes.Bunch(x=1))
    made.x += 1
    assert made["x"] == 2
