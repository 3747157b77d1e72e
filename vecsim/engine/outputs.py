"""A simulator's output arrays. They share one allocation, so that one copy brings all to the host."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from vecsim import checks
from vecsim.arrays import Array
from vecsim.backends.base import Backend, Launch
from vecsim.kernels import abi

_ALIGNMENT = 256
_WIDEST_STORE = 16  # bytes


class _Place(NamedTuple):
    start: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    row_bytes: int


class Layout:
    def __init__(self, facts: abi.Facts, games: int, for_gymnasium: bool) -> None:
        rows: dict[str, tuple[type, tuple[int, ...]]] = {
            "boards": (np.int8, facts.shape),
            "legal": (np.bool_, (facts.actions,)),
            "players": (np.int8, ()),
            "scores": (np.int32, ()),
            "turns": (np.int32, ()),
            "rewards": (np.float32, ()),
            "terminated": (np.bool_, ()),
            "truncated": (np.bool_, ()),
            "final_boards": (np.int8, facts.shape),
            "final_scores": (np.int32, ()),
            "final_turns": (np.int32, ()),
        }
        if for_gymnasium:
            rows |= {
                "final_legal": rows["legal"],
                "final_players": rows["players"],
                "ended": rows["terminated"],
            }
        self.size = 0
        self.places: dict[str, _Place] = {}
        self.unwritten = {"players"} if facts.players == 1 else set()  # it stays all zeros
        for name, (kind, shape) in rows.items():
            row_bytes = math.prod(shape) * np.dtype(kind).itemsize
            self.places[name] = _Place(self.size, np.dtype(kind), (games, *shape), row_bytes)
            self.size += games * row_bytes
            self.size += -self.size % _ALIGNMENT


class Outputs:
    """`arrays` are what the user sees, and `refresh` brings them up to date after a launch."""

    def __init__(self, backend: Backend, layout: Layout, on_host: bool) -> None:
        self._backend, self._places = backend, layout.places
        self.memory = backend.zeros(layout.size)
        self.pointers = abi.OutputPointers(
            **{
                name: backend.address(self.memory) + place.start
                for name, place in layout.places.items()
                if name not in layout.unwritten
            }
        )
        self._is_mirrored = on_host and backend.xp is not np
        shown, fetch = backend.mirror(self.memory) if self._is_mirrored else (self.memory, None)
        self.arrays = {name: backend.show(array) for name, array in self.views_of(shown).items()}
        self.refresh = fetch or backend.write_notice(self.arrays.values())

    def views_of(self, memory: Array) -> dict[str, Array]:
        return {
            name: memory[start : start + shape[0] * row_bytes].view(dtype).reshape(shape)
            for name, (start, dtype, shape, row_bytes) in self._places.items()
        }

    def launch_into(self, out: Mapping[str, Array], batch: abi.Batch, launch: Launch) -> None:
        """Launches with the caller's arrays in place of some of these."""
        if not isinstance(out, Mapping):
            raise TypeError(
                f"out must be a dict of arrays, such as {{'boards': array}}, not {type(out).__name__}"
            )
        targets = {name: self._checked(name, array) for name, array in out.items()}
        pointers = batch.out
        try:
            for name, target in targets.items():
                if not self._is_mirrored:
                    setattr(pointers, name, self._backend.address(target))
            launch()
        finally:
            batch.out = self.pointers
            self.refresh()
        if self._is_mirrored:
            self._copy_on_host(targets)
        self._backend.write_notice(out.values())()

    def _checked(self, name: str, array: Array) -> Array:
        backend, label = self._backend, f"out[{name!r}]"
        _, dtype, shape, row_bytes = self._places[checks.one_of("a name in out", name, self._places)]
        target = backend.borrow(label, array, to_write=True)
        if backend.xp is not np and isinstance(target, np.ndarray) != self._is_mirrored:
            home = "in host memory" if self._is_mirrored else f"on {backend.name}"
            raise TypeError(f"{label} must be {home}, like the simulator's own arrays")
        checks.like(label, target, dtype, shape)
        if not target.flags.c_contiguous:
            raise ValueError(f"{label} must be contiguous, as is `buffer[t]` of a buffer with time first")
        alignment = math.gcd(row_bytes, _WIDEST_STORE)
        if backend.xp is not np and not self._is_mirrored and backend.address(target) % alignment:
            raise ValueError(f"{label} must start at a multiple of {alignment} bytes, as a buffer's rows do")
        return target

    def _copy_on_host(self, targets: dict[str, Array]) -> None:
        ended = self.arrays["terminated"] | self.arrays["truncated"]
        for name, target in targets.items():
            rows = ended if name.startswith("final_") else ...
            target[rows] = self.arrays[name][rows]
