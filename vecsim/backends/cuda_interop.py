"""Other libraries' arrays on a GPU, as CuPy's."""

import collections
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import cupy
import numpy as np

from vecsim.arrays import DeviceArray
from vecsim.backends import foreign
from vecsim.backends.interop import Interop, KernelView


class CudaInterop(Interop):
    """`current` is the back end's context, of the GPU with that `index`."""

    def __init__(self, index: int, current: Callable[[], AbstractContextManager[object]]) -> None:
        self._index, self._current = index, current
        self.in_use: list[DeviceArray] = []  # other libraries' arrays, for the next launch
        self._kept: collections.deque[tuple[cupy.cuda.Event, list[DeviceArray]]] = collections.deque()

    def asarray(self, name: str, array: Any, to_write: bool = False) -> Any:
        is_own = isinstance(array, cupy.ndarray)
        index = array.data.device_id if is_own else foreign.gpu_of(array)
        if index is None:
            return foreign.as_host_array(name, array, to_write)
        if index != self._index and 0 not in getattr(array, "shape", ()):
            raise ValueError(f"{name} must be on cuda:{self._index}, not on cuda:{index}")
        if is_own:
            return array
        if to_write and foreign.is_read_only(array):
            raise foreign.ReadOnlyError(name)
        with self._current():  # either way, our stream then waits for the work that is queued on the array
            share = cupy.from_dlpack if hasattr(array, "__dlpack__") else cupy.asarray
            return share(foreign.without_gradient(array, to_write))

    def kernel_view(self, name: str, array: object, to_write: bool = False) -> KernelView:
        view: DeviceArray = self.asarray(name, array, to_write)
        if view is not array and not isinstance(view, np.ndarray):
            self.in_use.append(view)
        return view

    def keep_until_done(self) -> None:
        """Their allocator knows nothing of our stream, and could reuse them before the kernel has run."""
        arrays, self.in_use = self.in_use, []
        with self._current():
            stream = cupy.cuda.get_current_stream()
            if stream.is_capturing():
                return
            while self._kept and self._kept[0][0].done:
                self._kept.popleft()
            self._kept.append((stream.record(), arrays))

    def clone(self, exported: Any) -> Any:
        with self._current():
            return exported.copy()
