"""The arguments of the table's forms. Each is a row of a constant pool, and the action says which.

With a shape, one of NumPy's kinds is an array, and one of Python's is a list. The shape `?` is a length from
0 to 5 that depends on the game.
"""

import functools
import math
import re
import zlib

import numpy as np

ROWS, EDGES = 64, 24  # a pool of single numbers starts with so many edge cases

_INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
_PYTHON = {"int": (-(2**63), 2**63 - 1), "huge": (0, 2**64 - 1), "small": (-3, 8), "index": (-6, 6)}
_PYTHON |= {"count": (-3, 130), "bool": None, "float": None, "decimal": None}
_NUMPY = ["bool_", *_INTEGERS, "float32", "float64"]

KINDS = {
    "number": ["bool", "int", "huge", "float", *_NUMPY],
    "python": ["bool", "int", "huge", "float"],
    "numpy": _NUMPY,
    "integer": ["bool", "int", "huge", "bool_", *_INTEGERS],
    "real": ["float", "float32", "float64"],
    "some": ["bool_", "int8", "int64", "float32", "float64"],
    "dense": ["dense32", "dense64"],  # each order of a sum rounds these differently
    "exact": ["bool_", "exact8", "exact32", "exact64"],  # and no order rounds these
    **{kind: [kind] for kind in (*_PYTHON, *_NUMPY, "same")},
}
SHAPES = {
    "any": ["", "5", "3x4", "2x3x2", "0", "1", "?"],
    "fixed": ["", "5", "3x4", "2x3x2", "0", "1"],
    "line": ["5", "0", "1", "?"],
}
DTYPES = ["bool", "int", "float", *(f"np.{name}" for name in (*_INTEGERS, "float32", "float64"))]


def _integers(low, high, random):
    """Edge cases, small values, and values of any size."""
    edges = [0, 1, -1, 2, 3, -2, 7, 8, 15, -25, 63, 64, low, low + 1, high, high - 1, 127, 128, 255, -129]
    edges += [2**31, -(2**31) - 1, 2**32 + 5, 2**53 + 1, 2**63, 10**15 + 500, 4, 5, 6, 10, 100, -3]
    edges = [each for each in dict.fromkeys(edges) if low <= each <= high]
    large = random.integers(low, high, 256, np.int64 if low < 0 else np.uint64, endpoint=True).tolist()
    shifts = random.integers(high.bit_length(), size=256).tolist()
    return edges, range(max(low, -4), 6), [each >> shift for each, shift in zip(large, shifts, strict=True)]


def _floats(dtype, random):
    info = np.finfo(dtype)
    edges = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 2.5, -3.0, 0.1, math.inf, -math.inf, math.nan, 1e-30]
    edges += [
        info.max,
        -info.max,
        info.smallest_subnormal,
        2.0**31,
        2.0**53,
        2.0**63,
        -(2.0**63),
        1e22,
        800,
        -300.7,
    ]
    return edges, np.arange(-8, 9) / 4, random.normal(size=256) * 10 ** random.uniform(-3, 3, 256)


def _sources(kind, random):
    """The kind's dtype, and three collections of its values."""
    if kind in ("bool", "bool_"):
        return np.bool_, [[False, True]] * 3
    if kind in _INTEGERS:
        return kind, _integers(np.iinfo(kind).min, np.iinfo(kind).max, random)
    if ends := _PYTHON.get(kind):
        return object, _integers(*ends, random)
    if kind == "decimal":
        return float, [(random.integers(-3000, 3000, 256) * 5 / 10.0 ** random.integers(1, 5, 256))] * 3
    if kind == "exact8":
        return np.int8, [range(-9, 10)] * 3
    dtype = np.float32 if kind.endswith("32") else np.float64
    edges, small, others = _floats(dtype, random)
    if kind.startswith("exact"):
        return dtype, [[*small, *small, math.inf, math.nan], small, small]
    return dtype, [others] * 3 if kind.startswith("dense") else (edges, small, others)


def _nested(item):
    return tuple(map(_nested, item)) if isinstance(item, list) else item


def _extents(shape):
    return tuple(map(int, shape.replace("n", "5").split("x"))) if shape else ()


@functools.cache
def pool(kind, shape):
    random = np.random.default_rng(zlib.crc32(f"{kind} {shape}".encode()))
    dtype, sources = _sources(kind, random)
    sources = [np.array(list(source), dtype) for source in sources]
    rows = np.concatenate([random.choice(sources[row % 3], (1, *_extents(shape))) for row in range(ROWS)])
    if not shape:
        rows[:EDGES] = np.resize(sources[0], EDGES)
    return _nested(rows.tolist()) if kind in _PYTHON else rows


def expression(kind, shape, row):
    source = f"{kind}_{shape}_pool[{row}]"
    if not shape:
        return source
    if kind not in _PYTHON:
        return f"{source}.copy()" + f"[: {row} % 6]" * (shape == "n")
    if shape == "n":
        return f"[e for _, e in zip(range({row} % 6), {source})]"
    return _lists(source, len(_extents(shape)))


def overwriting(name, kind, shape, row):
    """Statements that change an array in place, so that an alias of it shows."""
    source = f"{kind}_{shape}_pool[{row} - 1]" + f"[: len({name})]" * (shape == "n")
    return [f"{name}[...] = {source}"] * (bool(shape) and kind not in _PYTHON)


def definitions(source):
    """Statements that make the pools that this source reads."""
    pools = sorted({*re.findall(r"\b([a-z]+\d*|bool_)_([\dxn]*)_pool\b", source)})
    return "".join(f"{kind}_{shape}_pool = samples.pool({kind!r}, {shape!r})\n" for kind, shape in pools)


def _lists(tuples, rank):
    return f"[{_lists('part', rank - 1)} for part in {tuples}]" if rank > 1 else f"list({tuples})"
