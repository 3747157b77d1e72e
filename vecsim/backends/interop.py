"""Between a back end's arrays and its user's. This is the CPU's with NumPy, which the others extend."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from vecsim import bfloat16
from vecsim.arrays import Array, DeviceArray
from vecsim.backends import foreign


class KernelView(Protocol):
    """A launch needs this much of an array."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def flags(self) -> Any: ...


class Interop:
    def asarray(self, name: str, array: object, to_write: bool = False) -> DeviceArray:
        """Shares the memory with the device's own library, or with NumPy if it is on the host."""
        if foreign.gpu_of(array) is not None:
            raise TypeError(
                f"{name} must be in host memory, as this runs on the CPU; copy with .get() or .cpu()"
            )
        return foreign.as_host_array(name, array, to_write)

    def kernel_view(self, name: str, array: object, to_write: bool = False) -> KernelView:
        """Does what `asarray` does, for the next launch only, and so may be cheaper."""
        return self.asarray(name, array, to_write)

    def export(self, array: DeviceArray) -> Array:
        """Shares the memory with the user's library."""
        return array

    def export_output(self, array: DeviceArray) -> Array:
        """Exports an array that `Spec.items` describes, which may hold the bits of bfloat16."""
        return self._export_bfloat16(array) if array.dtype == bfloat16.BITS else self.export(array)

    def _export_bfloat16(self, array: DeviceArray) -> Array:
        raise ValueError("NumPy and CuPy have no bfloat16, so that dtype needs array='torch'")

    def clone(self, exported: Any) -> Any:
        return exported.copy()

    def view(self, exported: Any, dtype: DTypeLike) -> Any:
        return exported.view(dtype)

    def cast(self, exported: Any, dtype: DTypeLike) -> Any:
        return exported.astype(dtype)

    def without_gradients(self) -> AbstractContextManager[object]:
        """A context for calls of the user's network."""
        return nullcontext()

    def write_notifier(self, exported: Iterable[object]) -> Callable[[], object]:
        """A call that tells the user's library that a kernel has written these."""
        return _nothing


def _nothing() -> None:
    pass
