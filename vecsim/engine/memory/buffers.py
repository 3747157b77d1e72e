"""A simulator's arrays. The outputs share one allocation, so that one copy brings them all to the host."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bfloat16, checks
from vecsim.arrays import Array, DeviceArray
from vecsim.backends import foreign
from vecsim.backends.base import Launch
from vecsim.engine.memory.context import Context
from vecsim.spec import ArraySpec

Shown = Callable[[], Array]

_ALIGNMENT = 256
_WIDEST_STORE = 16  # bytes


def size_of(arrays: Iterable[ArraySpec]) -> int:
    return sum(array.nbytes + -array.nbytes % _ALIGNMENT for array in arrays)


def _carve(memory: DeviceArray, arrays: list[ArraySpec]) -> dict[str, DeviceArray]:
    starts = itertools.accumulate((size_of([array]) for array in arrays), initial=0)
    return {
        array.name: memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        for array, start in zip(arrays, starts, strict=False)
    }


class Buffers:
    """Allocates the arrays that a build declares, and enters them into the kernels' argument.

    Attributes:
        on_device: every array, as the kernels write it.
        outputs: those that the user sees, in the user's library.
        refresh: brings the outputs up to date after a launch.
    """

    def __init__(self, context: Context, as_numpy: bool) -> None:
        backend, config, spec, batch, _ = context
        self._backend, self._batch, self._spec = backend, batch, spec
        self.specs = config.array_specs(spec, batch.games)
        self._declared = [array for array in config.arrays if array.name in self.specs]
        outputs, others = (
            [self.specs[array.name] for array in self._declared if array.is_output == wanted]
            for wanted in (True, False)
        )
        self._output_specs = {array.name: array for array in outputs}
        self._is_mirrored = as_numpy and backend.xp is not np
        memory, seen, fetch = self._allocate(size_of(outputs))
        self.on_device = _carve(memory, outputs) | _carve(backend.zeros(size_of(others)), others)
        self.outputs = {
            name: backend.arrays.export_output(array) for name, array in _carve(seen, outputs).items()
        }
        self.refresh = fetch or backend.arrays.write_notifier(self.outputs.values())

        self._slots = {array.name: slot for slot, array in enumerate(config.arrays)}
        self._addresses = dict.fromkeys(self._slots, 0)
        self._addresses |= {name: backend.address(array) for name, array in self.on_device.items()}
        if spec.players == 1:
            self._addresses["players"] = 0  # it stays all zeros
        words = [*self._addresses.values(), *config.numbers.values()]
        batch.arrays[: len(words)] = words
        self._final_masks_vary = backend.zeros(2)  # the second is for a caller's array, and always set
        backend.fill(self._final_masks_vary[1:], 1)
        batch.final_masks_vary = self._flag_address = backend.address(self._final_masks_vary)

    def _allocate(self, size: int) -> tuple[DeviceArray, DeviceArray, Launch | None]:
        """Gives bytes as the kernels write them and as the user sees them, and any call needed between."""
        if self._is_mirrored:
            return self._backend.mirrored_zeros(size)
        return (memory := self._backend.zeros(size)), memory, None

    def clear(self) -> None:
        for array in self._declared:
            self._backend.fill(self.on_device[array.name], array.fill)
        self._backend.fill(self._final_masks_vary[:1])

    def new_output(self, array: DeviceArray) -> Array:
        """Gives the user an array of the same kind as the outputs."""
        return (
            self._backend.to_host(array) if self._is_mirrored else self._backend.arrays.export_output(array)
        )

    def as_boards(self, exported: Array) -> Any:
        return self._spec.board.as_boards(exported, self._backend.arrays.view)

    def as_actions(self, exported: Array) -> Any:
        if not self._spec.action.parts:
            return exported
        with self._backend.current():
            return self._spec.action.as_actions(exported, self._backend.arrays.cast)

    def in_parts(self) -> dict[str, Any]:
        """Gives the outputs, with any Dict or Tuple of boards taken apart."""
        boards = (each.name for each in self._declared if each.is_output and each.item == "board")
        return self.outputs | {name: self.as_boards(self.outputs[name]) for name in boards}

    def shown(self, array: DeviceArray) -> Shown:
        """Returns a call that always gives the user one array, up to date with what kernels write."""
        return (
            self._showing(*self._backend.mirror(array)) if self._is_mirrored else self._showing(array, None)
        )

    def new_shown(self, array: ArraySpec) -> tuple[DeviceArray, Shown]:
        """A new array, and its `shown`."""
        memory, seen, fetch = self._allocate(size_of([array]))
        on_device, seen = (_carve(each, [array])[array.name] for each in (memory, seen))
        return on_device, self._showing(seen, fetch)

    def _showing(self, array: DeviceArray, fetch: Launch | None) -> Shown:
        seen = self._backend.arrays.export_output(array)
        refresh = fetch or self._backend.arrays.write_notifier([seen])

        def refreshed() -> Array:
            refresh()
            return seen

        return refreshed

    def read(self) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
        """The arrays that have a row per game, with that axis first, and the others."""
        by_game, others = {}, {}
        for name, array in self.on_device.items():
            if (axis := self.specs[name].game_axis) is None:
                others[name] = self._backend.to_host(array)
            else:
                by_game[name] = np.moveaxis(self._backend.to_host(array), axis, 0)
        return by_game, others

    def write(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Does the reverse of `read`."""
        for name, array in self.on_device.items():
            axis = self.specs[name].game_axis
            values = np.moveaxis(arrays[name], 0, axis) if axis else arrays[name]
            checks.like(name, values, array.dtype, array.shape)
            self._backend.write(array, values)
        self._backend.fill(self._final_masks_vary[:1], not np.all(arrays.get("final_legal", True)))
        self.refresh()

    def launch_into(self, out: Mapping[str, Array], launch: Launch) -> None:
        """Launches with the caller's arrays in place of some of the outputs."""
        targets = self.checked(out, self._output_specs)
        batch, pointers = self._batch, self._batch.arrays
        try:
            if not self._is_mirrored:
                for name, target in targets.items():
                    pointers[self._slots[name]] = self._backend.address(target)
                batch.final_masks_vary += "final_legal" in targets
            launch()
        finally:
            for name in targets:
                pointers[self._slots[name]] = self._addresses[name]
            batch.final_masks_vary = self._flag_address
            self.refresh()
        if self._is_mirrored:
            self._copy_on_host(targets)
        self._backend.arrays.write_notifier(out.values())()

    def checked(self, out: Mapping[str, Array], wanted: Mapping[str, ArraySpec]) -> dict[str, Any]:
        """The caller's arrays, as a launch takes them."""
        if not isinstance(out, Mapping):
            raise TypeError(
                f"out must be a dict of arrays, such as {{'boards': array}}, not {type(out).__name__}"
            )
        return {
            name: self._checked(name, array, wanted[checks.one_of("a name in out", name, wanted)])
            for name, array in out.items()
        }

    def _checked(self, name: str, array: Array, wanted: ArraySpec) -> Any:
        backend, label = self._backend, f"out[{name!r}]"
        values = self._spec.action if name == "actions" else self._spec.board
        if values.parts and name.endswith(("actions", "boards")):
            raise ValueError(f"out takes only single arrays, and {name} are {values.space}; copy their parts")
        if (is_bfloat16 := foreign.is_bfloat16(array)) != (wanted.dtype == bfloat16.BITS):
            given = getattr(array, "dtype", type(array).__name__)
            raise TypeError(f"{label} must be {self.outputs.get(name, wanted).dtype}, not {given}")
        if is_bfloat16:
            array, wanted = foreign.as_int16(array), wanted._replace(dtype=np.dtype(np.int16))
        target = backend.arrays.kernel_view(label, array, to_write=True)
        if backend.xp is not np and isinstance(target, np.ndarray) != self._is_mirrored:
            home = "in host memory" if self._is_mirrored else f"on {backend.name}"
            raise TypeError(f"{label} must be {home}, like the simulator's own arrays")
        checks.like(label, target, wanted.dtype, wanted.shape)
        if not target.flags.c_contiguous:
            raise ValueError(f"{label} must be contiguous, as is `buffer[t]` of a buffer with time first")
        row_bytes = math.prod(wanted.shape[(wanted.game_axis or 0) + 1 :]) * wanted.dtype.itemsize
        alignment = math.gcd(row_bytes, _WIDEST_STORE)
        if backend.xp is not np and not self._is_mirrored and backend.address(target) % alignment:
            raise ValueError(f"{label} must start at a multiple of {alignment} bytes, as a buffer's rows do")
        return target

    def _copy_on_host(self, targets: dict[str, NDArray[Any]]) -> None:
        ended = np.logical_or(self.outputs["terminated"], self.outputs["truncated"])
        for name, target in targets.items():
            rows = ended if name.startswith("final_") else ...
            target[rows] = self.outputs[name][rows]
