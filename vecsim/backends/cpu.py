"""The CPU back end: NumPy memory, and kernels in a shared library."""

import contextlib
import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.arrays import DeviceArray
from vecsim.backends import limits
from vecsim.backends.base import Backend, Launch, Program
from vecsim.backends.interop import Interop
from vecsim.compiler.host import HostCompiler, frames_of
from vecsim.kernels import abi

# Starting a thread costs about as much as this many moves of a simple game.
_MOVES_PER_THREAD = 4096
# A flag is looked at far faster than a move is made.
_FLAGS_PER_MOVE = 16
_MOVES_PER_SIMULATION = 32
_ELEMENTS_PER_THREAD = 2**19
_CACHE_LINE = 64
# Kernels may take this much of their caller's stack. It is half of what macOS gives a thread by default.
_BORROWED_STACK_BYTES = 256 << 10


class CpuProgram(Program):
    def __init__(self, library: Path, threads: int) -> None:
        self._library = ctypes.CDLL(str(library))
        self._threads = threads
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
        function, reference = self._kernel(kernel), ctypes.byref(argument)
        most = min(self._threads, games if kernel == "think" else -(-games // abi.TILE_GAMES))

        def threads_for(moves: int) -> int:
            return max(1, min(most, moves // _MOVES_PER_THREAD))

        moves = games // _FLAGS_PER_MOVE if kernel == "record" else games * self.facts().step_effort
        moves = games * _MOVES_PER_SIMULATION if kernel == "search" else moves
        if kernel == "run":
            return lambda: function(reference, threads_for(moves * argument.steps))
        threads = threads_for(moves)
        return lambda: function(reference, threads)

    def run_parts(self, argument: ctypes.Structure, elements: int) -> None:
        threads = max(1, min(self._threads, argument.parts, elements // _ELEMENTS_PER_THREAD))
        self._parts_kernel(ctypes.byref(argument), threads)

    @functools.cached_property
    def _parts_kernel(self) -> Callable[[object, int], None]:
        return self._kernel("kernel")

    def _kernel(self, name: str) -> Callable[[object, int], None]:
        function, launch_apart = self._library[name], self._library.launch_apart
        function.restype = None

        def on_own_stack(argument: object, threads: int) -> None:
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
        threads = min(limits.cores(), abi.MAX_THREADS) if threads is None else threads
        self.threads = checks.whole_number("threads", threads, 1, abi.MAX_THREADS)
        self.enough_parts = 8 * self.threads
        self.description = f"cpu ({self.threads} thread{'s' * (self.threads > 1)})"

    def load(self, code: Path) -> Program:
        return CpuProgram(code, self.threads)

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

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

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
