"""The form in which the kernels write what a player sees.

kernels/outputs/planes.h and kernels/outputs/casts.h make it.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vecsim import bfloat16, checks
from vecsim.spec import Spec, Values

_CPP_TYPES = {
    "bool": "bool",
    "int8": "i8",
    "uint8": "u8",
    "int16": "i16",
    "int32": "i32",
    "float16": "Float16",
    "bfloat16": "Bfloat16",
    "float32": "float",
}
_MOST_CELL_VALUES, _MOST_PLANE_VALUES, _MOST_BOARD_BYTES = 64, 1 << 17, 16384  # for default planes


@dataclass(frozen=True)
class Observation:
    kind: str = "board"
    dtype: str | None = None  # None for the kind's own

    @classmethod
    def of(cls, kind: str, dtype: Any) -> Self:
        """Makes one from the simulator's arguments."""
        return cls(
            checks.one_of("observation", kind, ("board", "planes")),
            None if dtype is None else checks.one_of("dtype", _name_of(dtype), _CPP_TYPES),
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that `of` takes."""
        return {"observation": self.kind, "dtype": self.dtype}

    @property
    def defines(self) -> dict[str, object]:
        wants_planes = self.kind == "planes"
        usual = "i8" if wants_planes else "BoardShape::Value"
        return {
            "WANTS_PLANES": int(wants_planes),
            "SHOWN_TYPE": _CPP_TYPES[self.dtype] if self.dtype else usual,
        }

    def applied_to(self, spec: Spec, planes: tuple[int, ...]) -> Spec:
        """The spec of a game's own board, in this form. `planes` is their shape, if the build found any."""
        board = spec.board
        if board.parts and self != Observation():
            raise ValueError(
                f"`observation` and `dtype` are for one array, and {spec.name} observes {board.space}"
            )
        if self.kind == "planes":
            if not planes:
                raise ValueError(
                    f"{spec.name} has no planes: it declares none, and {_why_no_default(board)}; "
                    "use observation='board'"
                )
            board = Values(np.dtype(np.int8), planes, True, (0,), (1,))
        if self.dtype and self.dtype != board.dtype.name:
            board = _cast(spec.name, board, self.dtype)
        if board is spec.board:
            return spec
        return dataclasses.replace(
            spec, board=board, own_board=spec.board, is_bfloat16=self.dtype == "bfloat16"
        )


def _name_of(dtype: Any) -> str:
    if (name := str(dtype).removeprefix("torch.")) in _CPP_TYPES:
        return name
    try:
        return str(np.dtype(dtype))
    except (TypeError, ValueError):
        return name


def _why_no_default(board: Values) -> str:
    if len(board.shape) != 2 or board.dtype.kind == "f":
        return f"its board is no 2-D grid of integers, but {board.dtype} of shape {board.shape}"
    low, high = int(min(board.lows)), int(max(board.highs))
    if high - low >= _MOST_CELL_VALUES:
        return f"its cells go from {low:,} to {high:,}, which is more than {_MOST_CELL_VALUES} values"
    if low == high == 0:
        return "its cells are always 0"
    return (
        f"default planes need a board of at most {_MOST_BOARD_BYTES:,} bytes, at most "
        f"{_MOST_PLANE_VALUES:,} values in all, and in a header a `board_bounds` that is constexpr"
    )


def _cast(game: str, board: Values, name: str) -> Values:
    if not board.is_box:
        raise ValueError(f"dtype is for a Box, and {game} observes a Discrete, which is {board.dtype}")
    dtype = np.dtype(np.float32 if name == "bfloat16" else name)
    if board.dtype.kind == "f" and dtype.kind != "f":
        raise ValueError(f"{game} observes floats, so dtype must be a type of float, not {name}")
    least, most = _range_of(dtype)
    # Many environments write the largest float for "no bound".
    ends = (end for end in (*board.lows, *board.highs) if abs(end) < float(np.finfo(np.float32).max))
    if not all(least <= end <= most for end in ends):
        raise ValueError(
            f"{game} observes values from {min(board.lows):,} to {max(board.highs):,}, "
            f"and dtype {name} holds only {least:,} to {most:,}"
        )
    with np.errstate(over="ignore"):
        bounds = (np.array(ends, board.dtype).astype(dtype) for ends in (board.lows, board.highs))
        lows, highs = (
            tuple((bfloat16.rounded(ends) if name == "bfloat16" else ends).tolist()) for ends in bounds
        )
    return Values(dtype, board.shape, True, lows, highs)


def _range_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind == "f":
        return -(most := math.floor(float(np.finfo(dtype).max))), most
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
