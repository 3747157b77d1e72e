"""The CUDA back end: CuPy memory, and kernels launched on CuPy's current stream."""

import contextlib
import ctypes
import functools
from collections.abc import Mapping
from pathlib import Path

import cupy
import cupyx
import numpy as np
from cupy.cuda import driver, get_current_stream, runtime

from vecsim.engine import abi, headers, nvrtc
from vecsim.engine.abi import Array
from vecsim.engine.backend import Backend, Launch, Program, is_on_gpu
from vecsim.engine.cpu import as_host_array

_WARP = 32
_BLOCKS_PER_PROCESSOR = 8
_FLAGS_PER_THREAD = 16  # in record.cu
_LIGHT_TILE = 48 * abi.TILE_GAMES  # bytes; beside a larger state, a block's report is nothing
_KEEP_BOOKS = ("step", "run", "record")  # kernels whose first block does that, and plays no games


class _Launch:
    """Calls the driver directly. Going through a RawKernel would double the cost of a small step."""

    def __init__(
        self, function: cupy.cuda.Function, blocks: int, threads: int, argument: ctypes.Structure, device: int
    ) -> None:
        pointers = (ctypes.c_void_p * 1)(ctypes.addressof(argument))
        self._kept_alive = function, argument, pointers
        self._function, self._arguments = function.ptr, ctypes.addressof(pointers)
        self._blocks, self._threads, self._device = blocks, threads, device

    def start(self) -> None:
        device, previous = self._device, runtime.getDevice()
        runtime.setDevice(device)  # even if it is the same: a new thread has no context until then
        try:
            stream = get_current_stream(device).ptr
            driver.launchKernel(
                self._function, self._blocks, 1, 1, self._threads, 1, 1, 0, stream, self._arguments, 0
            )
        finally:
            if previous != device:
                runtime.setDevice(previous)


class CudaProgram(Program):
    def __init__(self, cubin: Path, device: cupy.cuda.Device) -> None:
        self._module = cupy.RawModule(path=str(cubin))
        self._device = device
        self._processors = device.attributes["MultiProcessorCount"]

    def facts(self) -> abi.Facts:
        with self._device:
            memory = cupy.ndarray(ctypes.sizeof(abi.Facts), np.uint8, self._module.get_global("facts"))
            return abi.Facts.from_buffer_copy(memory.get())

    def bind(self, kernel: str, argument: ctypes.Structure, games: int) -> Launch:
        with self._device:
            function = self._module.get_function(kernel)
            blocks, threads = self._shape(kernel, games, function.max_threads_per_block)
            return _Launch(
                function.kernel, blocks + (kernel in _KEEP_BOOKS), threads, argument, self._device.id
            ).start

    def run_parts(self, argument: ctypes.Structure, elements: int) -> None:
        function, workers = self._parts_kernel
        _Launch(function, argument.parts, workers, argument, self._device.id).start()

    @functools.cached_property
    def _parts_kernel(self) -> tuple[cupy.cuda.Function, int]:
        with self._device:
            function = self._module.get_function("kernel")
            return function.kernel, function.max_threads_per_block

    def _shape(self, kernel: str, games: int, threads: int) -> tuple[int, int]:
        """Blocks and threads. Blocks loop over their share of the games, so any shape is correct."""
        while kernel == "run" and threads > _WARP and games < threads * self._processors:
            threads //= 2  # a small batch runs fastest spread over all processors
        blocks, enough = -(-games // threads), _BLOCKS_PER_PROCESSOR * self._processors
        # Each block pays for its report to the history, so a busy device is better off with fewer.
        if kernel == "record":
            blocks = min(-(-blocks // _FLAGS_PER_THREAD), enough)
        elif kernel == "step" and blocks > 2 * enough and self.facts().tile_bytes <= _LIGHT_TILE:
            blocks = -(-blocks // 2)
        return max(1, min(blocks, abi.MAX_BLOCKS)), threads


class CudaBackend(Backend):
    xp = cupy
    launch_steps = abi.GPU_LAUNCH_STEPS

    def __init__(self, index: int | None) -> None:
        self._device = cupy.cuda.Device(index)
        model = runtime.getDeviceProperties(self._device.id)["name"].decode()
        nvrtc.version()  # fails here, where the error can say what to install, if NVRTC is missing
        self.name = f"cuda:{self._device.id}"
        self.enough_parts = 4 * _BLOCKS_PER_PROCESSOR * self._device.attributes["MultiProcessorCount"]
        self.description = f"{self.name} ({model})"

    def build(
        self, kernels: str | Path, defines: Mapping[str, object], parts: list[headers.Header]
    ) -> Program:
        file = kernels if isinstance(kernels, Path) else headers.KERNELS / "cuda" / f"{kernels}.cu"
        source = headers.assemble(defines, parts, file)
        return CudaProgram(nvrtc.compile_cubin(source, self._device.compute_capability), self._device)

    def current(self) -> contextlib.AbstractContextManager[object]:
        return cupy.cuda.Device(self._device.id)  # type: ignore[no-any-return]

    def free_bytes(self) -> int:
        with self._device:
            return int(self._device.mem_info[0] + cupy.get_default_memory_pool().free_bytes())

    def zeros(self, size: int) -> Array:
        with self._device:
            return cupy.zeros(size, np.uint8)

    def clear(self, array: Array) -> None:
        with self._device:
            array.data.memset_async(0, array.nbytes)

    def address(self, array: Array) -> int:
        return array.data.ptr  # type: ignore[no-any-return]

    def adopt(self, name: str, array: object) -> Array:
        if isinstance(array, cupy.ndarray):
            adopted: Array = array
        elif is_on_gpu(array):
            adopted = cupy.asarray(array)
        else:
            return as_host_array(name, array)
        if adopted.data.device_id != self._device.id and adopted.size:
            raise ValueError(f"{name} must be on {self.name}, not on cuda:{adopted.device.id}")
        return adopted

    def send(self, array: Array) -> Array:
        if not isinstance(array, np.ndarray):
            return array
        with self._device:
            sent = cupy.empty(array.shape, array.dtype)
            sent.set(array)
            return sent

    def fetch(self, array: Array) -> Array:
        with self._device:
            return array.get()

    def wait(self) -> None:
        with self._device:
            get_current_stream().synchronize()

    def mirror(self, array: Array) -> tuple[Array, Launch]:
        copy = cupyx.empty_like_pinned(array)

        def refresh() -> None:
            with self._device:
                array.get(out=copy)

        return copy, refresh
