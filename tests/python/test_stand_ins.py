"""Where compiled rules hold one thing in place of another, nothing in the rules can tell."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from python import both_ways, test_corners
from python.classes import Level

import vecsim

pytestmark = pytest.mark.unoptimised


def cases(text):
    start = "from python.classes import Key, Level\n"
    return [start + case.replace("---\n", f"---\n{start}") for case in test_corners.cases(text)]


NO_AXES = """
x = np.array(a); note(x); note((x + 0, -x, +x, abs(x), int(x), x.copy(), x.astype(float), x.sum(), x.item()))

x = np.where(a > 0, 1.5, b); x += 1; x *= c; note(x); note((type(x), isinstance(x, float), math.floor(x)))

x, y = np.asarray(a), np.zeros(()); x += 1; y -= b; note((x, y, np.asarray(x), np.clip(x, 0, 1), np.int64(x)))

v = np.array([a]); note((v.squeeze(), v.reshape(()), v[0, ...], v[0], np.squeeze(v[0]), np.sum(v)))

self.x = 0.0
---
self.x = np.where(a > 0, self.x + 1, 0.5) if b > 0 else self.x; note(float(self.x)); note(self.x > 1 and 1)

v = np.array([a * 1.0]); x = float(v.squeeze()); v[0] = 7; note(x); note(np.zeros(np.array(2)))
"""

EMPTY_LISTS = """
s = [e for e in (a, b) if e > 2]; note((np.sum(s), np.prod(s), np.array(s), np.array(s, int), np.sort(s)))

v = np.array([e for e in (a, b, c) if e > 4]); note(((v * 2).sum(), v[v > 6].sum(), v[1:], v > 0, -v, v @ v))

s = [e % 3 for e in (a, b) if e > 2]; v = np.arange(3); note(v[s]); note(v[np.array(s)])

v, s = np.arange(3), [e % 3 for e in (a, b) if e > 2]; v[s] = 7; note(v); v[np.array(s)] = 8; note(v)

s = [e for e in (a, b) if e > 2]; note(np.max(s)); note(np.array(s) & 1)

v = np.array([e for e in (a, b) if e > 2]); note(v.argsort()); note(v & 1)

v = np.array([e for e in (a, b) if e > 2]); w = v if c > 0 else v.astype(int); note(w); note(w.sum())

v = np.array([e for e in (a, b) if e > 2])
for i in range(c):
    v = v.astype(int) if i == 3 else v + 1
note(v)

s = [e % 2 for e in (a, b) if e > 0]; note(np.arange(3)[np.sum(s)])

m = np.array([(e, c) for e in (a, b) if e > 2]); note((m.shape[0], len(m), m.size, m.sum())); note(m[:, 0])

s = [(e, 0.5) for e in (a, b) if e > 2]; note(np.sum(s, axis=0))

s = [np.float32(e) for e in (a, b) if e > 2]; note(np.sum(s)); note(np.any([e > 0 for e in s]))

v = np.array([a, b]) if c > 2 else np.array([]); note(v); note(v.sum())

s, t = [e for e in (a, b) if e > 2], [e for e in (b, c) if e > 2]; note((np.append(s, 1), np.append(s, t)))

v = np.array([e for e in (a, b) if e > 2]); w = np.concatenate([v, np.arange(2)]); note(w); note(w.sum())

v, w = np.array([e for e in (a, b) if e > 2]), np.array([c for e in (a, b) if e > 2]); note(v + w)

self.v = np.arange(1)
---
note(self.v); note(self.v.sum()); self.v = np.array([e for e in (a, b) if e > 2])

v = np.array([a, b]) if c > 2 else np.array([a, 0.5]); note(v[v > 3]); note(v[v > 3].sum()); note(-v[b:] * 2)

x = a if b > 0 else 0.5; v = np.array([a, b]); note(v[v > 3] * x); note((np.abs(x), np.maximum(x, 1)))

x = np.float64(a) if b > 0 else 0.5; note((x > 1 and 1, x < 1 or 1, 1 < x < 3))
"""

LAYOUTS = """
self.m = np.ones((4, 4))
---
self.m = np.rot90(self.m + a); self.m[b % 4, 1] = 2; note(self.m.sum()); note(self.m.ravel())

self.m = np.zeros((9, 9)).T
---
note(self.m.sum()); note((self.m * 3).mean(0)); self.m = (np.arange(81).reshape(9, 9) ** 3 / 7 * (a + 0.1)).T

self.m = np.zeros((9, 9))
---
note(self.m.sum()); self.m = (np.arange(81).reshape(9, 9) ** 3 / 7 * (a + 0.1)).T.copy()

m = (np.arange(81).reshape(9, 9) ** 3 / 7).T * 3; m[0, 0] = a; note(m.sum()); note(m.ravel("K")[1])

self.m = np.zeros((4, 4), int)
---
s = [e for e in range(4) if e < a]; self.m[s, s] += 2; self.m = np.rot90(self.m); note(self.m)

m = np.arange(81).reshape(9, 9) ** 3 / 7 * a; note(np.array([m.T, m.T]).sum()); note((m, m.T)[b % 2].sum())
"""

MEMBERS = """
v = np.full(3, 100, np.int8) + np.int8(a); note(v * Level.HIGH); note(Level(b % 3) * v[0]); note(v * 2)

v, m = np.float32([a, 0.1]), Level(b % 3); note((v * m, np.maximum(v, m)))
note((np.where(v > 0, v, m), v.clip(m, 5)))

self.s = [Level.LOW] * 3
---
self.s[a % 3] = Level(b % 3); m = self.s[c % 3]; note((np.int8(100) * m, m.value, m is Level.HIGH, m + 0))
note(isinstance(m, Level)); note(np.array(self.s)); note(np.array([Level(c % 3), a], np.int8))

self.s, self.m = [Level.LOW] * 3, Level.LOW
---
self.s = self.s[1:] + [Level(a % 3)]; self.m = Level(b % 3) if b > 1 else Level.LOW
note((self.s[0].value, self.m.value, sum(self.s)))

self.s = [Key(0)] * 2
---
self.s[a % 2] |= Key(b % 8); self.s[b % 2] &= ~Key.RED; held = self.s[c % 2]
note((Key.GREEN in held, int(~held), np.uint8(200) + held))

s = [0, 0]; s[a % 2] = Level.HIGH; note(np.arange(3) * s[b % 2]); note(np.int8(100) * int(s[b % 2]))
"""

OTHERS = """
v = np.array([a, b]); note((v == None, v != "a"))

note((np.int64(a) == (a, b), [1, 2] != np.float32(b), np.int8(c) < [a, 0], a == [a], np.int8(a) == "a"))

note([n + e for n, e in zip(itertools.count(1), [a, b, c]) if e > 1])

note(np.bool_(a > 0) == 2**63 - 3 + b); note(np.array([a > 0]) < 2**63 - 3 + c)

note(np.not_equal(a > 0, 2**63 - 3 + b)); note(np.uint8(a % 2) == 2**63 - 3 + b)

v = np.arange(4); total = 0
for x, y in zip((e * a for e in v), (e + b for e in v if e != c)):
    total += x * y
note(total); note(list(zip(v, (e for e in v if e > a))))
"""

# These may be refused instead.
DOUBTFUL = """
x = np.array(a); y = x; y += 1; note(int(x))

x = np.array(a); y = np.asarray(x) if b > 0 else 0; y += 1; note(int(x))

x = np.array(a); s = [x, x]; s[b % 2] += 1; note(int(s[0]))

x = np.array(a); s = [np.int64(0)] * 2; s[b % 2] = x; x += 1; note(int(s[0]))

self.x = 0
---
old = self.x; self.x += 1; note(int(old)); self.x = np.where(a > 0, 1, 2)

x = np.array(np.float32(a)); x += np.float64(0.1); note(float(x))

x = np.array(a); x += 0.5; note(float(x))

v = np.array([a]); x = v.squeeze(); v[0] = 9; note(int(x))

v = np.array([a, b]); x = v[0, ...]; x += 1; note(v)

x = np.array(a) if b > 0 else np.int64(a); note(isinstance(x, np.ndarray))

note({1: 2}.get(np.array(a), 0))

note(round(np.array(a * 0.5)))

note(np.array(2) * [a, b])

note(a == 0j)

s = [0, 0]; s[a % 2] = Level.HIGH; note(np.int8(100) * s[b % 2])

m = np.arange(4).reshape(2, 2) * a; m = m.T if b > 0 else m; note(m.ravel("K"))

m = np.arange(4).reshape(2, 2) * a; m = m.T if b > 0 else m + 1; m.ravel()[1] = 9; note(m)

self.m = np.zeros((2, 2), int)
---
self.m.reshape(-1)[1] += 1; note(self.m); self.m = (self.m + a).T

self.v = np.arange(3)
---
self.v.ravel()[1] += 1; note(self.v); self.v = (self.v + a)[::-1]

v = np.arange(4)
for x, y in zip((e for e in v), (v[i] for i in range(4))):
    v[3] += a; note(y)

n = 0
for x, y in zip((e for e in range(3)), (e + n for e in range(3))):
    n += a; note(y)

s = []
def items():
    for i in range(4):
        s.append(i); yield i
note(list(zip(range(a), items()))); note(s)

self.n = 0
---
note([y + self.bump(1) for x, y in zip(range(3), (self.n for _ in range(3)))])
"""


def test_they_agree_with_python(device, tmp_path):
    programs = cases(NO_AXES) + cases(EMPTY_LISTS) + cases(LAYOUTS) + cases(MEMBERS) + cases(OTHERS)
    report = both_ways.compare(programs, tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused
    assert report.exceptions


@pytest.mark.slow
def test_what_cannot_be_followed_is_refused(tmp_path):
    report = both_ways.compare(cases(DOUBTFUL), tmp_path)
    assert not report.wrong, str(report)


class Shelf(vecsim.Game):
    observation_space = action_space = Discrete(3)

    def __init__(self):
        self.levels, self.sizes = [Level.LOW] * 3, np.zeros(2, np.int8)

    def reset(self, random):
        pass

    def step(self, action, random):
        self.levels[action] = Level(action)
        self.sizes = self.sizes + 1 if action else self.sizes / 2
        return 0, False

    def observe(self):
        return 0


def test_an_instance_has_pythons_members_and_dtypes():
    sim, plain = vecsim.Simulator(Shelf, 1, device="cpu"), Shelf()
    for action in (2, 1, 0):
        sim.step([action])
        plain.step(action, None)
        assert repr(vars(sim.instances([0])[0])) == repr(vars(plain))
