"""The CPU back end: NumPy memory, and kernels in a shared library."""

import contextlib
import ctypes
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vecsim import checks
from vecsim.arrays import Array
from vecsim.backends import foreign
from vecsim.backends.base import Backend, Launch, Program
from vecsim.compiler import headers, host
from vecsim.kernels import abi

# Starting a thread costs about as much as this many moves of a simple game.
_MOVES_PER_THREAD = 4096
# A flag is looked at far faster than a move is made.
_FLAGS_PER_MOVE = 16
_ELEMENTS_PER_THREAD = 2**19
_CACHE_LINE = 64


class CpuProgram(Program):
    def __init__(self, library: Path, threads: int) -> None:
        self._library = ctypes.CDLL(str(library))
        self._threads = threads

    def facts(self) -> abi.Facts:
        return abi.Facts.from_buffer_copy(abi.Facts.in_dll(self._library, "facts"))

    def bind(self, kernel: str, argument: ctypes.Structure, games: int) -> Launch:
        function, reference = self._library[kernel], ctypes.byref(argument)
        function.restype = None
        most = min(self._threads, -(-games // abi.TILE_GAMES))

        def threads_for(moves: int) -> int:
            return max(1, min(most, moves // _MOVES_PER_THREAD))

        moves = games // _FLAGS_PER_MOVE if kernel == "record" else games * self.facts().step_effort
        if kernel == "run":
            return lambda: function(reference, threads_for(moves * argument.steps))
        threads = threads_for(moves)
        return lambda: function(reference, threads)

    def run_parts(self, argument: ctypes.Structure, elements: int) -> None:
        threads = max(1, min(self._threads, argument.parts, elements // _ELEMENTS_PER_THREAD))
        self._library.kernel(ctypes.byref(argument), threads)


class CpuBackend(Backend):
    name = "cpu"
    xp = np
    launch_steps = abi.MAX_LAUNCH_STEPS

    def __init__(self, threads: int | None) -> None:
        if threads is None:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            threads = min(cores, abi.MAX_THREADS)
        self.threads = checks.whole_number("threads", threads, 1, abi.MAX_THREADS)
        self.enough_parts = 8 * self.threads
        self.description = f"cpu ({self.threads} thread{'s' * (self.threads > 1)})"

    def build(
        self, kernels: str | Path, defines: Mapping[str, object], parts: list[headers.Header]
    ) -> Program:
        folder = headers.KERNELS / "cpu"
        file = kernels if isinstance(kernels, Path) else folder / f"{kernels}.cpp"
        source = headers.assemble(defines, parts, file, folder / "end.h")
        return CpuProgram(host.compile_library(source), self.threads)

    def current(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def free_bytes(self) -> int:
        # All of it, as the system's cache gives way. NumPy itself would accept more, and be killed later.
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def zeros(self, size: int) -> Array:
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        return memory[-self.address(memory) % _CACHE_LINE :][:size]

    def clear(self, array: Array) -> None:
        array.fill(0)

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def adopt(self, name: str, array: object, to_write: bool = False) -> Array:
        if foreign.gpu_of(array) is not None:
            raise TypeError(
                f"{name} must be in host memory, as this runs on the CPU; copy with .get() or .cpu()"
            )
        return foreign.as_host_array(name, array, to_write)

    def send(self, array: Array) -> Array:
        return array

    def fetch(self, array: Array) -> Array:
        return array.copy()

    def mirror(self, array: Array) -> tuple[Array, Launch]:
        return array, self.wait

    def wait(self) -> None:
        """Nothing to wait for: a launch returns when it is done."""
