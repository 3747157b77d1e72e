"""The parts of CUDA's driver that we call ourselves. They need no CuPy."""

import ctypes
import functools
from ctypes import c_int, c_uint, c_void_p

from vecsim import systems

INVALID_VALUE, OUT_OF_MEMORY = 1, 2  # among its errors
_PROGRAMMATIC_STREAM_SERIALIZATION = 6


class UnusableGpuError(RuntimeError):
    """The driver refuses the card, so no other CuPy would help."""


@functools.cache
def library() -> ctypes.CDLL:
    """Raises an OSError if there is no driver."""
    return ctypes.CDLL(systems.CUDA_DRIVER)


@functools.cache
def primary_context(index: int) -> int:
    """Returns the context that CUDA's runtime, and so CuPy and torch, use on that GPU."""
    driver, device, context = library(), c_int(), c_void_p()
    status = driver.cuDeviceGet(ctypes.byref(device), index)
    if status := status or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device):
        cause = (
            "other processes have taken its memory"
            if status == OUT_OF_MEMORY
            else f"the driver gives error {status}"
        )
        raise UnusableGpuError(f"cannot use cuda:{index}: {cause}")
    assert context.value
    return context.value


class _LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_int), ("padding", c_int), ("value", c_int * 16))


class LaunchConfig(ctypes.Structure):
    """It is for `cuLaunchKernelEx`. A kernel that `overlaps` may start before the one ahead has finished, and
    must wait for that itself."""

    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(_LaunchAttribute)),
        ("attribute_count", c_uint),
    )

    def __init__(self, blocks: int, threads: int, overlaps: bool, shared_bytes: int = 0) -> None:
        attribute = _LaunchAttribute(_PROGRAMMATIC_STREAM_SERIALIZATION, value=(1,))
        super().__init__(
            (blocks, 1, 1), (threads, 1, 1), shared_bytes, None, ctypes.pointer(attribute), overlaps
        )
