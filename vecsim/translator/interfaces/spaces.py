"""A game's spaces as the arrays that the engine has for them, and as C++ types."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from vecsim import packing
from vecsim.spec import Values
from vecsim.translator import ir
from vecsim.translator.cpp import printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Type
from vecsim.translator.types import numbers

_NARROW_BOARDS = ("bool", "int8", "uint8", "int16", "int32", "float32")
_BOARDS = (*_NARROW_BOARDS, "int64", "float64")
_LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
_MOST_AXES = 4  # of one of the engine's arrays


def of_observations(space: Any, is_exact: bool, widths: Mapping[packing.Path, int]) -> Values:
    """Unless they are to be exact, 64-bit types are narrowed. `widths` has the bytes of its strings."""
    found = dict(_leaves(space, "observation_space", takes_texts=True))
    texts = {path for path, leaf in found.items() if packing.is_text(leaf)}
    leaves = {
        path: _values(np.uint8, (widths.get(path, 1),), True, 0, 255)
        if path in texts
        else _of_leaf(leaf, is_exact)
        for path, leaf in found.items()
    }
    if (
        (only := leaves.get(()))
        and not texts
        and only.dtype.name in _BOARDS
        and len(only.shape) <= _MOST_AXES
    ):
        return only
    laid_out = packing.laid_out({path: (leaf.dtype, leaf.shape) for path, leaf in leaves.items()})
    parts = tuple(part._replace(is_text=part.path in texts) for part in laid_out)
    own = (found[path] if path in texts else leaf.space for path, leaf in leaves.items())
    stated = space if is_exact else _rebuilt(space, own)
    return Values(
        np.dtype(np.uint8), (packing.row_bytes(parts),), True, (0,), (255,), parts=parts, stated=stated
    )


def of_actions(space: Any, is_exact: bool, has_doubles: bool = False) -> Values:
    """With `has_doubles`, a Box of floats takes doubles whatever its own type."""
    leaves, stated = dict(_leaves(space, "action_space")), space if is_exact else None
    if isinstance(space, spaces.Discrete):
        if not ir.INT32.holds(int(space.start), int(space.start) + int(space.n)):
            raise Refusal("`action_space` must lie within the range of an int32")
        counted = _values(np.int32, (), False, 0, space.n - 1)
        return dataclasses.replace(counted, first=int(space.start), stated=space if space.start else stated)
    kinds = {leaf.dtype for leaf in leaves.values()}
    floats = {kind for kind in kinds if kind.kind == "f"}
    is_wide = has_doubles or floats != kinds or (is_exact and np.dtype(np.float64) in floats)
    dtype = np.int32 if not floats else np.float64 if is_wide else np.float32
    if () in leaves and 0 < len(space.shape) <= _MOST_AXES:
        values = _values(dtype, space.shape, bool(floats), *packing.bounds_of(space))
        return dataclasses.replace(
            values, stated=space if isinstance(space, spaces.Box) and not floats else stated
        )
    starts = itertools.accumulate((math.prod(leaf.shape) for leaf in leaves.values()), initial=0)
    parts = tuple(
        packing.Part(
            path, np.dtype(dtype) if leaf.dtype in floats and not is_wide else leaf.dtype, leaf.shape, start
        )
        for (path, leaf), start in zip(leaves.items(), starts, strict=False)
    )
    each = [
        _values(np.int32 if leaf.dtype not in floats else dtype, leaf.shape, True, *packing.bounds_of(leaf))
        for leaf in leaves.values()
    ]
    lows, highs = (np.concatenate([getattr(own, end).ravel() for own in each]) for end in ("low", "high"))
    return dataclasses.replace(
        _values(dtype, lows.shape, bool(floats), lows, highs), parts=parts, stated=space
    )


def size_of(values: Values) -> int:
    return sum(part.size for part in values.parts) or math.prod(values.shape)


def _leaves(space: Any, name: str, takes_texts: bool = False) -> list[tuple[packing.Path, Any]]:
    found = list(packing.leaves(space))
    for path, leaf in found or [((), space)]:
        is_numbers = isinstance(leaf, _LEAVES) and leaf.dtype is not None and all(leaf.shape or ())
        if not is_numbers and not (takes_texts and packing.is_text(leaf)):
            raise Refusal(
                f"`{name}`{packing.spelled('', path)} must be a Box, a Discrete, a MultiDiscrete or a "
                f"MultiBinary with some values, {'a space of strings, ' * takes_texts}or a Dict or a Tuple "
                f"of those, not {leaf!r}"
            )
    return found


def _of_leaf(leaf: Any, is_exact: bool) -> Values:
    dtype, is_discrete = leaf.dtype, isinstance(leaf, spaces.Discrete)
    if not is_exact and (
        dtype.name not in _NARROW_BOARDS or isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete)
    ):
        dtype = np.float32 if dtype.kind == "f" else np.int32
    values = _values(dtype, leaf.shape, not is_discrete, *packing.bounds_of(leaf))
    return dataclasses.replace(values, stated=leaf) if is_exact or (is_discrete and leaf.start) else values


def _rebuilt(space: Any, leaves: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _rebuilt(inner, leaves)) for key, inner in space.spaces.items()])
    return (
        spaces.Tuple([_rebuilt(each, leaves) for each in space.spaces])
        if isinstance(space, spaces.Tuple)
        else next(leaves)
    )


def _values(dtype: Any, shape: tuple[int, ...], is_box: bool, low: Any, high: Any) -> Values:
    kind = numbers.type_for(dtype)

    def listed(given: Any) -> tuple[Any, ...]:
        ends = np.ravel(given)
        ends = ends[:1] if (ends == ends[:1]).all() else ends
        return tuple(
            np.clip(ends.astype(float if kind.kind == "f" else object), *kind.range).astype(dtype).tolist()
        )

    return Values(np.dtype(dtype), tuple(map(int, shape)), is_box, listed(low), listed(high))


def tensor(kind: Type, shape: tuple[int, ...]) -> str:
    return f"Tensor<{type_name(kind)}, {', '.join(map(str, shape or (1,)))}>"


def is_plain_discrete(board: Values) -> bool:
    return not (board.shape or board.is_box or board.stated is not None)


def board_type(board: Values) -> str:
    if is_plain_discrete(board):
        return f"  using Board = Discrete<{board.highs[0] + 1}>;"
    plain = tensor(numbers.type_for(board.dtype), board.shape)
    if board.parts:
        return f"  struct alignas({packing.alignment(board.parts)}) Board : {plain} {{}};"
    return f"  using Board = {plain};"


def action_type(action: Values) -> list[str]:
    kind = numbers.type_for(action.dtype)
    tables = {"lows": (kind, action.lows), "highs": (kind, action.highs)}
    if action.is_box and any(part.dtype.kind != "f" for part in action.parts):
        tables["are_whole"] = (
            ir.BOOL_,
            tuple(part.dtype.kind != "f" for part in action.parts for _ in range(part.size)),
        )
    lines, ends = [], []
    for name, (own, listed) in tables.items():
        text = printer.numbers(listed, own, "    ")
        lines += [f"    constexpr {type_name(own)} {name}[] = {{{text}}};"] * (len(listed) > 1)
        ends.append(f"{name}[value]" if len(listed) > 1 else text)
    return [
        *(f"  using Action = {tensor(kind, action.shape)};", ""),
        *(
            "  static constexpr Bounds action_bounds(int value) {",
            *lines,
            f"    return {{{', '.join(ends)}}};",
            "  }",
        ),
    ]
