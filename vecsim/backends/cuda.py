"""The CUDA back end: CuPy memory, and kernels launched on CuPy's current stream."""

import contextlib
import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from cupy.cuda import driver, get_current_stream, runtime
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends import cuda_driver
from vecsim.backends.base import AFTER_FORK, Backend, Launch, Program
from vecsim.backends.cuda_interop import CudaInterop
from vecsim.compiler.nvrtc import Nvrtc
from vecsim.kernels import abi

_WARP = 32
_BLOCKS_PER_PROCESSOR = 8
_FLAGS_PER_THREAD = 16  # in record.cu
# These kernels add at most so many rows to the history. Their first block only updates its head.
_RECORDING = {"step": 1, "record": 1, "run": abi.GPU_LAUNCH_STEPS}
_LONG = ("run", "choose", "search", "think")  # kernels in which a thread has much to do
_OVERLAP = ("step", "random_actions")  # kernels that wait for the one before by themselves
_QUICK_COPY = 2**16  # bytes; copying these is faster than asking the driver what kind of memory they are in
# Kernels write this much straight to the host. Beyond it, a reset's scattered writes would cost far more
# than the transfer that a step saves.
_MOST_MAPPED_BYTES = 2**20
# Of a thread. The driver keeps a little of the 512 KiB for itself, and sets the few aside from the start.
_MOST_LOCAL_BYTES, _FEW_LOCAL_BYTES = 510 << 10, 1 << 10


def _is_pinned(array: NDArray[Any]) -> bool:
    return bool(runtime.pointerGetAttributes(array.ctypes.data).type != runtime.memoryTypeUnregistered)


class _Current:
    """Makes a back end's context current for a while.

    From CUDA 12 on, going back with `cudaSetDevice` would create a context on that device, by default GPU 0.
    The driver can go back to having none.
    """

    def __init__(self, context: int, index: int) -> None:
        self._context, self._index = context, index

    def __enter__(self) -> None:
        self._previous = driver.ctxGetCurrent()
        driver.ctxSetCurrent(self._context)

    def __exit__(self, *_: object) -> None:
        driver.ctxSetCurrent(self._previous)
        # CuPy has noted that the thread has this device's context. If it is the thread's own, it must stay.
        if not self._previous and runtime.getDevice() == self._index:
            driver.ctxSetCurrent(self._context)


@functools.cache
def _module(code: Path, context: int, index: int) -> cupy.cuda.Module:
    """It stays loaded, since a graph may hold its kernels. CUDA on Windows cannot open every path itself."""
    module = cupy.cuda.Module()
    with _Current(context, index):
        module.load(code.read_bytes())
    return module


def _most_threads(function: cupy.cuda.Function) -> int:
    return int(driver.funcGetAttribute(driver.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function.ptr))


class _Launch:
    """Calls the driver directly. Going through a RawKernel would double the cost of a small step."""

    def __init__(
        self,
        function: cupy.cuda.Function,
        blocks: int,
        threads: int,
        argument: ctypes.Structure,
        backend: "CudaBackend",
        overlaps: bool = False,
        most_steps: int = 0,
        shared_bytes: int = 0,
    ) -> None:
        self._function, self._argument, self._backend = function, argument, backend
        self._most_steps = most_steps
        self._config = cuda_driver.LaunchConfig(blocks, threads, overlaps, shared_bytes)
        self._launch = functools.partial(
            cuda_driver.library().cuLaunchKernelEx,
            ctypes.byref(self._config),
            ctypes.c_void_p(function.ptr),
            ctypes.byref(ctypes.c_void_p(ctypes.addressof(argument))),
            None,
        )

    def start(self) -> None:
        backend = self._backend
        backend.check_process()
        if driver.ctxGetCurrent() != backend.context:
            with _Current(backend.context, backend.index):
                return self.start()
        backend.steps_launched += self._most_steps
        self._config.stream = stream = backend.stream_handle()
        # The default stream cannot be captured.
        if stream and backend.notes_capture and not backend.was_captured:
            backend.was_captured = runtime.streamIsCapturing(stream)
        if status := self._launch():
            raise self._explained(status)
        if backend.arrays.in_use:
            backend.arrays.keep_until_done()

    def start_and_turn(self) -> None:
        self.start()
        self._argument.backwards ^= 1

    def _explained(self, status: int) -> Exception:
        """A GPU sets aside room for the locals of every thread that it could run, however few the games."""
        if status in (cuda_driver.INVALID_VALUE, cuda_driver.OUT_OF_MEMORY):
            each = int(driver.funcGetAttribute(driver.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, self._function.ptr))
            most = min(_MOST_LOCAL_BYTES, self._backend.free_bytes() // self._backend.resident_threads)
            if each > max(most, _FEW_LOCAL_BYTES):
                return MemoryError(
                    f"the state and the local arrays of one game take {each:,} bytes, but the GPU has room "
                    f"for only {most:,} in each of its {self._backend.resident_threads:,} threads; "
                    "make them smaller, or use device 'cpu'"
                )
        error: Exception = driver.CUDADriverError(status)
        return error


class CudaProgram(Program):
    def __init__(self, code: Path, backend: "CudaBackend") -> None:
        self._module = _module(code, backend.context, backend.index)
        self._backend = backend

    def facts(self) -> abi.Facts:
        with self._backend.current():
            size, address = ctypes.sizeof(abi.Facts), self._module.get_global_var("facts")
            memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, size, self), 0)
            return abi.Facts.from_buffer_copy(cupy.ndarray(size, np.uint8, memory).get())

    def bind(self, kernel: str, argument: ctypes.Structure, games: int) -> Launch:
        with self._backend.current():
            function = self._module.get_function(kernel)
            blocks, threads = self._shape(kernel, games, _most_threads(function))
            overlaps = kernel in _OVERLAP and self._backend.can_overlap
            launch = _Launch(
                function,
                blocks + (kernel in _RECORDING),
                threads,
                argument,
                self._backend,
                overlaps,
                _RECORDING.get(kernel, 0),
            )
        has_many_waves = kernel == "step" and blocks > 4 * self._backend.processors
        return launch.start_and_turn if has_many_waves else launch.start

    def bind_parts(
        self,
        kernel: str,
        argument: ctypes.Structure,
        blocks: int,
        threads: int,
        shared_bytes: int = 0,
        steps: int = 0,
    ) -> Launch:
        with self._backend.current():
            function = self._module.get_function(kernel)
            if shared_bytes:
                driver.funcSetAttribute(
                    function.ptr, driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes
                )
        backend = self._backend
        return _Launch(
            function, blocks, threads, argument, backend, backend.can_overlap, steps, shared_bytes
        ).start

    def run_parts(self, argument: ctypes.Structure, elements: int) -> None:
        function, workers = self._parts_kernel
        _Launch(function, argument.parts, workers, argument, self._backend).start()

    @functools.cached_property
    def _parts_kernel(self) -> tuple[cupy.cuda.Function, int]:
        with self._backend.current():
            function = self._module.get_function("kernel")
            return function, _most_threads(function)

    def _shape(self, kernel: str, games: int, threads: int) -> tuple[int, int]:
        """Chooses blocks and threads. Blocks loop over their share of the games, so any shape is correct."""
        processors, most = self._backend.processors, abi.most_blocks(games)
        lanes = games * self.facts().policy.team_size if kernel in ("run", "choose") else games
        while kernel in _LONG and threads > _WARP and lanes < threads * processors:
            threads //= 2  # a small batch runs fastest spread over all processors
        if kernel == "step" and games <= _WARP * 2 * processors:
            threads = _WARP  # a block of one warp reports straight to the ring
        blocks, enough = -(-lanes // threads), _BLOCKS_PER_PROCESSOR * processors
        # Each block pays for its report to the history, so a busy device is better off with fewer.
        if kernel == "record":
            blocks = min(-(-blocks // _FLAGS_PER_THREAD), enough, abi.MAX_RECORD_BLOCKS)
        return max(1, min(blocks, most)), threads


class CudaBackend(Backend):
    xp = cupy
    arrays: CudaInterop
    launch_steps = abi.GPU_LAUNCH_STEPS

    def __init__(self, index: int | None) -> None:
        self.index: int = runtime.getDevice() if index is None else index
        self.context, self._process = cuda_driver.primary_context(self.index), os.getpid()
        properties = runtime.getDeviceProperties(self.index)
        self.processors: int = properties["multiProcessorCount"]
        self.resident_threads: int = self.processors * properties["maxThreadsPerMultiProcessor"]
        self.most_shared_bytes = properties["sharedMemPerBlockOptin"]
        self.capability: int = 10 * properties["major"] + properties["minor"]
        self.compiler = Nvrtc(self.capability)
        # Graphs capture an overlap from CUDA 12.3 on.
        self.can_overlap: bool = self.capability >= 90 and runtime.driverGetVersion() >= 12_030
        self.arrays = CudaInterop(self.index, self.current)
        self.name = f"cuda:{self.index}"
        self.enough_parts = 4 * _BLOCKS_PER_PROCESSOR * self.processors
        self.description = f"{self.name} ({properties['name'].decode()})"

    def load(self, code: Path) -> Program:
        return CudaProgram(code, self)

    def check_process(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError(AFTER_FORK)

    def current(self) -> contextlib.AbstractContextManager[object]:
        self.check_process()
        return _Current(self.context, self.index)

    def stream_handle(self) -> int:
        return get_current_stream(self.index).ptr  # type: ignore[no-any-return]

    def free_bytes(self) -> int:
        with self.current():
            return int(runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())

    def zeros(self, size: int) -> DeviceArray:
        with self.current():
            memory: DeviceArray = cupy.zeros(size, np.uint8)
        return memory

    def fill(self, array: Any, byte: int = 0) -> None:
        with self.current():
            array.data.memset_async(byte, array.nbytes)

    def address(self, array: Any) -> int:
        return array.data.ptr  # type: ignore[no-any-return]

    def to_device(self, array: DeviceArray) -> DeviceArray:
        if not isinstance(array, np.ndarray):
            return array
        with self.current():
            # The driver takes a copy of ordinary memory at once, but reads pinned memory in its own time.
            if array.nbytes <= _QUICK_COPY or _is_pinned(array):
                array = array.copy()
            sent = cupy.empty(array.shape, array.dtype)
            sent.set(array)
            return sent  # type: ignore[no-any-return]

    def copier(self, target: Any, source: Any) -> Launch:
        def copy() -> None:
            if driver.ctxGetCurrent() != self.context:
                with self.current():
                    return copy()
            addresses = target.data.ptr, source.data.ptr
            runtime.memcpyAsync(*addresses, source.nbytes, runtime.memcpyDeviceToDevice, self.stream_handle())

        return copy

    def to_host(self, array: Any) -> NDArray[Any]:
        with self.current():
            copy: NDArray[Any] = array.get()
        self.after_wait()
        return copy

    def host_zeros(self, size: int) -> tuple[NDArray[Any], int]:
        """With unified addressing, pinned memory has the same address on the device."""
        with self.current():  # not through cupyx, whose import takes longer than CUDA's start
            pinned = cupy.cuda.alloc_pinned_memory(max(size, 1))
        memory = np.frombuffer(pinned, np.uint8, size)
        memory.fill(0)
        return memory, pinned.ptr

    def synchronize(self) -> None:
        self.check_process()
        if driver.ctxGetCurrent() == self.context:  # entering `current` would add to every step
            runtime.streamSynchronize(self.stream_handle())
        else:
            with self.current():
                self.synchronize()

    def is_capturing(self) -> bool:
        with self.current():
            return bool(get_current_stream().is_capturing())

    def recorded(self, work: Launch) -> Launch:
        launched = self.steps_launched
        with self.current(), cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture(runtime.streamCaptureModeRelaxed)  # Collecting garbage may free memory.
            try:
                work()
            finally:
                graph = stream.end_capture()
        steps = self.steps_launched - launched

        def replay() -> None:
            self.steps_launched += steps
            with self.current():
                graph.launch()

        return replay

    def mirror(self, array: Any) -> tuple[NDArray[Any], Launch]:
        copy = self.host_zeros(array.nbytes)[0].view(array.dtype).reshape(array.shape)

        def refresh() -> None:
            with self.current():
                array.get(out=copy)
            self.after_wait()

        return copy, refresh

    def mirrored_zeros(self, size: int) -> tuple[DeviceArray, NDArray[Any], Launch]:
        if size > _MOST_MAPPED_BYTES:
            return super().mirrored_zeros(size)
        on_host, address = self.host_zeros(size)
        memory = cupy.cuda.UnownedMemory(address, size, on_host, self.index)
        return cupy.ndarray(size, np.uint8, cupy.cuda.MemoryPointer(memory, 0)), on_host, self.wait
