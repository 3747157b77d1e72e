"""Chooses a back end. Nothing touches CUDA until one is asked for."""

import ctypes
import functools
import re
import warnings

from vecsim.engine.backend import Backend, is_on_gpu
from vecsim.engine.cpu import CpuBackend

_INSTALL = (
    "In vecsim's folder, run `pip install '.[cuda13]'` or `uv sync --extra cuda13` "
    "(cuda12 if nvidia-smi shows CUDA 12)"
)


def open_device(device: str, threads: int | None = None) -> Backend:
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    cpu = CpuBackend(threads)
    if device.startswith("cuda"):
        return _open_gpu(int(device[5:]) if device[5:] else None)
    if device == "auto" and _count_gpus():
        try:
            return _open_gpu(None)
        except RuntimeError as error:
            warnings.warn(f"running on the CPU: {error}", RuntimeWarning, stacklevel=3)
    return cpu


def device_of(array: object) -> Backend:
    """The back end of the memory that an array lives in."""
    if not is_on_gpu(array):
        return _shared_cpu()
    index = getattr(getattr(array, "device", None), "id", None)
    return _open_gpu(None) if index is None else _shared_gpu(index)


@functools.cache
def _shared_cpu() -> Backend:
    return CpuBackend(None)


@functools.cache
def _shared_gpu(index: int) -> Backend:
    return _open_gpu(index)


def _count_gpus() -> int:
    """Asks the driver itself, so that the answer does not depend on CuPy."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


def _open_gpu(index: int | None) -> Backend:
    count = _count_gpus()
    if count == 0:
        raise RuntimeError("no NVIDIA GPU was found: check that nvidia-smi shows one, or use device 'cpu'")
    if index is not None and index >= count:
        raise RuntimeError(f"there is no cuda:{index}: this machine's GPUs are cuda:0 to cuda:{count - 1}")
    try:
        from vecsim.engine.cuda import CudaBackend

        return CudaBackend(index)
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(f"the GPU needs CuPy, which is not usable ({error}). {_INSTALL}") from None
