"""The types that C++ has for the IR's numbers. Those of NumPy stand for themselves."""

import numpy as np

from vecsim.translator.types.numbers import (
    INT,
    INT8,
    INT16,
    INT32,
    INT64,
    STORED,
    UINT8,
    UINT32,
    UINT64,
    Type,
)

WIDE = INT  # holds every int that is exact
LONG = Type(np.dtype([("low", "u4"), ("high", "u4"), ("sign", "i4")]))  # holds every int that is stored
LONG.kind, LONG.range = "i", STORED

_WIDE_BITS = 192


def width(kind: Type) -> int:
    return _WIDE_BITS if kind in (WIDE, LONG) else kind.bits


def holding(low: int, high: int) -> Type:
    """Gives the cheapest type to work in."""
    for kind in (INT32, UINT32, INT64, UINT64):
        if kind.holds(low, high):
            return kind
    return WIDE


def packing(low: int, high: int) -> Type:
    """Gives the smallest type to keep many such values in."""
    for kind in (UINT8, INT8, INT16):
        if kind.holds(low, high):
            return kind
    return storing(low, high)


def storing(low: int, high: int) -> Type:
    kind = holding(low, high)
    return LONG if kind is WIDE and LONG.holds(low, high) else kind


def size_of(kind: Type) -> int:
    return width(kind) // 8 if kind is WIDE else kind.dtype.itemsize
