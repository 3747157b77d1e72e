"""The CUDA back end on torch's current stream."""

import contextlib
from collections.abc import Iterator

import cupy
import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from vecsim.arrays import Array
from vecsim.backends.cuda import CudaBackend
from vecsim.backends.torch_cpu import ShowsTensors

_DTYPES = {
    getattr(torch, name): np.dtype(name)
    for name in ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32")
}


class _Glance:
    """As much of an array as a launch asks for. DLPack would cost several times the launch."""

    __slots__ = ("dtype", "tensor")

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor, self.dtype = tensor, _DTYPES[tensor.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    @property
    def strides(self) -> tuple[int]:
        """Of the first dimension only."""
        return (self.tensor.stride(0) * self.dtype.itemsize,)

    @property
    def flags(self) -> "_Glance":
        return self

    @property
    def c_contiguous(self) -> bool:
        return self.tensor.is_contiguous()


class _Stream:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


class TorchCudaBackend(ShowsTensors, CudaBackend):
    def __init__(self, index: int | None) -> None:
        super().__init__(torch.cuda.current_device() if index is None else index)
        torch.cuda.current_stream(self.index)  # sets torch up, which `stream_handle` does not

    def stream_handle(self) -> int:
        # What torch's own compiled kernels call. `current_stream` builds an object, which takes microseconds.
        return torch._C._cuda_getCurrentRawStream(self.index)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        with super().current(), cupy.cuda.Stream.from_external(_Stream(self.stream_handle())):
            yield

    def show(self, array: Array) -> Array:
        with self.current():
            return from_dlpack(array)

    def address(self, array: Array) -> int:
        return array.tensor.data_ptr() if type(array) is _Glance else super().address(array)

    def adopt(self, name: str, array: object, to_write: bool = False) -> Array:
        adopted = super().adopt(name, array, to_write)
        if adopted is array and isinstance(array, cupy.ndarray):  # its work is on CuPy's stream, not ours
            with super().current():
                ready = cupy.cuda.get_current_stream().record()
            with self.current():
                cupy.cuda.get_current_stream().wait_event(ready)
            return array.view()
        return adopted

    def borrow(self, name: str, array: object, to_write: bool = False) -> Array:
        if (
            isinstance(array, torch.Tensor)
            and array.is_cuda
            and array.get_device() == self.index
            and array.dtype in _DTYPES
        ):
            return _Glance(array)
        return super().borrow(name, array, to_write)
