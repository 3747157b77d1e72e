"""Checks of arguments, with errors that name the argument and say what it should be."""

import numbers
from collections.abc import Collection
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike


class _Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...


def whole_number(name: str, value: object, lowest: int, highest: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    number = int(value)
    if number < lowest or (highest is not None and number > highest):
        allowed = f"at least {lowest:,}" if highest is None else f"from {lowest:,} to {highest:,}"
        raise ValueError(f"{name} must be {allowed}, not {number:,}")
    return number


def real_number(name: str, value: object, lowest: float, highest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not lowest <= number <= highest:
        raise ValueError(f"{name} must be from {lowest:g} to {highest:g}, not {number:g}")
    return number


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def like(name: str, array: _Shaped, dtype: DTypeLike, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype:
        raise TypeError(f"{name} must be {np.dtype(dtype)}, not {array.dtype}")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")


def one_per_game(name: str, array: _Shaped, games: int) -> None:
    if array.shape != (games,):
        raise ValueError(f"{name} must have shape ({games},), one per game, not {array.shape}")
