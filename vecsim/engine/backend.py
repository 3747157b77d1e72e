"""What the engine needs of a device: memory, a compiler, and a way to launch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from ctypes import Structure
from typing import Any

from vecsim.engine.abi import Array, Facts
from vecsim.engine.headers import Header

Launch = Callable[[], object]


class Program(ABC):
    """One compiled source file."""

    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    def bind(self, kernel: str, argument: Structure, games: int) -> Launch:
        """A call that launches the kernel with `argument` as it then is, on threads to suit `games`."""


class Backend(ABC):
    name: str  # "cpu" or "cuda:N"
    description: str  # for people
    xp: Any  # the device's array library
    launch_steps: int  # the most that one launch of `run` may play

    @abstractmethod
    def build(self, kernels: str, defines: Mapping[str, object], parts: list[Header]) -> Program:
        """Compiles this back end's source file of that name, after the `parts`, or finds it in the cache."""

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
    def adopt(self, name: str, array: object) -> Array:
        """The caller's array as one of this device, if it lives there, or else as one of NumPy."""

    @abstractmethod
    def send(self, array: Array) -> Array:
        """An adopted array on this device; a copy only if it was not."""

    @abstractmethod
    def fetch(self, array: Array) -> Array:
        """A NumPy copy of a contiguous array, once the work queued before is done."""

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


def is_on_gpu(array: object) -> bool:
    # Asking the type spares CuPy from building the interface, which takes microseconds.
    return hasattr(type(array), "__cuda_array_interface__") and not getattr(array, "is_cpu", False)
