"""What the functions on users' arrays share: finding the device, and a kernel for the element type."""

import functools
from ctypes import c_uint64
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.arrays import DeviceArray
from vecsim.backends import devices
from vecsim.backends.base import Backend, Program
from vecsim.compiler.base import Unit

KERNELS = Path(__file__).resolve().parent / "kernels"

_C_TYPES = {np.dtype(f"{kind}{size}"): f"{kind}{8 * size}" for kind in "iu" for size in (1, 2, 4, 8)} | {
    np.dtype(np.bool_): "u8",
    np.dtype(np.float32): "float",
    np.dtype(np.float64): "double",
}


def gather(**arrays: object) -> tuple[Backend, list[DeviceArray]]:
    """The arrays on one device: a GPU, if any of them is on one."""
    backend = devices.device_of(*arrays.values())
    return backend, [backend.to_device(backend.arrays.asarray(name, array)) for name, array in arrays.items()]


def for_kernel(backend: Backend, name: str, array: DeviceArray) -> DeviceArray:
    """Contiguous, and of a type that C++ has. A copy only if it was not."""
    if array.dtype in _C_TYPES and array.flags.c_contiguous:
        return array
    dtype = np.dtype(np.float32) if array.dtype == np.float16 else array.dtype
    if dtype not in _C_TYPES:
        raise TypeError(f"{name} must be integers or floats of up to 64 bits, not {array.dtype}")
    with backend.current():
        return array.astype(dtype, order="C")


@functools.cache
def kernel(backend: Backend, name: str, **defines: Any) -> Program:
    """Compiles kernels/`name`.cpp. A define that is a dtype becomes its C++ type."""
    values = {
        key: _C_TYPES[value] if isinstance(value, np.dtype) else value for key, value in defines.items()
    }
    return backend.program(Unit(KERNELS / f"{name}.cpp", values))


def words(names: str) -> list[tuple[str, Any]]:
    """The fields of a kernel's argument whose members are all pointers or u64."""
    return [(name, c_uint64) for name in names.split()]


def empty(backend: Backend, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
    with backend.current():
        array: DeviceArray = backend.xp.empty(shape, dtype)
    return array
