"""Every statement, operator protocol and hook either does what Python does, or is refused at its line."""

import re

import pytest
from python import both_ways

pytestmark = pytest.mark.unoptimised

_IMPORTS = "import collections, copy, functools, itertools, math, operator; from python import classes as k\n"


def cases(text):
    """The lines before a `---` are of `__init__`. A last line that starts with `!` is part of the refusal."""
    parts = (case.strip("\n").rpartition("---\n") for case in text.split("\n\n"))
    return [(_IMPORTS + start + mark) * bool(mark) + _IMPORTS + body for start, mark, body in parts]


SCOPES = """
found = -1; note(any((found := cell) > a for cell in (1, 5, 7))); note(found)

total = 0; sums = [total := total + item for item in (a, b, c)]; note(sums); note(total)

rows = [[last := a * i + j for j in range(2)] for i in range(2)]; note(rows); note(last)

x = 5; note([x for x in range(3)]); note(x)

late, early = [lambda: i + a for i in range(3)], [lambda i=i: i + a for i in range(3)]
note([f() for f in late]); note([f() for f in early])

x = a; f = lambda: x; x = b; note(f())
for x in range(c):
    note(f())

def counter():
    count = a
    def bump():
        nonlocal count
        count += 1
        return count
    return bump
one, other = counter(), counter(); note((one(), one(), other()))

x = a
def inner(key=lambda x: -x):
    return key(x)
note(inner())

helper = 3
def inner():
    global helper
    return helper(a)
note(inner())

x = a; items = (x + i for i in range(2)); x = b; note(list(items))

x = a
if b > 2:
    del x
note(x)

x = a
if b > 2:
    del x
del x

x, y = a, b
def drop():
    nonlocal x
    del x
drop(); del (y,)
note(x if c > 4 else 0)

self.v = start = np.arange(2); self.start = lambda: start
---
self.v = self.start().copy(); self.v[0] += a; note(self.v)

items = [k.Vector(a), k.Vector(b)]; items[a % 2] = k.Vector(1); note(2 * k.Vector(*items[b % 2]))

self.o = k.Slotted()
---
self.o.x += a; note(self.o.add(b)); note(self.o.x)

@k.doubling
@k.doubling
def plus(x):
    return x + a
note(plus(b))
"""

ORDER = """
self.n = 0
---
note((self.bump(a), self.n, self.bump(b) - self.bump(c), self.n + self.bump(1)))

self.n = 0
---
v = np.zeros(11, int); v[self.bump(a)] = self.bump(b); v[self.bump(1)] += self.bump(c); note(v)

self.n = 0
---
self.n += self.bump(a); note(self.n); note(self.bump(1) < self.bump(b) < self.bump(c)); note(self.n)

self.n = 0
---
d = {"x": self.bump(a), **{"y": self.bump(b)}}
note(helper(other=self.bump(c), one=self.bump(1))); note(d["y"])

v = [0, 0, 0]; i = 0; i, v[i] = a % 3, b; note(v); v[i] = i = c % 3; note(v)

x = a; note(x + (x := b) + x)

note((a, None) < (b, None)); note([a, "x"] <= [b, "x"])

note((a, None) < (b, 1))

x = float("nan") * a; note((x in (x,), [x] == [x], x == x))
"""

STATEMENTS = """
def f():
    try:
        if a > 2:
            return b
        note(1)
    finally:
        note(2)
    return c
note(f())

for i in range(4):
    try:
        try:
            if i == a:
                break
            if i == b:
                continue
        finally:
            note(i)
    finally:
        for j in range(2):
            note(-j)
    note(9)

try:
    x = a % 5 / 2
except (KeyError, ValueError, ZeroDivisionError):
    x = -1
else:
    note(x)
finally:
    note(b)

self.o = k.Depth()
---
for i in range(3):
    with self.o as depth, np.errstate(all="ignore"):
        note(depth)
        if i == a:
            break
note(self.o.depth)

def outer():
    result = yield from k.echo(a % 3)
    sent = yield result
    yield -1 if sent is None else 1
note(list(outer()))

def stops():
    yield 1
    if a > 3:
        raise StopIteration
note(list(stops()))

self.error = KeyError("kept")
---
if a > 3:
    raise self.error from None

items = [a, b, c, 4, 5]; del items[1:3], items[0]; note(items)

items = [a, b, c, 4, 5]; del items[a % 2]; note(items); del items[b:c]; note(items)

d = {"x": a, "y": b}; del d["x"]; note(len(d)); note(d == {"y": c}); note(d != {"z": b})

d = {"x": 1}
if a > 2:
    d["y"] = b
note("y" in d); note(d.get("y", -1)); note(d["y"])

items = [1, 2, 3, 4]
for item in reversed(items):
    if item == a:
        items.remove(item)
note(items)

self.n = 0
---
for x, y in zip((self.bump(a) for _ in range(3)), range(b % 4)):
    note((x, y, self.n))
for y, x, z in zip(range(c % 4), (self.bump(y) for y in range(3)), itertools.repeat(1, 2)):
    self.n += 1; note((x, y))
for x, y in zip(itertools.count(a), (b, c)):
    note(x * y)

note(operator.itemgetter(2, 0)((a, b, c))); note(operator.methodcaller("count", 2)((b, c)))
"""

PATTERNS = """
match [a, b, c][: a % 4]:
    case []:
        note(0)
    case [x]:
        note(x)
    case [0 | 1 | 2 as x, *rest] if b > 0:
        note(x); note(rest)
    case [*_, y]:
        note(y)

match a, b:
    case (1, x) | (x, 2) | (x, 3):
        note(x)
    case (first, *middle, 5):
        note(first); note(len(middle))
    case _:
        note(-1)

match k.Card(a, b):
    case k.Vector():
        note(0)
    case k.Card(1 | 2, suit):
        note(suit)
    case k.Card(rank=int(rank), pips=1) if rank > 4:
        note(rank)
    case k.Card(absent=_):
        note(-2)

match {"x": a, "y": b}:
    case {"z": _}:
        note(0)
    case {"x": 1 | 2 | 3, **rest}:
        note(rest["y"])
    case {"y": y}:
        note(-y)

match (a, b) if c > 2 else None:
    case (x, y):
        note(x - y)
    case None:
        note(7)

match ("ab", k.Move.LEFT, k.Card(3), (4, 5), None)[a % 5]:
    case [x, y]:
        note(x * y)
    case str():
        note(1)
    case k.Move.LEFT:
        note(2)
    case k.Card(rank):
        note(rank)

x = -9
match np.array([a, b]):
    case [x, _]:
        note(1)
match a:
    case x if x > 3:
        note(2)
note(x)

match a > 2:
    case True:
        note(1)
    case False:
        note(2)
"""

ATTRIBUTES = """
self.o = k.Described()
---
o = self.o; o.health += a; note((o.health, o.double, o.fetched, o.plus_thrice(b)))
if c > 5:
    del o.health

self.o = k.Described()
---
if a > 4:
    self.o.double = b
self.o.health = c; note(self.o.double)

self.o = k.Described()
---
self.o.mana += a; note(self.o.mana)
if b > 4:
    del self.o.mana

self.o, self.p = k.Described(), k.Described()
---
self.o.shared += a; note((self.o.shared, self.p.shared, k.Described.shared, self.o.__class__.shared))

self.o = k.Clamped()
---
self.o.x += a; setattr(self.o, "y", b); note((self.o.x, self.o.y, self.o.writes))
if c > 4:
    del self.o.x

self.o = k.Counting()
---
if a > 0:
    note(self.o.x)
note(self.o.reads)

self.o = k.Proxy()
---
self.o.inner.health = a; self.o.inner.mana = b; note((self.o.health, self.o.plus(c), self.o.mana))

self.o = k.Proxy()
---
if a > 5:
    self.o.absent

self.o = k.Cached()
---
self.o.turn += a; note(self.o.squares[b % 4])
if c > 2:
    note(self.o.later)
note(self.o.first)

self.o = k.Cached()
---
self.o.turn += a; note(self.o.first)
if b > 2:
    del self.o.first
elif c > 2:
    self.o.__dict__.pop("first", None)
note("first" in self.o.__dict__)

self.o = k.Cached()
---
self.o.turn += 1
if a > 2:
    note(self.o.first)
del self.o.first

self.o, self.p = k.Proxy(), k.Cached()
---
o, p = self.o, self.p; o.inner.health = a; p.turn += b
note((hasattr(o, "absent"), hasattr(o, "health"), getattr(o, "health", 9), getattr(o, "absent", 9)))
note(hasattr(p, "first")); p.turn += 1; note((p.first, vars(o.inner)["health"]))

self.x = 1
---
if a > 2:
    delattr(self, "x")
if b > 2:
    self.x = c
note((hasattr(self, "x"), getattr(self, "x", -1))); note(self.x if c > 4 else 0)

note((k.triple(a), k.triple(2))); note(k.row_of(b))

self.o, self.p = k.Entries(x=1), k.Bunch(x=2)
---
self.o.x += a; self.p.x += b; self.p["x"] += 1; note((self.o["x"], self.o.x, self.p["x"], self.p.x))

self.units = [k.Unit(3), k.Unit(1), k.Unit(2)]
---
self.units[1].health += a; note(max(self.units, key=operator.attrgetter("health")).health)

note((k.Registered(a).value, k.Registered[b], len(k.Registered), c in k.Registered, k.Registered.answer))
note(isinstance(a, k.Registered))
"""

_SYMBOLS = "+ - * / // % ** @ & | ^ << >>".split()  # noqa: SIM905
OPERATORS = f"""
self.o = k.Operand()
---
o = self.o; o.value += a
note(({", ".join(f"o {symbol} b, b {symbol} o" for symbol in _SYMBOLS)}, divmod(o, b), divmod(c, o)))
{"; ".join(f"x = o; x {symbol}= c; note(x)" for symbol in _SYMBOLS)}

self.o = k.Operand()
---
o = self.o; o.value += a
note(({", ".join(f"o {symbol} b, b {symbol} o" for symbol in ("==", "!=", "<", "<=", ">", ">="))}))
note((-o, +o, ~o, abs(o), int(o), float(o), round(o), round(o, 2)))
note((math.floor(o), math.ceil(o), math.trunc(o)))
note((not o, b in o, b not in o, o(b), o(b, more=c), o[c])); note(list(reversed(o))); del o[b]

self.o = k.Index()
---
o = self.o; o.value += a; v = np.arange(5); v[o] = 9
note(([a, b, c][o], int(o), operator.index(o), len(range(o)))); note(v[o:]); note((5, 6, 7)[k.Move(b % 3)])

x = k.Money(a); x += k.Money(b)
note((x.cents, (x + k.Bonus(c)).cents, x + k.Tip(c), (b * x).cents, (np.int8(100) * k.Money(a)).cents))

x = k.Money(a)
note((x < k.Money(b), x > k.Money(b), x < k.Bonus(c), x < k.Tip(c), x == k.Money(b), x != k.Money(c)))
note((x == a, x != a, x == k.Tip(a), x == None, x is NotImplemented, a is NotImplemented))

self.one, self.other = k.Ranked(1), k.Ranked(2)
---
x, y = self.one, self.other; x.rank += a
note((x < y, x <= y, x > y, x >= y, x == y, x != y, x == 2, x in [y], max([x, y]).rank))

x, y = k.Card(a, b), k.Card(c, 0)
note((x == y, x != y, x < y, x <= y, x > y, x >= y, x in (k.Card(1, 9), k.Card(2, 9)), x == (a, 1)))

self.units = [k.Unit(3, "x"), k.Unit(1, "y")]
---
x, y = self.units; y.health += a
note((x == y, x < y, y in self.units[:1], self.units.index(y), max(self.units).health))

s = k.Span(a, b, 2); note((s.start, s.stop, s.width, k.Span(1, 3, marks=(c,)).marks[0], k.Span(2, 1).stop))

v = k.Vector(a) + 2 * k.Vector(b, c); note((v.x, v.count, v == (b, 0), (b, 0) == v, v != (v.x, 0)))

note(k.Cell(a, b)); ring = k.Ring((a, b, c)); note((ring[c], ring[7], ring.index(a), len(ring)))

self.o = k.Shelf()
---
self.o.items[1] += a; note(list(self.o)); note((b in self.o, sum(self.o), len(self.o)))

self.x = k.Plain(3)
---
note((self.x + a, self.x.double()))
"""

ENUMS = """
key = k.Key(a % 8); note((int(key), k.Key.RED in key, int(~key), bool(key & k.Key.BLUE), len(key)))

self.keys = k.Key(0)
---
self.keys ^= k.Key(1 << a % 3); self.keys |= k.Key.RED if b > 5 else k.Key(0)
note((self.keys.value, k.Key.GREEN in self.keys, int(~self.keys), self.keys == k.Key.RED | k.Key.BLUE))

self.door = k.Door(0)
---
self.door ^= k.Door.OPEN if a > 1 else k.Door.LOCKED; note((self.door.value, (~self.door).value))
note(k.Door(b % 3 + 7).value if b % 3 else 0)

keys = a % 8 | k.Key.RED; keys &= ~(b % 8); note(int(keys & ~k.Key.GREEN)); note(int(~keys))

move = k.Move(a); note((move.value, (-move).value, move is k.Move.WEST, k.Move(7).value))
"""

MAPPINGS = """
note((k.REWARDS[a], k.REWARDS[5], k.FEES[a % 2, b % 2], k.STOCK[a], k.STOCK[9], len(k.STOCK), a in k.STOCK))

for node in k.EDGES[a]:
    note(node)

self.d = collections.defaultdict(int, {0: 1, 1: 2})
---
self.d[a % 2] += b; note((self.d[c], self.d[0]))

self.d = k.Squares({1: 5})
---
note((self.d[a], self.d[4], self.d.get(b), a in self.d))

self.d = k.Wrapping({0: 1, 1: 2, 2: 3})
---
self.d[a] += b; note((self.d[c], self.d.get(c), self.d[4]))

self.d = {k.Card(1, 5): 10, k.Card(2, 6): 20, (1, 1): 30}
---
note((self.d.get(k.Card(a, b)), self.d.get((a, 1)), k.Card(b, c) in self.d))

self.d = {k.Residue(0): 10, k.Residue(1): 20}
---
note((self.d.get(k.Residue(a)), k.Residue(b) in self.d))

self.d = {1: 10, 2.5: 20, False: 30, None: 40, "x": 50, (1, (2, "x")): 60, 4.0: 70, -3: 80, 2**30: 90}
---
get = self.d.get
note((get(a), get(a / 2), get(a > 2), get(a if b > 0 else None), get("xy"[a % 2]), get(np.int8(a))))
note(get((a % 2, (b % 3, "xy"[c % 2])))); note(self.d[b])

self.d = {key * key * key - 5 * key: key for key in range(-300, 300, 2)}
self.seen, self.listed = frozenset(self.d), list(self.d)
---
for key in np.array([a * a * a - 5 * a, b, -(300**3) + 1500 + c, 298**3 - 1490 + c]).tolist():
    note((self.d.get(key), key in self.seen, key in self.listed, key in self.d.keys()))

self.d = {(i, i * i % 7, -i, i % 2, i // 2, 3 * i, i): (i, str(i)) for i in range(-4, 200)}
---
note(self.d.get((a, b, -a, a % 2, a // 2, 3 * a, a), (-1, ""))[0]); note(self.d.get((a, b)) is None)

self.d = {3 * i - 4: i for i in range(40)}
---
d = self.d; d[2] += 1; d[3 * (a % 9) - 4] += b
note((d[2], d[5], d.get(c), sum(d.values())))
if c == 7:
    del d; self.d = {key: b for key in self.d}
elif c == 6:
    for key in d:
        d[key] //= 2

self.d = dict.fromkeys(range(40), 1)
---
self.d[a % 3] = 0; self.d[b % 3] = None if c > 3 else c; note((self.d[0], self.d[1], self.d[c % 3]))

self.d = {"x": 1, "y": 2}
---
d = {"x": 1}; e, kept = d, self.d; d |= {"x": a}; self.d |= {"y": b}; note((e["x"], kept["y"]))

self.names = [f"n{i}" for i in range(40)]
self.d = {name: [i] * (i % 3) for i, name in enumerate(self.names[::2])}
---
note(self.names[a] in self.d); note(self.d[self.names[2 * b]])
"""

REFUSED = """
self.x = k.Saturating(1)
---
note(self.x + a)
! extends int and defines `__add__`

self.x = [k.Meters(1.0), k.Meters(2.0)]
---
note(self.x[a % 2] * 2)
! extends float and defines `__mul__`

note(k.Turn(a % 2) + 1)
! defines `__add__`

self.x = k.Circular([1, 2])
---
note(self.x[a])
! extends list

self.x = np.ma.array([1, 2], mask=[0, 1])
---
note((self.x * a).sum())
! MaskedArray

self.x = np.eye(2).view(np.matrix)
---
note(self.x * np.full((2, 2), a))
! matrix

self.x = (np.arange(2).view(k.Tagged), np.ones(2, int).view(k.Tagged))
---
note(self.x[a % 2])
! no subclass of np.ndarray

note(np.float64(a) * k.Vector(b))
! NumPy would make an array

self.o = k.Cached()
---
self.o.turn += a; note(self.o.stale())
! a function with a cache

k.row_of(a)[0] = 1
! all games share

self.o = k.Cached()
---
self.o.squares[0] += a
! all games share

k.EDGES[a].append(b)
! length is fixed

self.o = k.Ranked(1); self.d = {self.o: 1}
---
self.o.rank += a; note(self.o in self.d)
! the hash of

note(k.Token(a) == k.Token(a))
! cannot tell these apart

self.o = k.Countdown()
---
note(list(self.o))
! iterator

self.o = itertools.cycle([1, 2])
---
note(sum(itertools.islice(self.o, 3)))
! iterator that all games would share

self.o = k.Swallowing()
---
with self.o:
    note(1 // a)
! returns nothing

with np.errstate(divide="raise"):
    note(np.float32(1) / a)
! raises nothing

for i in range(2):
    try:
        note(1 // a)
    finally:
        break
! swallow an exception

self.d = {"x": 1}; self.values = self.d.values()
---
self.d["x"] += a; note(sum(self.values))
! a view of a dict

v = k.Vector(a) if b > 0 else (1, 2); note(v + v)
! has no attribute `x`

keys = k.Key.RED if a > 0 else 8; note(b & ~keys)
! may be either

keys = [k.Key.RED, 8]; keys[a % 2] |= 2; note(b & ~keys[c % 2])
! cannot tell the type

note(isinstance(k.Key.RED if a > 0 else b, k.Key))
! cannot tell the type

note(helper(**{"one": a}, **{"one": b}))
! given twice

self.o = k.Slotted()
---
self.o.z = a
! no slot

k.Described.shared += a
! all games would share

self.d = k.Squares({"x": 1})
---
self.d.x = a
! which is a dict
"""

# Each of these needs an arena.
ESCAPING = """
self.d = collections.defaultdict(int, {1: 2})
---
note(len(self.d)); note(self.d[a])

self.d = collections.defaultdict(int, {1: 2})
---
note(self.d[a]); note(b in self.d)

self.d = collections.defaultdict(int, {1: 2})
---
note(self.d[a]); note(self.d.get(b, 5))

self.n = 0; self.d = collections.defaultdict(lambda: self.n)
---
self.n += 1; note(self.d[a])

self.d = collections.Counter({1: 2})
---
self.d.update({1: a})

note({(1, 2): 3}.get([a, b]))

items = [1, 2]
for i, item in enumerate(items):
    if i < a:
        items.append(item)

items = [1, 2]; pairs = enumerate(items); items.append(a); note([item for _, item in pairs])

self.v = np.zeros(2, int); self.total = self.v.sum
---
self.v[0] += a; note(self.total())

self.v = v = np.zeros(2, int); self.first = lambda: v[0]
---
self.v[0] += a; note(self.first())

self.v = [0, 0]; self.total = functools.partial(sum, self.v)
---
self.v[0] += a; note(self.total())

items = [k.Vector(a), k.Vector(b)]; items[a % 2] = k.Vector(1); note(2 * items[b % 2])

note(k.long(a % 2))
try:
    note(k.long(b))
except IndexError:
    pass

d = {"x": a, "y": b}
for key in d:
    d[key + key] = c

d = {"x": 1}
if a > 2:
    d["y"] = b
note(len(d))
"""

AGREEING = {
    "scopes": SCOPES,
    "order": ORDER,
    "statements": STATEMENTS,
    "patterns": PATTERNS,
    "attributes": ATTRIBUTES,
    "operators": OPERATORS,
    "enums": ENUMS,
    "mappings": MAPPINGS,
}


@pytest.mark.parametrize("in_reset", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("topic", AGREEING)
def test_it_does_what_python_does(topic, in_reset, tmp_path):
    programs = cases(AGREEING[topic])
    report = both_ways.compare(programs, tmp_path, in_reset=in_reset)
    assert not report.refused, "\n\n".join(report.refused.values())
    assert not report.wrong, str(report)
    assert report.steps - report.exceptions > 20 * len(programs)


@pytest.mark.slow
def test_what_escapes_does_what_python_does(tmp_path):
    report = both_ways.compare(cases(ESCAPING), tmp_path)
    assert not report.refused, "\n\n".join(report.refused.values())
    assert not report.wrong, str(report)


def test_what_is_not_modelled_is_refused_at_its_line(tmp_path):
    wanted = dict(case.rsplit("\n! ", 1) for case in cases(REFUSED))
    report = both_ways.compare(list(wanted), tmp_path)
    for program, advice in wanted.items():
        message = report.refused.get(program, report.wrong.get(program, "it compiles"))
        assert re.match(rf"\S+\.py:\d+: .*{re.escape(advice)}", message), f"{program}\n=> {message}"
