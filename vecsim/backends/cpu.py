"""The CPU back end: NumPy memory, and kernels in a shared library."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import DeviceArray
from vecsim.backends import cpu_pool, limits
from vecsim.backends.base import Backend, Launch, Program
from vecsim.backends.cpu_copies import RowCopier, address_of
from vecsim.backends.cpu_pool import Threads
from vecsim.backends.interop import Interop
from vecsim.compiler.host import HostCompiler, frames_of
from vecsim.kernels import abi

_ELEMENTS_A_NANOSECOND = 8
_CACHE_LINE = 64
_LEAST_SHARED_COPY = 2**15  # bytes
# Kernels may take this much of their caller's stack. It is half of what macOS gives a thread by default.
_BORROWED_STACK_BYTES = 256 << 10


class CpuProgram(Program):
    def __init__(self, library: Path, threads: int) -> None:
        self._library = ctypes.CDLL(str(library))
        self._threads = threads
        cpu_pool.serve(self._library)
        frames = frames_of(library)
        if (largest := max(frames, default=0)) > (most := abi.STACK_BYTES - 4 * _BORROWED_STACK_BYTES):
            raise MemoryError(
                f"the local variables of the rules and the policy take {largest:,} bytes, and a thread has "
                f"room for {most:,}; keep large arrays in a Memory"
            )
        # No chain of calls is deeper than all frames together. Only a silenced compiler lists none.
        self._may_borrow_stack = 0 < sum(frames) <= _BORROWED_STACK_BYTES

    def facts(self) -> abi.Facts:
        return abi.Facts.from_buffer_copy(abi.Facts.in_dll(self._library, "facts"))

    def bind(self, kernel: str, argument: ctypes.Structure, games: int) -> Launch:
        return functools.partial(
            self._kernel(kernel), ctypes.byref(argument), ctypes.byref(Threads(self._threads))
        )

    def range_check(self, batch: abi.Batch) -> Callable[[], bool]:
        function = self._library["are_in_range"]
        function.restype = ctypes.c_bool
        return functools.partial(function, ctypes.byref(batch), ctypes.byref(Threads(self._threads, 0)))

    def row_copier(self, copied: Sequence[NDArray[Any]], watched: Sequence[NDArray[Any]]) -> RowCopier | None:
        if self._threads == 1 or sum(each.nbytes for each in (*copied, *watched)) < _LEAST_SHARED_COPY:
            return None
        return RowCopier(self._library, Threads(self._threads), copied, watched)

    def run_parts(self, argument: ctypes.Structure, elements: int) -> None:
        threads = Threads(self._threads, elements / _ELEMENTS_A_NANOSECOND)
        self._parts_kernel(ctypes.byref(argument), ctypes.byref(threads))

    @functools.cached_property
    def _parts_kernel(self) -> Callable[[object, object], None]:
        return self._kernel("kernel")

    def _kernel(self, name: str) -> Callable[[object, object], None]:
        function, launch_apart = self._library[name], self._library.launch_apart
        function.restype = None

        def on_own_stack(argument: object, threads: object) -> None:
            if error := launch_apart(function, argument, threads):
                raise OSError(f"cannot start a thread with room for the rules' local arrays (error {error})")

        return function if self._may_borrow_stack else on_own_stack


class CpuBackend(Backend):
    name = "cpu"
    xp = np
    launch_steps = abi.MAX_LAUNCH_STEPS
    compiler = HostCompiler()

    def __init__(self, threads: int | None, arrays: Interop | None = None) -> None:
        self.arrays = arrays or Interop()
        self._cores = min(limits.cores(), abi.MAX_THREADS)
        threads = self._cores if threads is None else threads
        self.threads = checks.whole_number("threads", threads, 1, abi.MAX_THREADS)
        self.enough_parts = 8 * self.threads
        self.description = f"cpu ({self.threads} thread{'s' * (self.threads > 1)})"

    def load(self, code: Path) -> Program:
        return CpuProgram(code, min(self.threads, self._cores))  # More would only take turns.

    def current(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def free_bytes(self) -> int:
        # All of it, as the system's cache gives way. NumPy itself would accept more, and be killed later.
        return limits.memory_bytes()

    def zeros(self, size: int) -> DeviceArray:
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        return memory[-self.address(memory) % _CACHE_LINE :][:size]

    def fill(self, array: DeviceArray, byte: int = 0) -> None:
        array.view(np.uint8).fill(byte)

    address = staticmethod(address_of)

    def to_device(self, array: DeviceArray) -> DeviceArray:
        return array

    def copier(self, target: DeviceArray, source: DeviceArray) -> Launch:
        return functools.partial(target.__setitem__, ..., source)

    def to_host(self, array: DeviceArray) -> NDArray[Any]:
        return array.copy()

    def mirror(self, array: DeviceArray) -> tuple[NDArray[Any], Launch]:
        return array, self.synchronize

    def host_zeros(self, size: int) -> tuple[NDArray[Any], int]:
        return (memory := self.zeros(size)), self.address(memory)

    def synchronize(self) -> None:
        """There is nothing to wait for, as a launch returns when it is done."""
