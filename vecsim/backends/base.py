"""What the engine needs of a device: memory, a compiler, and a way to launch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from ctypes import Structure
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.arrays import Array
from vecsim.compiler.headers import Header
from vecsim.kernels.abi import Facts

Launch = Callable[[], object]

AFTER_FORK = (
    "CUDA does not survive a fork, and the parent process had used it: "
    "start processes with multiprocessing.get_context('spawn'), or use device 'cpu'"
)


class Program(ABC):
    """One compiled source file."""

    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    def bind(self, kernel: str, argument: Structure, games: int) -> Launch:
        """A call that launches the kernel with `argument` as it then is, on threads to suit `games`."""

    @abstractmethod
    def run_parts(self, argument: Structure, elements: int) -> None:
        """Launches a kernel built on kernels/parts.h, which will look at about that many elements."""


class Backend(ABC):
    name: str  # "cpu" or "cuda:N"
    description: str  # for people
    xp: Any  # the device's array library
    enough_parts: int  # to share work out evenly over the device
    launch_steps: int  # the most that one launch of `run` may play

    @abstractmethod
    def build(self, kernels: str | Path, defines: Mapping[str, object], parts: list[Header]) -> Program:
        """Compiles the `parts` and then the kernels: a file, or this back end's own of that name."""

    @abstractmethod
    def current(self) -> AbstractContextManager[object]:
        """A context in which the array library works on this device, and on this back end's stream."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def zeros(self, size: int) -> Array:
        """That many bytes, aligned for any access."""

    @abstractmethod
    def clear(self, array: Array) -> None: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def adopt(self, name: str, array: object, to_write: bool = False) -> Array:
        """The caller's array as one of this device, if it lives there, or else as one of NumPy."""

    def borrow(self, name: str, array: object, to_write: bool = False) -> Array:
        """Like `adopt`, for the next launch only. It has a shape, dtype, stride, flags and an `address`."""
        return self.adopt(name, array, to_write)

    def show(self, array: Array) -> Array:
        """The same memory in the user's array library."""
        return array

    def duplicate(self, shown: Array) -> Array:
        if isinstance(shown, np.ndarray):
            return shown.copy()
        with self.current():
            return shown.copy()

    def as_int8(self, shown: Array) -> Array:
        return shown.view(np.int8)

    def write_notice(self, shown: Iterable[Array]) -> Launch:
        """A call that tells the user's library that a kernel has written these."""
        return _nothing

    @abstractmethod
    def send(self, array: Array) -> Array:
        """An adopted array on this device; a copy only if it was not."""

    def write(self, array: Array, values: Array) -> None:
        """Fills an array of this device from one of NumPy."""
        with self.current():
            array[...] = self.send(values)

    @abstractmethod
    def fetch(self, array: Array) -> Array:
        """A NumPy copy, once the work queued before is done."""

    @abstractmethod
    def mirror(self, array: Array) -> tuple[Array, Launch]:
        """The array as NumPy sees it, and a call that brings that up to date."""

    @abstractmethod
    def wait(self) -> None: ...

    def require(self, size: int, purpose: str, remedy: str) -> None:
        if size > (free := self.free_bytes()):
            raise MemoryError(
                f"{purpose} need {size / 2**30:,.1f} GiB of memory, "
                f"but {self.name} has only {free / 2**30:,.1f} GiB; {remedy}"
            )


def _nothing() -> None:
    pass
