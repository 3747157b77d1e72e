"""Chooses a back end. Nothing touches CUDA until one is asked for."""

import ctypes
import functools
import importlib.util
import re
import warnings
from typing import Any

from numpy.typing import NDArray

from vecsim import checks, systems
from vecsim.arrays import DeviceArray
from vecsim.backends import cuda_driver, foreign
from vecsim.backends.base import AFTER_FORK, Backend
from vecsim.backends.cpu import CpuBackend
from vecsim.backends.interop import Interop
from vecsim.compiler.base import OldGpuError

_INSTALL = (
    "In vecsim's folder, run `pip install '.[cuda13]'` or `uv sync --extra cuda13` "
    "(cuda12 if nvidia-smi shows CUDA 12)"
)
_NOT_INITIALIZED = 3  # the driver's error

_was_forked: list[bool] = []
systems.after_fork(lambda: _was_forked.append(True))


def open_device(device: str, threads: int | None = None, array: str | None = None) -> Backend:
    """`array` names the library whose arrays the user wants to see."""
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if array is not None and checks.one_of("array", array, ("numpy", "cupy", "torch")) == "cupy":
        if device == "cpu":
            raise ValueError("array='cupy' needs a GPU: use device='cuda', or array='numpy'")
        device = "cuda" if device == "auto" else device
    for_torch = array == "torch"
    cpu = _open_cpu(threads, for_torch)
    if device.startswith("cuda"):
        return _open_gpu(int(device[5:]) if device[5:] else None, for_torch)
    if device == "auto" and _count_gpus():
        try:
            return _open_gpu(None, for_torch)
        except RuntimeError as error:
            warnings.warn(f"running on the CPU: {error}", RuntimeWarning, stacklevel=3)
    return cpu


def open_stand_in(threads: int | None) -> Backend:
    """The CPU, for a user who left the choice to us, and so may bring arrays that are on a GPU."""
    return CpuBackend(threads, _Fetching())


class _Fetching(Interop):
    def asarray(self, name: str, array: object, to_write: bool = False) -> DeviceArray:
        must_fetch = not to_write and foreign.gpu_of(array) is not None
        return super().asarray(name, on_host(array) if must_fetch else array, to_write)


def device_of(*arrays: object, for_launches: bool = False) -> Backend:
    """The back end of the first array on a GPU, or else the CPU's. It shows tensors if any array is one.

    One for launches keeps their arrays alive, so it is not shared: other threads would mix them up.
    """
    gpus = (index for index in map(foreign.gpu_of, arrays) if index is not None)
    return (_open if for_launches else _shared)(next(gpus, None), any(map(foreign.is_tensor, arrays)))


def on_host(array: object) -> NDArray[Any]:
    """Any library's array as one of NumPy; a copy only if it is on a GPU."""
    backend = device_of(array)
    view = backend.arrays.asarray("the array", array)
    return view if backend.name == "cpu" else backend.to_host(view)


def _open(gpu: int | None, for_torch: bool) -> Backend:
    return _open_cpu(None, for_torch) if gpu is None else _open_gpu(gpu, for_torch)


_shared = functools.cache(_open)


def _open_cpu(threads: int | None, for_torch: bool) -> Backend:
    if not for_torch:
        return CpuBackend(threads)
    if not importlib.util.find_spec("torch"):
        raise RuntimeError("array='torch' needs PyTorch: run `pip install torch`, or use the extra `torch`")
    from vecsim.backends.torch_cpu import TorchInterop

    return CpuBackend(threads, TorchInterop())


def _count_gpus() -> int:
    """Asks the driver itself, so that the answer does not depend on CuPy."""
    try:
        driver = cuda_driver.library()
    except OSError:
        return 0
    count = ctypes.c_int()
    status = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if status == _NOT_INITIALIZED and _was_forked:
        raise RuntimeError(AFTER_FORK)
    return 0 if status else count.value


def _open_gpu(index: int | None, for_torch: bool) -> Backend:
    count = _count_gpus()
    if count == 0:
        raise RuntimeError("no NVIDIA GPU was found: check that nvidia-smi shows one, or use device 'cpu'")
    if index is not None and index >= count:
        raise RuntimeError(f"there is no cuda:{index}: this machine's GPUs are cuda:0 to cuda:{count - 1}")
    if for_torch:
        import torch

        if not torch.cuda.is_available():
            raise RuntimeError(
                f"torch {torch.__version__} cannot use this GPU: install a CUDA build of torch"
            )
    try:
        if for_torch:
            from vecsim.backends.torch_cuda import TorchCudaBackend

            return TorchCudaBackend(index)
        from vecsim.backends.cuda import CudaBackend

        return CudaBackend(index)
    except (OldGpuError, cuda_driver.UnusableGpuError):
        raise
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(f"the GPU needs CuPy, which is not usable ({error}). {_INSTALL}") from None
