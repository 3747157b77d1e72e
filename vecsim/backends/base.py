"""What the engine needs of a device: memory, a stream, and a way to launch."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from ctypes import Structure
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends.cpu_copies import RowCopier
from vecsim.backends.interop import Interop, KernelView
from vecsim.compiler.base import Compiler, Unit
from vecsim.kernels import abi

Launch = Callable[[], object]

AFTER_FORK = (
    "CUDA does not survive a fork, and the parent process had used it: "
    "start processes with multiprocessing.get_context('spawn'), or use device 'cpu'"
)


class Program(ABC):
    """One compiled source file."""

    @abstractmethod
    def facts(self) -> abi.Facts: ...

    @abstractmethod
    def bind(self, kernel: str, argument: Structure, games: int) -> Launch:
        """A call that launches the kernel with `argument` as it then is, on threads to suit `games`."""

    def bind_parts(
        self,
        kernel: str,
        argument: Structure,
        blocks: int,
        threads: int,
        shared_bytes: int = 0,
        steps: int = 0,
    ) -> Launch:
        """The kernel must wait for earlier ones itself. It records `steps` rows. The rest is for a GPU."""
        return self.bind(kernel, argument, 0)

    def range_check(self, batch: abi.Batch) -> Callable[[], bool] | None:
        """A call that says whether the batch's input holds only actions, if it is quicker than NumPy."""
        return None

    def row_copier(self, copied: Sequence[NDArray[Any]], watched: Sequence[NDArray[Any]]) -> RowCopier | None:
        """There is one only where it would be quicker than NumPy."""
        return None

    @abstractmethod
    def run_parts(self, argument: Structure, elements: int) -> None:
        """Launches a kernel built on kernels/entries/parts.h, which will look at about that many elements."""


class Backend(ABC):
    name: str  # "cpu" or "cuda:N"
    description: str  # for people
    xp: Any  # the device's array library
    enough_parts: int  # to share work out evenly over the device
    launch_steps: int  # the most that one launch of `run` may play
    most_shared_bytes = 0  # of a block
    steps_launched = 0  # A GPU counts them generously, but cannot see those that a graph replays.
    notes_capture = False  # whether launches look out for a graph, which takes a little time
    was_captured = False  # a graph holds a launch, with the addresses that it then had
    compiler: Compiler
    arrays: Interop  # to and from the user's arrays
    _watchers: "tuple[weakref.WeakMethod[Callable[[], None]], ...]" = ()

    @abstractmethod
    def load(self, code: Path) -> Program: ...

    def program(self, unit: Unit) -> Program:
        return self.load(self.compiler.build(unit))

    def programs(self, *units: Unit) -> list[Program]:
        """Compiles them side by side."""
        with ThreadPoolExecutor() as threads:
            return list(map(self.load, threads.map(self.compiler.build, units)))

    @abstractmethod
    def current(self) -> AbstractContextManager[object]:
        """A context in which the array library works on this device, and on this back end's stream."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def zeros(self, size: int) -> DeviceArray:
        """Allocates that many bytes, aligned for any access."""

    def zeros_like(self, model: Any) -> DeviceArray:
        """The model is an array, or an `ArraySpec`."""
        array: DeviceArray = self.zeros(model.nbytes).view(model.dtype).reshape(model.shape)
        return array

    @abstractmethod
    def fill(self, array: DeviceArray, byte: int = 0) -> None:
        """The array must be contiguous."""

    @abstractmethod
    def address(self, array: KernelView) -> int: ...

    @abstractmethod
    def to_device(self, array: DeviceArray) -> DeviceArray:
        """Copies the array, unless it is here already. The caller may change the original at once."""

    def write(self, array: DeviceArray, values: NDArray[Any]) -> None:
        with self.current():
            array[...] = self.to_device(values)

    @abstractmethod
    def copier(self, target: DeviceArray, source: DeviceArray) -> Launch:
        """Returns a call that queues a copy between two contiguous arrays, and does not wait."""

    @abstractmethod
    def to_host(self, array: DeviceArray) -> NDArray[Any]:
        """Copies the array, once the work queued before is done."""

    @abstractmethod
    def mirror(self, array: DeviceArray) -> tuple[NDArray[Any], Launch]:
        """The array as NumPy sees it, and a call that brings that up to date."""

    def mirrored_zeros(self, size: int) -> tuple[DeviceArray, NDArray[Any], Launch]:
        """Allocates bytes with their `mirror`, for results that the host reads after every launch."""
        return (memory := self.zeros(size)), *self.mirror(memory)

    @abstractmethod
    def synchronize(self) -> None: ...

    def is_capturing(self) -> bool:
        """Says whether launches now go into a graph, where nothing can wait for them."""
        return False

    def recorded(self, work: Launch) -> Launch:
        """Gives a call that makes the launches of `work`. A GPU keeps their arguments as they are now."""
        return work

    def wait(self) -> None:
        self.synchronize()
        self.after_wait()

    def watch(self, check: Callable[[], None]) -> None:
        """A method to call whenever the host has waited for the device, for as long as its object lives."""
        self._watchers = (*self._watchers, weakref.WeakMethod(check))

    def after_wait(self) -> None:
        for watcher in self._watchers:
            if check := watcher():
                check()

    @abstractmethod
    def host_zeros(self, size: int) -> tuple[NDArray[Any], int]:
        """Allocates bytes on the host, and gives the address at which a kernel can read and write them."""

    def flag(self) -> tuple[NDArray[Any], int]:
        """Does what `host_zeros` does, for one word."""
        memory, address = self.host_zeros(4)
        return memory.view(np.uint32), address

    def require(self, size: int, purpose: str, remedy: str) -> None:
        if size > (free := self.free_bytes()):
            raise MemoryError(
                f"{purpose} need {size / 2**30:,.1f} GiB of memory, "
                f"but {self.name} has only {free / 2**30:,.1f} GiB; {remedy}"
            )
