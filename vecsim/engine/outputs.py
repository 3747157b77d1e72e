"""A simulator's output arrays. They share one allocation, so that one copy brings all to the host."""

import math

import numpy as np
from numpy.typing import DTypeLike

from vecsim.engine import abi
from vecsim.engine.abi import Array

_ALIGNMENT = 256


class Layout:
    def __init__(self, facts: abi.Facts, games: int, for_gymnasium: bool) -> None:
        rows: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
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
            rows |= {"final_legal": rows["legal"], "ended": rows["terminated"]}
        self.size = 0
        self._places: dict[str, tuple[slice, DTypeLike, tuple[int, ...]]] = {}
        for name, (dtype, shape) in rows.items():
            end = self.size + games * math.prod(shape) * np.dtype(dtype).itemsize
            self._places[name] = slice(self.size, end), dtype, (games, *shape)
            self.size = end + -end % _ALIGNMENT

    def pointers(self, address: int) -> abi.OutputPointers:
        return abi.OutputPointers(
            **{name: address + place.start for name, (place, *_) in self._places.items()}
        )

    def views(self, memory: Array) -> dict[str, Array]:
        return {
            name: memory[place].view(dtype).reshape(shape)
            for name, (place, dtype, shape) in self._places.items()
        }
