"""Where aliases, integer bounds and loop variables could go wrong, against plain Python."""

import numpy as np
import pytest
from python import both_ways

pytestmark = pytest.mark.unoptimised


def cases(text):
    return [case.strip("\n") for case in text.split("\n\n")]


ALIASES = """
v = np.arange(6); w = v[1:4]; w[a % 3] = b; v[2] += 1; note(v); note(w)

m = np.zeros((3, 3), int); r = m[a % 3]; t = m.T; r += 2; t[b % 3] = c; note(m); note(r)

v = np.arange(6); v[a % 3 : a % 3 + 3] = v[b % 3 : b % 3 + 3]; v[::-1] = v; v[1:] += v[:-1]; note(v)

old, new = np.zeros(3, int), np.array([a, b, c])
for i in range(a):
    old, new = new, old + new
note(old); note(new)

self.v, self.w = np.arange(3), np.zeros(3, int)
---
self.v, self.w = self.w + a, self.v[::-1].copy(); self.v[0] += 1; note(self.v); note(self.w)

self.v = np.arange(4)
---
old = self.v; self.v = old + a; note(old); note(self.v)

v = np.arange(3)
for i in range(a):
    if i == b:
        v = v[::-1].copy()
    v[i % 3] += 1
note(v)

s = [a, b]; t = s; t.append(c); s[0] = 9; note(s); note(t)

g = [[0, 1], [2, 3]]; r = g[a % 2]; r[b % 2] = 7; note(g)

m = np.arange(6).reshape(3, 2); r = m[0]
for i in range(a % 4):
    r += 1
    r = m[i]
note(m)

rows = []
for i in range(a % 4):
    r = np.zeros(2, int); r[0] = i; rows.append(r)
note(rows)

v = np.array([a, b, c, 0])
for i, item in enumerate(v[:3]):
    v[i + 1] += item
note(v)

s = [a, b, c]; i = 0; i, s[i] = 2, 5; s[s[0] % 3], s[0] = s[0], 1; note(s)

self.n = 1
---
note(self.n + self.bump(a) + self.n); pair = (self.n, self.bump(b), self.n); note(pair)
"""
if np.lib.NumpyVersion(np.__version__) >= "2.3.0":  # earlier ones overwrite the index while they read it
    ALIASES += "\nm = np.array([[1, 2, 0], [2, 0, 1], [a % 3, 0, 0]]); m[m[:, 0], 0] = [0, 1, 2]; note(m)"

BOUNDS = """
v = np.arange(5); note(v[a:b]); note(v[b:a:-1]); note(v[a - 1 : a + 2]); note(v[a::3]); note(v[:a:-2])

v = np.arange(5); note(v[a])

s = [1, 2, 3]; note(s[np.int64(a) * 2**32])

v = np.arange(5); note(v[np.uint8(b % 4) - np.uint8(1)])

v = np.arange(4); i = a % 4; j = i * i - i; note(v[j // 2]); note(v[(i | b % 3) ^ 1]); note(v[-i - 1])

v = np.arange(8); note(v[(a % 8 - 4) // 3]); note(v[a % -8]); note(v[~(a & 7)]); note(v[(a & 3) << (b & 3)])

v = np.arange(4); i = 0
for _ in range(a):
    i += 1
note(v[i])

s = []
for i in range(3):
    for j in range(a % 4):
        s.append(i * j)
note(s); note(s[b])

s = [1, 2, 3]
for i in range(5):
    note(s.pop())
note(s)

for i, j in zip(range(a), []):
    note(i)

v, at = np.arange(9), np.array([a % 5, 0]); note(np.stack((v[at[0] : at[0] + 2], v[b % 3 : b % 3 + 2])))

v, at = np.arange(9), np.array([a % 5, 0]); start = at[0]
for i in range(3):
    note(v[start : at[0] + 1])
    at[0] += 1
note(v[start : at[0] + 1])

v = np.arange(6)[a:b]; note(v.sum()); note(v.max())

v = np.zeros(2, np.int8); v[0] += np.int64(a * 20); v[1:] = b * 20.5; note(v)

big = np.uint32(4_000_000_000) + np.uint32(c % 2); note(min(a, big)); note(max(a, big) > 5)

note(np.int8(a) * np.int8(100) // np.int8(-1)); note(abs(np.int8(a % 2) * np.int8(-128)) % 7)
"""

LOOPS = """
i = -1
for i in range(a):
    pass
note(i)

for i in range(a):
    last = i
note(last)

for i in range(4):
    if i == a:
        break
    i += 10
note(i)

n = a
for i in range(n):
    n -= 1; note(i)
note(n)

x, y, z = a, b, c
while x < 9:
    x, y, z = x + 3, z, y
    if y == 2:
        break
note((x, y, z))

for i in range(3):
    if i:
        note(earlier)
    earlier = i * a

total = 0
for i in range(a):
    for i in range(i):
        total += 0.5
    note(i)
note(total)

found = None
for i in range(a, b, -1):
    if i % 3 == 0:
        found = i
        continue
    note(found)
else:
    note(found)

self.o = None
---
note(self.o)
for i in range(6):
    self.o = a
if a > 0:
    self.o = None

i = total = 0
while i < 3000:
    i += 1 + a % 2
    for j in range(50_000 if b > 8 + i % 2 else i % 2):
        total += j
note(total)

i = 7; squares = [i * i for i in range(a % 4)]; note(i); note(squares)

s = 0
for i in range(a % 3):
    for j in range(b % 3):
        for k in range(c % 3):
            for m in range(i):
                for n in range(j):
                    for o in range(k):
                        for p in range(m + 1):
                            for q in range(n + 1):
                                s += 1
note(s)
"""

# Python's own ints pass 32 bits here, on their way into a bitboard.
WIDE = """
n = a % 8 * 8 + 7; note(np.uint64(1 << n)); note(np.uint64((1 << n) - 1)); note(np.int64(-1) & ~(1 << n % 60))

self.n, self.bits = 3, np.uint64(0)
---
note(self.bits); bit = 1 << self.n; self.n = a % 8 * 8; self.bits = bit
"""

# One copy or one type stands in for several here, so a refusal is as good as Python's result.
DOUBTFUL = """
v, w = np.zeros(2, int), np.ones(2, int); x = v if a > 0 else w; x[0] = 5; note(v); note(w)

v, w = np.zeros(2, int), np.ones(2, int); x = v if a > 0 else w; v[0] = 5; note(x)

v, w, x, n = np.zeros(2, int), np.ones(2, int), np.zeros(2, int), 0
for i in range(a):
    x = w if n > 1 else v + 1
    n += 1
x[0] = 9; note(w)

x, y, n = np.zeros(2, int), np.ones(2, int), 0
for i in range(a):
    x[0] += 1; note(y)
    x = x + 1
    y = x if n > 1 else y + 1
    n += 1

g = [[0, 0]] * 2; g[a % 2][0] = 1; note(g)

r = [0, 0]; g = []
for i in range(a % 3):
    g.append(r)
r[0] = 4; note(g)

g = [[0, 1], [2, 3]]; r = g[a % 2]; g[b % 2] = [8, 9]; note(r)

g = [[0, 1], [2, 3]]; g[a % 2] = g[b % 2]; g[0][0] = 7; note(g)

g = [[0, 1], [2, 3]]; g[a % 2], g[b % 2] = g[b % 2], g[a % 2]; note(g)

g = [[0, 1], [2, 3]]; h = g[:]; h[a % 2][0] = 7; note(g)

g = [[a, 1], [2, 3], [4, 5]]; g[b % 3][0] = 6; r = g.pop(); g.append([7, 8]); note(r)

self.v, self.w = np.zeros(2, int), np.ones(2, int)
---
self.v[0] += 1; note(self.w); self.w = self.v

self.g = [[0, 0], [1, 1]]
---
self.g[0][0] += 1; note(self.g); r = [a, b]; self.g = [r, r]

self.m, self.r = np.zeros((2, 2), int), np.zeros(2, int)
---
self.m += 1; note(self.r); self.r = self.m[a % 2]

v = np.zeros(2, int); pair = (v, v + 1) if a > 0 else (v + 2, v); v += 5; note(pair)

v = np.zeros(2, int); x = v if a > 0 else None; v[0] = 3; note(x)

s = [1, 2]; t = s if a > 0 else [3, 4]; s[0] = 5; note(t)

s = [1, 2]; t = s if a > 0 else [3, 4]; s.append(5); note(t)

v = np.zeros(2, int); rows = [v, v + 1]; rows[a % 2][0] = 3; note(v)

v = np.zeros(2, int); d = {0: v, 1: v + 1}; d[a % 2][0] = 3; note(v)

self.s = [0, 0]
---
note(self.s); s = [1, 2]; self.s = s; t = s if a > 0 else [3, 4]; t[0] = 5

self.o = None
---
note(self.o); v = np.zeros(2, int); self.o = v if a > 0 else None; v[0] = 3

self.pair = (np.zeros(2, int), np.ones(2, int))
---
self.pair[0][0] += 1; note(self.pair); v = np.array([a, b]); self.pair = (v, v)

self.g = [[0, 0], [1, 1]]
---
note(self.g); r = [a, b]; self.g[a % 2] = r; r[0] = 9

self.g = [[0, 0], [1, 1]]
---
self.g[0][0] += 1; note(self.g); self.g[a % 2] = self.g[b % 2]

self.g, self.r = [[0, 0], [1, 1]], [0, 0]
---
self.r[0] += 1; note(self.g); self.g[a % 2] = self.r

v = np.full(2, 100, np.int8) if a > 0 else np.full(2, 100); note(v + v)

self.v = np.zeros(2, bool)
---
self.v[0] = 5; note(self.v); self.v = self.v + a

x = -1 if b > 0 else np.uint64(c % 5); note(x == -1)
"""


def test_they_agree_with_python(device, tmp_path):
    report = both_ways.compare(cases(ALIASES) + cases(BOUNDS) + cases(LOOPS), tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused
    assert report.exceptions


def test_shifts_into_a_bitboard_have_64_bits(device, tmp_path):
    report = both_ways.compare(cases(WIDE), tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused


@pytest.mark.slow
def test_what_cannot_be_followed_is_refused(tmp_path):
    report = both_ways.compare(cases(DOUBTFUL), tmp_path)
    assert not report.wrong, str(report)
