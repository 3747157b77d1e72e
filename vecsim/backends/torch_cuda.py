"""The CUDA back end with torch's tensors, on torch's current stream."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any, Self

import cupy
import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from vecsim.arrays import Array, DeviceArray
from vecsim.backends.cuda import CudaBackend
from vecsim.backends.cuda_interop import CudaInterop
from vecsim.backends.interop import KernelView
from vecsim.backends.torch_cpu import TorchInterop

_DTYPES = {
    getattr(torch, name): np.dtype(name)
    for name in (
        "bool",
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float16",
        "float32",
        "float64",
    )
} | {torch.bfloat16: np.dtype(np.float16, metadata={"name": "bfloat16"})}  # which NumPy lacks


class _TensorView:
    """A tensor with the attributes of a CuPy array. DLPack would cost several times the launch."""

    __slots__ = ("_tensor", "dtype")

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor, self.dtype = tensor, _DTYPES[tensor.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        tensor, size = self._tensor, self.dtype.itemsize
        if tensor.ndim == 1:  # most are, and the loop is a twentieth of a small step
            return (tensor.stride(0) * size,)
        return tuple(stride * size for stride in tensor.stride())

    @property
    def flags(self) -> Self:
        return self

    data = flags

    @property
    def c_contiguous(self) -> bool:
        return self._tensor.is_contiguous()

    @property
    def ptr(self) -> int:
        return self._tensor.data_ptr()


class _TorchCudaInterop(TorchInterop, CudaInterop):
    def __init__(self, backend: CudaBackend) -> None:
        super().__init__(backend.index, backend.current)
        self._on_device = functools.partial(CudaBackend.current, backend)  # This keeps CuPy's own stream.

    def export(self, array: DeviceArray) -> Array:
        with self._current():
            return from_dlpack(array)

    def asarray(self, name: str, array: Any, to_write: bool = False) -> Any:
        view = super().asarray(name, array, to_write)
        if view is array and isinstance(array, cupy.ndarray):  # its work is on CuPy's stream, not ours
            with self._on_device():
                ready = cupy.cuda.get_current_stream().record()
            with self._current():
                cupy.cuda.get_current_stream().wait_event(ready)
            return array.view()
        return view

    def kernel_view(self, name: str, array: object, to_write: bool = False) -> KernelView:
        if (
            isinstance(array, torch.Tensor)
            and array.is_cuda
            and array.get_device() == self._index
            and array.dtype in _DTYPES
        ):
            return _TensorView(array)
        return super().kernel_view(name, array, to_write)


class _Stream:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


class TorchCudaBackend(CudaBackend):
    def __init__(self, index: int | None) -> None:
        super().__init__(torch.cuda.current_device() if index is None else index)
        self.arrays = _TorchCudaInterop(self)
        torch.cuda.current_stream(self.index)  # sets torch up, which `stream_handle` does not

    def stream_handle(self) -> int:
        # What torch's own compiled kernels call. `current_stream` builds an object, which takes microseconds.
        return torch._C._cuda_getCurrentRawStream(self.index)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        with super().current(), cupy.cuda.Stream.from_external(_Stream(self.stream_handle())):
            yield
