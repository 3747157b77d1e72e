"""NumPy's arrays and functions mean the same when they are compiled."""

import numpy as np
import pytest
from cases import assert_as_in_python, each_of

pytestmark = pytest.mark.unoptimised

TABLE = np.arange(12).reshape(3, 4) ** 2
CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def views_share_their_values(g, i, j):
    row, column, alias, apart = g[j], g[:, i], g, g.copy()
    row += 10
    column[0] = -1
    alias.T[1, 2] = 7
    g.reshape(-1)[5] = 8
    g.flatten()[6] = 9
    return g, row, column, apart


@case
def overlapping_assignments(v, w, g):
    v[1:] = v[:-1]
    w[:] = w[::-1]
    g[:-1] += g[1:]
    return v, w, g


@case
def windows(g, i, j):
    padded = np.pad(g, 1)
    padded[j : j + 2, i : i + 2] += 5
    return padded[j : j + 3, i : i + 3], g[max(j - 1, 0) : j + 2, max(i - 1, 0) : i + 2].sum()


@case
def masks_in_assignments(g, v, w):
    g[g == 1] = 7
    g[g[:, 0] == 0] = -1
    v[v < 0] *= -2
    w[v > 4] = v[v > 4]
    return g, v, w


@case
def indices_in_assignments(g, v, i):
    g[[0, 2]] = g[[2, 0]]
    g[[0, 1], [i, 3]] = 8, 9
    v[[i, i]] += 1
    g.flat[i] = 6
    return g, v


@case
def changes_in_place(g, v, w, n):
    np.fill_diagonal(g, n)
    np.copyto(w, v, where=v > 0)
    np.add.at(v, g[2] % 5, 1)
    v.sort()
    other = np.empty(2)
    other.fill(n)
    return g, v, w, other


@case
def narrow_types_wrap(v, i):
    small = v.astype(np.uint8)
    small *= 50
    board = np.uint64(1) << np.uint64(40 + i)
    return (
        small,
        v.astype(np.int8) * np.int8(40),
        board >> np.uint64(38),
        np.bitwise_count(board - np.uint64(1)),
    )


CASES += [
    lambda g, i, j: (
        g[j, i],
        g[-1 - j][-i],
        g[j],
        g[:, i],
        g[::-1, 1::2],
        g[..., 0],
        g[None, j],
        TABLE[j, i],
    ),
    lambda v, i, n: (v[i:], v[:n], v[n:i], v[::-2], v[v > n], v[[i, 0]], TABLE[:, i]),
    lambda g, v: (g + v[:4], g * v[:3, None], -g, g / 2),
    lambda v, w: (v // 2, v % 3, v**2, v * w, v > w, ~(v > 0) & (w < 0), abs(v), v << 1, 1 - w),
    lambda g, v, w: (g @ v[:4], v[:3] @ g, g @ g.T, v @ w, np.dot(v, w), v.dot(v), np.outer(v[:2], w)),
    lambda g: (g.shape, g.ndim, g.size, len(g), g.dtype == np.int32, np.shape(g[0]), g[0, :1].item()),
    lambda n, x: (np.array([n, x]), np.array([[n, 1], [2, n]]), np.asarray((n, 2), float), np.full(3, n)),
    lambda v, n: (np.zeros(2), np.ones((2, 2), int), np.zeros_like(v), np.ones_like(v), np.full_like(v, n)),
    lambda i, x: (
        np.arange(i),
        np.arange(i, 9, 2),
        np.eye(4)[i],
        np.identity(4, int)[i],
        np.linspace(x, 2, 4),
    ),
    lambda w, x: ((4 * w).astype(int), w.astype(bool), np.float32(x), np.int8(4 * x), w.tolist()),
    lambda v, w, x: (np.clip(v, -2, 3), w.clip(0, None), np.clip(x, -0.5, 0.5), np.clip(w, -abs(v), 0.5)),
    lambda v, w, g: (np.where(v > 0, v, w), np.where(g == 1), np.argwhere(g == 2), np.flatnonzero(v > 0)),
    lambda v, g: (np.array_equal(g[0], g[1]), np.array_equal(v, g), np.array_equiv(g[:, :1], g[0, 0])),
    lambda w, x: (np.isclose(w, x), np.allclose(w, x, atol=1), np.isin(w, (x, 0.5)), np.isin(x, w)),
    lambda g: (g.sum(), g.sum(0), np.sum(g, axis=-1, keepdims=True), (g + 1).prod(1), g.max(0), np.min(g, 1)),
    lambda g: (g.any(0), g.all(axis=1), np.any(g > 1), np.count_nonzero(g), np.count_nonzero(g, axis=0)),
    lambda g, w: (g.argmax(), g.argmin(1), np.argmax(w), np.unravel_index(g.argmax(), g.shape), np.ptp(w)),
    lambda g, w: (g.mean(), g.mean(0), w.std(), np.var(g, 1), np.median(w), np.median(g), w.std(ddof=1)),
    lambda v, w, g: (np.average(w, weights=abs(v) + 1), g.cumsum(1), np.cumprod(v), np.diff(v), np.trace(g)),
    lambda w, g: (
        np.linalg.norm(w),
        np.linalg.norm(w, 1),
        np.linalg.norm(w, np.inf),
        np.linalg.norm(g, axis=1),
    ),
    lambda v, w, g: (
        np.concatenate([v, w]),
        np.concatenate((g, g[:1])),
        np.append(v, 0.5),
        np.hstack([v, 1]),
    ),
    lambda v, w: (np.stack([v, w]), np.stack((v, v), axis=1), np.vstack([w, v]), np.column_stack([v, w])),
    lambda v, g, n: (np.roll(v, n), np.roll(g, n, axis=1), np.roll(g, 1), np.roll(g, (n, 1), (0, 1))),
    lambda g: (g.reshape(2, -1), g.ravel(), g.T.flatten(), np.swapaxes(g, 0, 1)),
    lambda g: (np.flip(g), np.fliplr(g), np.flipud(g), np.rot90(g)),
    lambda g, i: (np.rot90(g[:, :3], i), np.diag(g), np.diagonal(g, 1), np.tril(g), np.triu(g)),
    lambda v: (np.tile(v, 2), np.repeat(v, 2), np.delete(v, 1), np.split(v, [2]), np.pad(v, 1, "edge")),
    lambda v, i: (np.expand_dims(v, 0), v[None].squeeze(), np.delete(v, i), np.insert(v, i, 7)),
    lambda v, g: (np.sort(v), np.argsort(v, kind="stable"), np.sort(g, axis=0), g.argsort(stable=True)),
    lambda v, g, n: (np.take(v, g[0]), g.take(g[0, 0], axis=1), v.take(n, mode="wrap"), np.unique(g)),
    lambda v, g: (np.searchsorted(np.sort(v), g[0]), np.searchsorted([0, 1, 2], v, side="right")),
    lambda g, w: (np.bincount(g.ravel(), minlength=3), np.digitize(w, [-0.5, 0, 0.5])),
    lambda w, x: (
        np.interp(x, [-1, 0, 0.5], [3, 1, 2]),
        np.interp(w, [0, 1], [5, 7]),
        np.cross(w[:3], w[2:]),
    ),
    lambda v, w: (
        np.nan_to_num(np.where(v > 0, w, np.nan)),
        np.nan_to_num(np.where(v > 0, w, np.inf), posinf=9),
    ),
    lambda g: ([g[at] for at in np.ndindex(g.shape)], [at[1] * value for at, value in np.ndenumerate(g)]),
    lambda v, i, j: (np.meshgrid(v[:2], v[2:]), np.meshgrid(v[:2], v[2:], indexing="ij")),
    lambda v, i, j: (
        np.ravel_multi_index((j, i), (3, 4)),
        np.divmod(v, 4),
        np.select([v > 3, v < 0], [v, -v], 7),
    ),
    lambda w: (
        np.sin(w),
        np.cos(w),
        np.tanh(w),
        np.exp(w),
        np.log(w + 2),
        np.sqrt(w + 2),
        np.arctan2(w, 0.5),
    ),
    lambda w: (
        np.floor(w),
        np.ceil(w),
        np.round(4 * w),
        np.round(w, 1),
        np.sign(w),
        np.square(w),
        np.deg2rad(w),
    ),
    lambda v, w: (
        np.minimum(v, w),
        np.maximum(v, 0),
        np.mod(v, 3),
        np.power(w, 2),
        np.hypot(v, w),
        np.sign(v),
    ),
    lambda v, w: (np.logical_and(v, w), np.logical_or(v > 0, w > 0), np.logical_not(v), np.logical_xor(v, w)),
    lambda v, w: (np.fmod(v, 4), np.isnan(w), np.isfinite(w), np.logaddexp(v, w), np.maximum.accumulate(v)),
]


@each_of(CASES)
def test_it_means_what_it_does_in_numpy(case, device):
    assert_as_in_python(case, CASES, device)
