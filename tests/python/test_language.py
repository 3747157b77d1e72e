"""Python's statements, builtins and `math` mean the same when they are compiled."""

import collections
import copy
import dataclasses
import enum
import functools
import itertools
import math
import operator
from typing import NamedTuple

import numpy as np
import pytest
from cases import assert_as_in_python, each_of
from gymnasium.spaces import Box, Discrete
from helpers import host

import vecsim

pytestmark = pytest.mark.unoptimised


class Move(enum.IntEnum):
    UP, RIGHT, DOWN, LEFT = range(4)


class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = "c", "h", "s"

    @property
    def is_red(self):
        return self is Suit.HEARTS


class Point(NamedTuple):
    row: int
    column: int = 7

    def moved(self, by):
        return Point(self.row + by, self.column - by)


@dataclasses.dataclass(frozen=True)
class Unit:
    health: int
    speed: float = 1.5

    @property
    def power(self):
        return self.health * self.speed

    def __add__(self, other):
        return Unit(self.health + other.health, self.speed)


class Shape:
    sides = 3

    def __init__(self, size):
        self.size = size

    def area(self, scale=1):
        return self.size * scale

    @property
    def double(self):
        return 2 * self.area()

    @staticmethod
    def half(value):
        return value / 2

    @classmethod
    def corners(cls, extra):
        return cls.sides + extra


class Square(Shape):
    sides = 4

    def area(self, scale=1):
        return super().area(scale) * self.size


SHAPES = [Shape(2), Square(3), Square(5)]
UNITS = (Unit(3), Unit(5, 0.5), Unit(8, 2.0))
STEPS = {Move.UP: (-1, 0), Move.RIGHT: (0, 1), Move.DOWN: (1, 0), Move.LEFT: (0, -1)}
PRICES = {"wood": 2, "stone": 5, "gold": 11}
NAMES = ("wood", "stone", "gold")
NEIGHBOURS = [[1], [0, 2, 3], [], [1, 2]]
MAP = ["#..#", ".G..", "#.#."]
LETTERS = np.asarray(MAP, dtype="c")
OUTCOMES = {
    state: {
        action: [(0.25 * each, state + each, each == 1) for each in range(1 + action)] for action in range(3)
    }
    for state in range(4)
}
DIGITS, UNIT = Discrete(5, start=-1), Box(0, 1, (1,))
CASES = []


def case(function):
    CASES.append(function)
    return function


def scaled(value, factor=2, *more, offset=0, **named):
    return value * factor + offset + sum(more) + sum(named.values())


def evens(limit):
    for number in range(limit):
        if number % 2 == 0:
            yield number


def factorial(count):
    return 1 if count <= 1 else count * factorial(count - 1)


@case
def branches(n, m):
    if n > 3:
        result = 1
    elif n < m:
        if m == 0:
            return -1
        result = 2
    else:
        result = 3
    return result


@case
def while_loops(n):
    number, count = abs(n) + 1, 0
    while number != 1:
        number = 3 * number + 1 if number % 2 else number // 2
        if number == 10:
            continue
        if (count := count + 1) > 12:
            break
    else:
        count = -count
    return count


@case
def for_loops(v, n):
    total = 0
    for value in v:
        if value == n:
            break
        if value < 0:
            continue
        total += value
    else:
        total += 100
    return total, value


@case
def return_from_nested_loops(g):
    for row in range(3):
        for column in range(4):
            if g[row, column] == 2 and g[row][column - 1] == 1:
                return row, column
    return -1, -1


@case
def a_counter_gains_a_float(v, x):
    total = 0
    for value in v:
        total += x if value > 0 else 1
    return total


@case
def match_on_values(n, i):
    match n:
        case 0:
            first = 10
        case 1 | 2 | -3:
            first = 20
        case other if other > 5:
            first = other
        case _:
            first = 0
    match Move(i):
        case Move.UP | Move.DOWN:
            return first, 1
        case Move.LEFT:
            return first, 2
    return first, 3


@case
def match_on_tuples_and_names(i, j):
    match i, NAMES[j]:
        case 0, "wood":
            return 1
        case (_, "gold") | (3, _):
            return 2
        case number, "stone":
            return 10 + number


@case
def assertions_that_hold(i, n):
    assert 0 <= i < 4, f"{i!r} is no move"
    if n > 100:
        raise ValueError(f"{n} is too much")
    return i


@case
def unpacking_and_swaps(v, n, m):
    n, m = m, n + m
    first, *middle, last = v
    (a, b), c = (n, m), last
    v[0], v[-1] = v[-1], v[0]
    d = e = a - b
    return first, middle, c, d, e, v


@case
def augmented_assignments(n, i):
    n += 20
    n *= 3
    n //= 2
    n <<= i
    n ^= 5
    n |= 8
    n &= 255
    n %= 37
    n **= 2
    n >>= 1
    n -= 1
    n /= 4
    return n


@case
def closures(n, v):
    total = 0

    def add(amount, times=n):
        nonlocal total
        total += amount * times

    for value in v:
        add(value)
    add(1, times=2)
    return total


@case
def lists_grow_and_shrink(v, i):
    items = [int(value) for value in v if value > 0]
    items.append(i)
    items.extend([7, 8])
    items += [9]
    items.insert(1, -1)
    items.remove(7)
    last, first = items.pop(), items.pop(0)
    items.reverse()
    return items, last, first, items.count(i), items.index(8)


@case
def nested_lists(i, j):
    rows = [[0] * 4 for _ in range(3)]
    rows[j][i] = 5
    alias = rows[1]
    alias[0] += 1
    copied = copy.deepcopy(rows)
    copied[0][0] = 9
    return rows, copied, [list(column) for column in zip(*rows, strict=True)]


@case
def a_flood_fill(g):
    seen, stack = np.zeros((3, 4), bool), [(0, 0)]
    while stack:
        row, column = stack.pop()
        if 0 <= row < 3 and 0 <= column < 4 and not seen[row, column] and g[row, column]:
            seen[row, column] = True
            stack.extend((row + down, column + right) for down, right in STEPS.values())
    return seen


@case
def a_queue(g):
    distances, queue = np.full((3, 4), -1), collections.deque([(0, 0)])
    distances[0, 0] = 0
    while queue:
        row, column = queue.popleft()
        for near in ((row + 1, column), (row, column + 1)):
            if near[0] < 3 and near[1] < 4 and distances[near] < 0 and g[near]:
                distances[near] = distances[row, column] + 1
                queue.append(near)
    return distances


@case
def dicts(j, n):
    stock = dict.fromkeys(NAMES, 1)
    stock[NAMES[j]] += n
    stock.update(gold=stock["gold"] * 2)
    other = {name: count * PRICES[name] for name, count in stock.items()}
    other.setdefault("iron", n)
    return list(other.values()), other.pop("wood"), len(other), PRICES[max(stock, key=stock.get)]


@case
def sets(v, n):
    seen = {0}
    for value in v:
        seen.add(value % 4)
    seen.discard(n)
    small = seen & {0, 1}
    seen |= {9}
    return sorted(seen), len(set(v)), 2 in seen, sum(small), sorted(seen - small), set(v % 2) == {0, 1}


@case
def a_short_deque(v):
    last = collections.deque(maxlen=2)
    for value in v:
        if value > 0:
            last.append(value)
    last.appendleft(0)
    return list(last), last[-1]


@case
def deletions(v, i):
    items = v.tolist()
    del items[i], v
    return items


@case
def a_try_with_nothing_to_catch(v):
    try:
        length = len(v)
    except TypeError:
        length = 1
    else:
        length += v[0]
    return length


@case
def none(n, v):
    best = None
    for value in v:
        if value > n and (best is None or value < best):
            best = value
    return best, best is None, best or -1


@case
def printing_does_nothing(n):
    if n > 100:
        print(f"n is {n:3}", "and " + str(n), "{}".format(n))  # noqa: UP032
    return n


CASES += [
    lambda n, m: (n + m, n - m, n * m, n // (m or 1), n % (m or 1), n / (m or 1), -n, ~n, n**2, divmod(n, 4)),
    lambda n, m, i: (n & m, n | m, n ^ m, n << i, n >> i, n.bit_count(), n.bit_length(), 2**i, pow(n, 3)),
    lambda x, y: (x + y, x * y, x // (y or 1), x % (y or 1), x**2, 2**x, abs(x) ** 1.5, divmod(x, 0.5)),
    lambda n, m, i: (n < m < 5, 0 <= i <= n != m, n == m, not n, n and m, n or m, (n > 0) + (m > 0)),
    lambda n, v: (n in (1, 2), n not in [3, -4], n in {5, 6}, n in range(-3, 7, 2), n in v, n in range(3)),
    lambda i, j: ((i, j) in [(0, 1), (2, 2)], (i, j) < (2, 1), [i, j] == [1, 1], (i, j) != (j, i)),
    lambda n, i: (list(range(n)), list(range(i, n, 2)), list(range(n, -2, -3)), list(reversed(range(i)))),
    lambda v, w: [place * a + b for place, (a, b) in enumerate(zip(v, w, strict=True), 1)],
    lambda i: [(a, b) for a in range(i) for b in range(3) if a != b],
    lambda v: (sum(a * a for a in v), any(a > 7 for a in v), all(a for a in v), len([a for a in v if a > 0])),
    lambda v, n: (min(v), max(v), min(n, 2, v[0]), max(v, key=abs), max((a for a in v if a > n), default=-1)),
    lambda v: (sorted(v), sorted(v, key=abs, reverse=True), sorted((a % 3, a) for a in v)),
    lambda v, n: (list(map(abs, v)), list(filter(lambda a: a > n, v)), next((a for a in v if a > n), None)),
    lambda x, n: (int(4 * x), float(n), bool(n), round(4 * x), round(x, 1), abs(n), abs(x), round(n, -1)),
    lambda n, x: (isinstance(n, int), isinstance(x, int | bool), type(x) is float, x.is_integer()),
    lambda n, m: ((n, m) + (1,), (n,) * 3, [n, *(m, 2)], [n] * 2 + [m], (n, m, 3)[::-1]),  # noqa: RUF005
    lambda v, i: (v.tolist()[i:], v.tolist()[-i], tuple(v)[i], v.tolist()[1:4]),
    lambda n: (
        scaled(n),
        scaled(n, 3, 1, 2),
        scaled(offset=n, value=1, extra=4),
        scaled(*(n, n), **{"a": 1}),
    ),
    lambda n: (list(evens(n)), factorial(4) * n, functools.partial(scaled, factor=n)(2)),
    lambda j, n: (
        SHAPES[j].area(n),
        SHAPES[j].double,
        SHAPES[j].half(n),
        SHAPES[j].corners(n),
        SHAPES[j].sides,
    ),
    lambda j, n: (min, max, operator.add)[j](n, 2),
    lambda i: (STEPS[i], STEPS[Move(i)], Move(i).value, Move((i + 1) % 4) == Move.UP, Move(i) + 1),
    lambda j: (list(Suit)[j].is_red, list(Suit)[j] is Suit.CLUBS, list(Suit)[j].value == "s"),
    lambda j, n: (PRICES[NAMES[j]], {1: 5, 4: 6}.get(n, -1), NAMES[j] in PRICES, len(NAMES[j])),
    lambda i, j: ({(0, 1): 3, (2, 2): 4}.get((i, j)), NAMES[j].startswith("s"), NAMES.index(NAMES[j])),
    lambda i: (NEIGHBOURS[i], len(NEIGHBOURS[i]), sum(NEIGHBOURS[i]), 2 in NEIGHBOURS[i]),
    lambda i, j: (MAP[j][i] == "#", MAP[j][i] in "G.", LETTERS[j, i] == b"G", LETTERS[j][i] in b"#G"),
    lambda i, j: (OUTCOMES[i][j], (5, 6, 7, 8, 9, 10)[OUTCOMES[i][j][-1][1]]),
    lambda n, m: (Point(n).moved(m), Point(n, m).column, Point(n)._replace(column=m), Point(n) == (m, 7)),
    lambda j, n: (UNITS[j].power, (UNITS[j] + Unit(n)).health, Unit(n) == UNITS[0]),
    lambda j, n: (dataclasses.replace(UNITS[j], health=n).power, dataclasses.astuple(Unit(n))),
    lambda i: [a * b for a, b in itertools.product(range(i), (1, 2))],
    lambda v: [a - b for a, b in itertools.combinations(v, 2)],
    lambda v: ([b - a for a, b in itertools.pairwise(v)], list(itertools.accumulate(v))),
    lambda v, i: (list(itertools.chain(v, (i,))), functools.reduce(operator.xor, v), math.prod(v)),
    lambda v: [a - b for a, b in itertools.permutations(v[:3], 2)],
    lambda x: (math.sin(x), math.cos(x), math.tan(x), math.asin(x / 2), math.acos(x / 2), math.atan(x)),
    lambda x, y: (math.atan2(x, y), math.hypot(x, y), math.dist((x, y), (1, 2)), math.copysign(2, x)),
    lambda x: (math.exp(x), math.expm1(x), math.sinh(x), math.cosh(x), math.tanh(x), math.pow(2, x)),
    lambda x: (math.log(x + 2), math.log(x + 2, 3), math.log2(x + 2), math.log10(x + 2), math.log1p(x + 2)),
    lambda x: (math.floor(3 * x), math.ceil(3 * x), math.trunc(3 * x), math.fabs(x), math.fmod(x, 0.5)),
    lambda x: (math.sqrt(x + 2), math.cbrt(x), math.radians(x), math.degrees(x), math.modf(3 * x)),
    lambda x, y: (math.isnan(x), math.isinf(x), math.isfinite(x), math.isclose(x, y, abs_tol=0.25)),
    lambda n, m, i: (math.gcd(n, m), math.lcm(n, m), math.isqrt(n * n + i), math.factorial(i)),
    lambda n: (round(n + 20_000_001, 0) % 16, round(5 * n, -1), int(np.fmod(n + 20_000_001, 16))),
    lambda j, i: (PRICES[f"{NAMES[j]}"], ord(MAP[j][i]), list(Suit)[j].name.lower() == "clubs"),
    lambda n, x: (n in DIGITS, DIGITS.contains(x), np.array([x], np.float32) in UNIT),
    lambda n, v: (next(a for a in itertools.count(n) if a % 7 == 0), v[slice(n, None)], len(frozenset(v))),
    lambda n, i, w: (math.comb(abs(n), i), math.fsum(w), pow(n, i, 7)),
]


@each_of(CASES)
def test_it_means_what_it_does_in_python(case, device):
    assert_as_in_python(case, CASES, device)


class Seats(vecsim.Game):
    """It keeps its books by name, and makes them anew."""

    def __init__(self):
        self.action_space, self.observation_space = Discrete(3), Box(-99, 99, (5,), np.int32)
        self.everyone = ["north", "south"]
        self.names, self.turn = self.everyone[:], "north"
        self.gains = dict.fromkeys(self.names, 0)
        self.notes = {name: {"passes": 0} for name in self.names}

    def reset(self, random):
        self.names = self.everyone[:]
        self.notes = {name: {"passes": 1} for name in self.names}

    def step(self, action, random):
        if action == 0:
            fresh = dict.fromkeys(self.names, -1)
            self.gains = fresh
            fresh["south"] -= 1
            self.notes[self.turn]["passes"] += 1
        self.gains[self.turn] += action
        self.turn = self.names[1 - self.names.index(self.turn)]
        return 0, False

    def observe(self):
        return [*self.gains.values(), *(note["passes"] for note in self.notes.values()), self.turn == "north"]


def test_attributes_may_be_given_new_dicts(device):
    sim, games = vecsim.Simulator(Seats, 16, device=device), [Seats() for _ in range(16)]
    for game in games:
        game.reset(None)
    for _ in range(12):
        sim.step(actions := sim.random_actions())
        for game, action in zip(games, host(actions).tolist(), strict=True):
            game.step(action, None)
        assert host(sim.boards).tolist() == [game.observe() for game in games]
