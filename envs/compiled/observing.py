"""Hands the caller of a vector environment its observations as NumPy arrays and strings, step after step."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.backends.base import Program


class Observer:
    """A call gives what the boards then hold."""

    def __init__(self, program: Program, space: gymnasium.Space[Any], boards: Any, copies: bool) -> None:
        leaves = [
            (packing.at(boards, path, ""), packing.is_text(leaf)) for path, leaf in packing.leaves(space)
        ]
        self._arrays = [array for array, is_text in leaves if not is_text]
        self._texts = {place: _Strings(array) for place, (array, is_text) in enumerate(leaves) if is_text}
        self._places, self._copies = packing.nested(space, iter(range(len(leaves)))), copies
        texts = [array for array, is_text in leaves if is_text]
        self._copier = program.row_copier(self._arrays * copies, texts)
        self.is_plain = not (self._copier or texts)  # NumPy's own copies will then do.

    def __call__(self) -> Any:
        copies, has_changed = (
            self._copier() if self._copier else ([each.copy() for each in self._arrays if self._copies], True)
        )
        parts: list[Any] = copies or [*self._arrays]
        for place, text in self._texts.items():
            parts.insert(place, text.updated() if has_changed else text.strings)
        return packing.mapped(parts.__getitem__, self._places)


class _Strings:
    """Decodes only the rows that have changed, which on most steps are none."""

    def __init__(self, padded: NDArray[np.uint8]) -> None:
        self._padded, self._decoded = padded, bytes(padded.size)
        self._texts = np.full(len(padded), "", object)
        self.strings: tuple[str, ...] = tuple(self._texts)

    def updated(self) -> tuple[str, ...]:
        if (new := self._padded.tobytes()) != self._decoded:
            row = f"S{self._padded.shape[1]}"
            changed = np.flatnonzero(np.frombuffer(new, row) != np.frombuffer(self._decoded, row))
            self._texts[changed] = packing.decoded(self._padded[changed])
            self._decoded, self.strings = new, tuple(self._texts.tolist())
        return self.strings
