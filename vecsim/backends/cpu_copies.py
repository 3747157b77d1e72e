"""Copies a step's outputs on the threads that have written them, through kernels/cpu/copy_rows.h."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.backends.cpu_pool import Threads

_NOTHING = ctypes.c_char * 0


class _Rows(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_uint64) for name in ("target", "source", "bytes", "stride", "is_watched")
    )


class _Job(ctypes.Structure):
    _fields_ = (("rows", ctypes.c_uint64), ("count", ctypes.c_uint64), ("arrays", ctypes.POINTER(_Rows)))


def address_of(array: Any) -> int:
    try:  # This takes a third of the time, which counts in a small step.
        return ctypes.addressof(_NOTHING.from_buffer(array))
    except (TypeError, ValueError):  # It is read-only, or has gaps.
        return int(array.ctypes.data)


class RowCopier:
    """A call gives new copies of some arrays, and says whether any of the watched ones has changed.

    All have a row for each game, with no gaps within it.
    """

    def __init__(
        self,
        library: ctypes.CDLL,
        threads: Threads,
        copied: Sequence[NDArray[Any]],
        watched: Sequence[NDArray[Any]],
    ) -> None:
        self._sources, self._seen = (*copied, *watched), [np.zeros_like(each, order="C") for each in watched]
        targets = [0] * len(copied) + [*map(address_of, self._seen)]
        rows = (_Rows * len(targets))(
            *(
                _Rows(target, each.ctypes.data, each[:1].nbytes, each.strides[0], bool(target))
                for target, each in zip(targets, self._sources, strict=True)
            )
        )
        self._copied = [(rows[place], each.shape, each.dtype) for place, each in enumerate(copied)]
        self._launch = library["copy_rows"]
        self._launch.restype = ctypes.c_bool
        self._arguments = ctypes.byref(_Job(len(self._sources[0]), len(rows), rows)), ctypes.byref(threads)

    def __call__(self) -> tuple[list[NDArray[Any]], bool]:
        copies = []
        for rows, shape, dtype in self._copied:
            copies.append(copy := np.empty(shape, dtype))
            rows.target = address_of(copy)
        return copies, self._launch(*self._arguments)
