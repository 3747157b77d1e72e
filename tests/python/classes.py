"""Classes with every kind of hook, for the programs of test_protocols.py."""

import collections
import collections.abc
import dataclasses
import enum
import functools
import operator
from typing import NamedTuple

import numpy as np


class AtMost:
    def __init__(self, limit):
        self.limit = limit

    def __set_name__(self, kind, name):
        self.name = name

    def __get__(self, owner, kind=None):
        return self if owner is None else owner.__dict__[self.name]

    def __set__(self, owner, value):
        owner.__dict__[self.name] = min(value, self.limit)

    def __delete__(self, owner):
        owner.__dict__[self.name] = -7


class Twice:
    """It has no `__set__`, so an instance's own attribute hides it."""

    def __get__(self, owner, kind=None):
        return 2 * owner.health


class Described:
    health, double = AtMost(3), Twice()
    fetched = property(operator.attrgetter("health"))
    shared = 5

    def __init__(self):
        self.health, self._mana = 0, 1

    @property
    def mana(self):
        return self._mana

    @mana.setter
    def mana(self, value):
        self._mana = value % 5

    @mana.deleter
    def mana(self):
        self._mana = 9

    def plus(self, more, times=1):
        return self.health + more * times

    plus_thrice = functools.partialmethod(plus, times=3)


class Clamped:
    def __init__(self):
        object.__setattr__(self, "writes", 0)
        self.x = self.y = 0

    def __setattr__(self, name, value):
        super().__setattr__(name, min(value, 3))
        self.__dict__["writes"] += 1

    def __delattr__(self, name):
        object.__setattr__(self, name, -1)


class Counting:
    def __init__(self):
        self.reads, self.x = 0, 4

    def __getattribute__(self, name):
        if name == "x":
            self.reads += 1
        return object.__getattribute__(self, name)


class Proxy:
    def __init__(self):
        self.inner = Described()

    def __getattr__(self, name):
        if name.startswith("_") or name == "absent":
            raise AttributeError(name)
        return getattr(self.inner, name)

    @property
    def mana(self):
        raise AttributeError("mana")


class Cached:
    def __init__(self):
        self.turn, self.size = 0, 4

    @functools.cached_property
    def first(self):
        return self.turn

    @functools.cached_property
    def later(self):
        return self.first + 10

    @functools.cached_property
    def squares(self):
        table = np.zeros(self.size, int)
        for place in range(self.size):
            table[place] = place * place
        return table

    @functools.cache  # noqa: B019
    def stale(self):
        return self.turn


@functools.cache
def triple(number):
    return 3 * number


@functools.cache
def row_of(number):
    return np.full(3, number)


class Slotted:
    __slots__ = ("__y", "x")

    def __init__(self):
        self.x, self.__y = 1, 2

    def add(self, more):
        def inner(__step):
            self.__y += __step

        inner(more)
        return (lambda: self.__y + self.__half(more) + _Slotted__ONE + __ONE)()  # noqa: F821

    def __half(self, number):
        return number // 2


_Slotted__ONE = 1


class Entries(dict):
    __setattr__ = dict.__setitem__

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Bunch(dict):
    def __init__(self, **entries):
        super().__init__(entries)
        self.__dict__ = self


class Wrapping(dict):
    def __getitem__(self, key):
        return super().__getitem__(key % 3)

    def __setitem__(self, key, value):
        super().__setitem__(key % 3, value + 1)

    def get(self, key, default=None):
        return super().get(key, -5)


class Squares(dict):
    def __missing__(self, key):
        return key * key


@dataclasses.dataclass(frozen=True, order=True)
class Card:
    rank: int
    suit: int = dataclasses.field(default=0, compare=False)
    pips: int = 1


@dataclasses.dataclass(frozen=True)
class Span:
    start: int
    stop: int
    scale: dataclasses.InitVar[int] = 1
    width: int = dataclasses.field(init=False)
    marks: tuple = dataclasses.field(default_factory=tuple, kw_only=True)

    def __post_init__(self, scale):
        if self.stop > 7:
            raise ValueError("too far")
        if self.stop < self.start:
            object.__setattr__(self, "stop", self.start)
        object.__setattr__(self, "width", (self.stop - self.start) * scale)


@dataclasses.dataclass(frozen=True, eq=False)
class Token:
    value: int


@dataclasses.dataclass(order=True)
class Unit:
    health: int
    name: str = dataclasses.field(default="", compare=False)


@functools.total_ordering
class Ranked:
    def __init__(self, rank):
        self.rank = rank

    def __eq__(self, other):
        return self.rank == other.rank if isinstance(other, Ranked) else NotImplemented

    def __lt__(self, other):
        return self.rank < other.rank

    def __hash__(self):
        return self.rank


@dataclasses.dataclass(frozen=True, eq=False)
class Residue:
    value: int

    def __eq__(self, other):
        return self.value % 3 == other.value % 3

    def __hash__(self):
        return self.value % 3


@dataclasses.dataclass(frozen=True, eq=False)
class Money:
    cents: int

    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __iadd__(self, other):
        return NotImplemented

    def __rmul__(self, times):
        return Money(self.cents * times)

    def __lt__(self, other):
        return self.cents < other.cents if type(other) is Money else NotImplemented

    def __eq__(self, other):
        return self.cents == other.cents if isinstance(other, Money) else NotImplemented


@dataclasses.dataclass(frozen=True, eq=False)
class Bonus(Money):
    def __radd__(self, other):
        return Money(1000 + self.cents)

    def __gt__(self, other):
        return self.cents > 2


@dataclasses.dataclass(frozen=True)
class Tip:
    cents: int

    def __radd__(self, other):
        return other.cents - self.cents

    def __gt__(self, other):
        return self.cents == 1


def _noting(code):
    return lambda self, other=0: code + 100 * (self.value + other)


class Operand:
    """Each operator gives a number of its own, and reads the state."""

    def __init__(self):
        self.value = 0

    def __bool__(self):
        return self.value > 2

    def __float__(self):
        return self.value / 2

    def __contains__(self, item):
        return item - self.value

    def __call__(self, number, more=1):
        return self.value * number + more

    def __reversed__(self):
        yield from (self.value, 1)

    def __delitem__(self, key):
        self.value -= key


_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift divmod".split()  # noqa: SIM905
_OTHERS = "neg pos invert abs int round floor ceil trunc eq ne lt le gt ge getitem".split()  # noqa: SIM905
for _code, _name in enumerate([*(start + name for name in _BINARY for start in ("", "r", "i")), *_OTHERS]):
    setattr(Operand, f"__{_name}__", _noting(_code))


class Index:
    def __init__(self):
        self.value = 0

    def __index__(self):
        return self.value % 3


class Shelf(collections.abc.Sequence):
    def __init__(self):
        self.items = [1, 2, 3]

    def __len__(self):
        return 3

    def __getitem__(self, place):
        return self.items[place]


class Countdown:
    def __init__(self):
        self.left = 3

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


class Depth:
    def __init__(self):
        self.depth = 0

    def __enter__(self):
        self.depth += 1
        return self.depth

    def __exit__(self, *error):
        self.depth += 10


class Swallowing(Depth):
    def __exit__(self, *error):
        return True


class Vector(NamedTuple):
    x: int
    count: int = 2

    def __add__(self, other):
        return Vector(self.x + other.x, self.count + other.count)

    def __rmul__(self, times):
        return Vector(self.x * times, self.count * times)

    def __eq__(self, other):
        return self.x == other[0]


class Cell(collections.namedtuple("Cell", "row column")):
    def __new__(cls, row, column):
        return super().__new__(cls, row % 3, column % 3)


class Ring(tuple):
    def __getitem__(self, place):
        return super().__getitem__(place % len(self))

    def index(self, item):
        return -3


class Key(enum.IntFlag):
    RED, GREEN, BLUE = 1, 2, 4


class Door(enum.Flag):
    OPEN, LOCKED = 1, 8


class Move(enum.Enum):
    STAY, LEFT, RIGHT = 0, 1, 2
    WEST = 1

    @classmethod
    def _missing_(cls, value):
        return cls.RIGHT if value > 0 else None

    def __neg__(self):
        return Move(-self.value % 3)

    def __index__(self):
        return 2 - self.value


class Level(enum.IntEnum):
    LOW, MIDDLE, HIGH = 0, 1, 2


class Turn(enum.IntEnum):
    NORTH, SOUTH = 0, 1

    def __add__(self, other):
        return Turn((self.value + other) % 2)


class Registry(type):
    def __call__(cls, value):
        return super().__call__(value + 1)

    def __getitem__(cls, key):
        return 2 * key

    def __len__(cls):
        return 6

    def __contains__(cls, item):
        return item > 1

    def __instancecheck__(cls, value):
        return value > 2

    def __getattr__(cls, name):
        if name != "answer":
            raise AttributeError(name)
        return 42


@dataclasses.dataclass(frozen=True)
class Registered(metaclass=Registry):
    value: int


class Saturating(int):
    def __add__(self, other):
        return min(int(self) + other, 3)


class Meters(float):
    def __mul__(self, other):
        return 0.0


class Plain(int):
    def double(self):
        return 2 * self


class Circular(list):
    def __getitem__(self, place):
        return list.__getitem__(self, place % len(self))


class Tagged(np.ndarray):
    pass


def echo(count):
    yield from range(count)
    return count * 10


def long(place):
    """It is long enough for its second call to share a function."""
    total = (1, 2)[place]
    for step in range(16):
        for more in (1, 2, 3, 4):
            total = (total * 3 + step + more) % 11 if total % 2 else total + more
    return total


def doubling(function):
    return lambda *arguments: 2 * function(*arguments)


REWARDS = collections.defaultdict(float, {3: 1.0})
EDGES = collections.defaultdict(list, {1: [2, 3], 2: [5]})
FEES = collections.defaultdict(lambda: 7, {(0, 1): 2})
STOCK = collections.Counter([3, 3, 1])
