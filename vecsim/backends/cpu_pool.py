"""The process's pool of waiting threads, which kernels/cpu/pool.h runs."""

import ctypes

import numpy as np

from vecsim import systems
from vecsim.kernels import abi

_ALIGNMENT = 128
_UNKNOWN = 1e31  # nanoseconds, so that a first launch takes all the threads that it may

_memory = np.zeros(abi.POOL_BYTES + _ALIGNMENT, np.uint8)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_memory))  # Its threads outlive the interpreter.
_pool = ctypes.c_void_p(_memory.ctypes.data + -_memory.ctypes.data % _ALIGNMENT)
_library: ctypes.CDLL | None = None  # Any one can dismiss the workers.


class Threads(ctypes.Structure):
    """The threads that one kernel may use. It notes here how long its work takes."""

    _fields_ = (
        ("pool", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in ("most", "seats", "short_launches")),
        ("step_time", ctypes.c_float),
    )

    def __init__(self, most: int, step_time: float = _UNKNOWN) -> None:
        super().__init__(_pool, most, 1, 0, step_time)


def serve(library: ctypes.CDLL) -> None:
    global _library
    _library = library


def _dismiss() -> None:
    """Python warns of a fork while there are threads. The next launch starts new ones."""
    if _library:
        _library.dismiss_workers(_pool)


# Workers that were busy for another thread are not in the child either.
systems.after_fork(lambda: _memory.fill(0), before=_dismiss)
