"""The fields of positions: checks of what users give, and a header's own.

kernels/entries/convert.cpp is its peer.
"""

from collections.abc import Collection, Mapping
from ctypes import Structure, c_char, c_int32, sizeof
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import DeviceArray
from vecsim.backends import devices
from vecsim.engine.memory.games import Games
from vecsim.kernels import abi
from vecsim.spec import Spec

_DESCRIBE, _TO_POSITIONS, _TO_STATES, _EXPLAIN = range(4)


class _Field(Structure):
    _fields_ = (("row", abi.ShapeFacts), *((name, c_int32) for name in ("offset", "flag", "low", "high")))


class _Answer(Structure):
    _fields_ = (
        ("position_bytes", c_int32),
        ("field_count", c_int32),
        ("fields", _Field * 32),
        ("text", c_char * 1024),
    )


_Conversion = abi.job("task", "first", "answer", "positions", "rows", "words", "memory", "is_refused")


class Start(NamedTuple):
    """Positions, as the kernel that starts from them takes them."""

    words: DeviceArray  # of each State
    memory: DeviceArray | None
    whole: NDArray[np.uint32] | None = None  # of a game in Python: the words of all its state, on the host


class HeaderFields:
    """Reads and checks a header's `Position`, which the host sees as a record."""

    def __init__(self, games: Games, spec: Spec) -> None:
        self._backend, self._games, self._players = games.backend, games, spec.players
        answer = self._ask(_DESCRIBE)
        if not answer.field_count:
            reason = (
                "its state holds more than a player is shown"
                if spec.hidden_information
                else "its header declares no `Position`"
            )
            raise ValueError(
                f"{spec.name} has no positions, as {reason}; `copy_games` and `save` work with any game"
            )
        names = [name.strip() for name in answer.text.decode().split(",")]
        self._fields: dict[str, _Field] = dict(zip(names, answer.fields, strict=False))
        self._bytes: int = answer.position_bytes
        self._record = np.dtype(
            {
                "names": names,
                "formats": [(field.row.dtype, field.row.shape) for field in self._fields.values()],
                "offsets": [field.offset for field in self._fields.values()],
                "itemsize": self._bytes,
            }
        )

    def read(self) -> dict[str, NDArray[Any]]:
        positions = self._backend.zeros(self._games.count * self._bytes)
        self._launch(_TO_POSITIONS, self._games.count, positions=positions)
        records = self._backend.to_host(positions).view(self._record)
        return {
            name: np.char.decode(records[name], "utf-8") if _is_text(field) else records[name].copy()
            for name, field in self._fields.items()
        }

    def states(self, given: Mapping[str, object], rows: NDArray[np.int64]) -> Start:
        """No game changes."""
        backend, games, count = self._backend, self._games, len(rows)
        packed = self._packed(given, rows)
        arrays = {
            "positions": backend.zeros_like(packed),
            "rows": backend.to_device(rows),
            "words": backend.zeros(4 * count * games.state_words),
            "memory": backend.zeros(count * games.memory.shape[1]).reshape(count, games.memory.shape[1]),
            "is_refused": backend.zeros(count),
        }
        backend.write(arrays["positions"], packed)
        self._launch(_TO_STATES, count, 0, **arrays)
        if (is_refused := backend.to_host(arrays["is_refused"])).any():
            first = int(is_refused.argmax())
            backend.fill(arrays["memory"])
            reason = self._ask(_EXPLAIN, first, **arrays).text.decode(errors="replace")
            raise impossible(rows, first, reason)
        return Start(arrays["words"], arrays["memory"])

    def _packed(self, given: Mapping[str, object], rows: NDArray[np.int64]) -> NDArray[np.uint8]:
        check_names(given, self._fields, "its fields are")
        packed = np.zeros((len(rows), self._bytes), np.uint8)
        records = packed.reshape(-1).view(self._record)
        for name, field in self._fields.items():
            if name not in given:
                if field.flag < 0:
                    raise ValueError(f"a position needs the field {name!r}")
                continue
            dtype, shape = field.row.dtype, field.row.shape
            if _is_text(field):
                records[name] = _texts(name, given[name], dtype.itemsize, rows)
            else:
                low, high = (0, self._players - 1) if name == "players" else (field.low, field.high)
                records[name] = numbers(
                    name, given[name], dtype, shape, rows, (low, high) if low <= high else None
                )
            if field.flag >= 0:
                packed[:, field.flag] = True
        return packed

    def _ask(self, task: int, first: int = 0, **arrays: DeviceArray) -> _Answer:
        answer = self._backend.zeros(sizeof(_Answer))
        self._launch(task, 1, first, answer=answer, **arrays)
        return _Answer.from_buffer_copy(self._backend.to_host(answer).tobytes())

    def _launch(self, task: int, count: int, first: int = 0, **arrays: DeviceArray) -> None:
        addresses = {name: self._backend.address(array) for name, array in arrays.items()}
        self._games.launch("convert", _Conversion(count=count, task=task, first=first, **addresses))


def impossible(rows: NDArray[np.int64], index: int, reason: str) -> ValueError:
    return ValueError(f"the position {_place(rows, index)} is impossible: {reason}")


def check_names(given: Mapping[str, object], known: Collection[str], introduction: str) -> None:
    if not isinstance(given, Mapping):
        raise TypeError(f"fields must be a dict, as `positions` gives one, not {type(given).__name__}")
    if unknown := [name for name in given if name not in known]:
        raise ValueError(
            f"a position has no field {unknown[0]!r}; {introduction}: {', '.join(known) or 'none'}"
        )


def shaped(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if values.shape != shape and not values.size == shape[0] == 0:
        raise ValueError(f"the field {name!r} must have shape {shape}, a row per game, not {values.shape}")
    return values.reshape(shape)


def numbers(
    name: str,
    given: Any,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    rows: NDArray[np.int64],
    bounds: tuple[float, float] | None = None,
) -> NDArray[Any]:
    """Each row must have that shape, and lie within the bounds, which are by default the type's.

    Integers that are within the bounds but pass the type come back as Python's.
    """
    label = f"the field {name!r}"
    try:
        values = devices.on_host(given)
    except ValueError as error:
        raise ValueError(f"{label}: {error}") from None
    are_integers = values.dtype.kind in "biu"
    if dtype.kind != "f" and not are_integers and isinstance(given, list | tuple):
        exact = np.array(given, object)  # NumPy makes floats of bitboards, if only some have the top bit
        if are_integers := all(isinstance(value, int | np.integer) for value in exact.flat):
            values = exact
    if not (are_integers or values.dtype.kind == dtype.kind == "f"):
        raise TypeError(
            f"{label} must be {'numbers' if dtype.kind == 'f' else 'integers'}, not {values.dtype}"
        )
    values = shaped(name, values, (len(rows), *shape))
    low, high = bounds or _bounds_of(dtype)
    finite = np.where(np.isfinite(values), values, 0) if values.dtype.kind == "f" else values
    for index in (finite.argmin(), finite.argmax()) if finite.size else ():
        if not low <= (end := finite.item(index)) <= high:
            raise ValueError(
                f"{label} {'' if bounds else f'is {dtype}, so it '}must be from {low:,} to {high:,}, "
                f"not {end:,}, as it is {_place(rows, int(index) // (values.size // len(rows)))}"
            )
    is_too_large = dtype.kind == "i" and values.size and int(values.max()) > _bounds_of(dtype)[1]
    return values.astype(object if is_too_large else dtype)


def _bounds_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return -(most := float(np.finfo(dtype).max)), most
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _is_text(field: _Field) -> bool:
    return bool(field.row.dtype.kind == "S")


def _texts(name: str, given: object, capacity: int, rows: NDArray[np.int64]) -> list[bytes]:
    texts = np.array(given, object)
    if not all(isinstance(text, str) for text in texts.flat):
        raise TypeError(f"the field {name!r} must be a list with a str for each game")
    encoded = [text.encode() for text in shaped(name, texts, (len(rows),))]
    for index, text in enumerate(encoded):
        if len(text) > capacity or 0 in text:
            raise ValueError(
                f"the field {name!r} holds at most {capacity:,} bytes, none of them zero, "
                f"and so not the text {_place(rows, index)}"
            )
    return encoded


def _place(rows: NDArray[np.int64], index: int) -> str:
    return f"for row {rows[index]}" + f" (row {index} of the fields)" * bool(rows[index] != index)
