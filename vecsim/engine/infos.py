"""Reads the rows of bytes in which kernels/sinks/infos.h writes an Env's infos."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.arrays import Array
from vecsim.compiler.headers import PythonEnv
from vecsim.packing import Convert, Path

Info = dict[Any, Any]


class _Entry(NamedTuple):
    key: Any
    flag: str  # the key of `is_there`
    is_there: Any
    value: Any  # an array, or the entries of a dict
    is_text: bool


class Infos:
    """Views each key of some rows, which may be of any library."""

    def __init__(self, game: PythonEnv, rows: Array, view: Convert) -> None:
        self._arrays = {part.path: part.in_bytes(rows, view) for part in game.translation.infos}
        self._texts, self._entries = game.facts.texts, []
        self._entries = self._within(())

    def _within(self, path: Path) -> list[_Entry]:
        keys = dict.fromkeys(each[len(path)] for each in self._arrays if each[: len(path)] == path)
        flags = {f"_{key}" for key in keys}  # An empty dict has only a flag.
        keys |= {str(key)[1:]: None for key in keys if str(key)[:1] == "_" and key not in flags}
        return [
            _Entry(
                key,
                f"_{key}",
                flag,
                self._arrays[own] if own in self._arrays else self._within(own),
                own in self._texts,
            )
            for key in keys
            if (flag := self._arrays.get((*(own := (*path, key))[:-1], f"_{key}"))) is not None
        ]

    def whole(self, own: Callable[[Any], Any], rows: Any = None, entries: list[_Entry] | None = None) -> Info:
        """Gives every key, since a look at the flags would wait for a GPU. Only `rows` count, if given."""
        info = {}
        for key, flag, is_there, value, _ in self._entries if entries is None else entries:
            info[key] = self.whole(own, rows, value) if type(value) is list else own(value)
            info[flag] = own(is_there) if rows is None else is_there & rows
        return info

    def present(
        self, own: Callable[[Any], Any], rows: Any = None, entries: list[_Entry] | None = None
    ) -> Info:
        """Gives the keys that some environment has, as gymnasium does. The arrays must be NumPy's."""
        info = {}
        for key, flag, is_there, value, is_text in self._entries if entries is None else entries:
            is_there = is_there.copy() if rows is None else is_there & rows
            if not np.count_nonzero(is_there):
                continue
            if type(value) is list:
                info[key] = self.present(own, rows, value)
            elif is_text:
                info[key] = np.where(is_there, packing.decoded(value), None)  # type: ignore[call-overload]
            else:
                info[key] = own(value) if rows is None else (value.T * rows).T
            info[flag] = is_there
        return info

    def each(self, rows: NDArray[np.intp], entries: list[_Entry] | None = None) -> list[Info]:
        """Gives a dict for each of those environments, as a single one would return it."""
        infos: list[Info] = [{} for _ in rows]
        for key, _, is_there, value, is_text in self._entries if entries is None else entries:
            own = rows[places := np.flatnonzero(is_there[rows])]
            if type(value) is list:
                values: Any = self.each(own, value)
            else:
                values = (
                    packing.decoded(value[own])
                    if is_text
                    else value[own]
                    if value.ndim > 1
                    else value[own].tolist()
                )
            for place, item in zip(places.tolist(), values, strict=True):
                infos[place][key] = item
        return infos
