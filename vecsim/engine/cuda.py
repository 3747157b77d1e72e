"""The CUDA back end: CuPy memory, and kernels launched on CuPy's current stream."""

import ctypes
from collections.abc import Mapping
from pathlib import Path

import cupy
import cupyx
import numpy as np

from vecsim.engine import abi, headers, nvrtc
from vecsim.engine.abi import Array
from vecsim.engine.backend import Backend, Launch, Program, is_on_gpu
from vecsim.engine.cpu import as_host_array

_WARP = 32
_FLAGS_PER_THREAD = 16  # in record.cu
_KEEP_BOOKS = ("step", "run", "record")  # kernels whose first block does that, and plays no games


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
        device, current_device = self._device, cupy.cuda.runtime.getDevice
        with device:
            function = self._module.get_function(kernel)
            blocks, threads = self._shape(kernel, games, function.max_threads_per_block)
        grid, block, index = (blocks + (kernel in _KEEP_BOOKS),), (threads,), device.id
        # CuPy passes an array of one struct by value. This one shares the argument's memory.
        arguments = (
            np.frombuffer(memoryview(argument), np.dtype([("bytes", np.uint8, ctypes.sizeof(argument))])),
        )

        def launch() -> None:
            if current_device() == index:  # entering a device costs a good part of a launch
                function(grid, block, arguments)
            else:
                with device:
                    function(grid, block, arguments)

        return launch

    def _shape(self, kernel: str, work: int, threads: int) -> tuple[int, int]:
        """Blocks and threads. Warps loop over the games, so any shape gives the same results."""
        if kernel == "record":
            work = -(-work // _FLAGS_PER_THREAD)
        while kernel == "run" and threads > _WARP and work < threads * self._processors:
            threads //= 2  # a small batch runs fastest spread over all processors
        return max(1, min(-(-work // threads), abi.MAX_BLOCKS)), threads


class CudaBackend(Backend):
    xp = cupy

    def __init__(self, index: int | None) -> None:
        self._device = cupy.cuda.Device(index)
        model = cupy.cuda.runtime.getDeviceProperties(self._device.id)["name"].decode()
        nvrtc.version()  # fails here, where the error can say what to install, if NVRTC is missing
        self.name = f"cuda:{self._device.id}"
        self.description = f"{self.name} ({model})"

    def build(self, kernels: str, defines: Mapping[str, object], parts: list[headers.Header]) -> Program:
        source = headers.assemble(defines, parts, headers.KERNELS / "cuda" / f"{kernels}.cu")
        return CudaProgram(nvrtc.compile_cubin(source, self._device.compute_capability), self._device)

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
            raise ValueError(
                f"{name} must be on {self.name}, with the games, not on cuda:{adopted.device.id}"
            )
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
            cupy.cuda.get_current_stream().synchronize()

    def mirror(self, array: Array) -> tuple[Array, Launch]:
        copy = cupyx.empty_like_pinned(array)

        def refresh() -> None:
            with self._device:
                array.get(out=copy)

        return copy, refresh
