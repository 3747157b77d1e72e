"""A game's options in a file.

In Python they go to `__init__`, which may take any string for a path. So a file holds only numbers, in
arrays, lists and tuples, and None. Of another option it holds a description, and the caller gives it again.
"""

from typing import Any, NamedTuple

import numpy as np

from vecsim.compiler.header import described
from vecsim.compiler.headers import Header
from vecsim.storage.migrations import Tree


class Missing(NamedTuple):
    description: str


def stored(game: Header) -> Tree:
    tree = {}
    for name, value in game.options.items():
        try:
            tree[name] = _encoded(value, is_inner=False)
        except TypeError:
            if name not in game.defaults or not _is_same(value, game.defaults[name]):
                tree[name] = {"missing": described(value)}
    return tree


def restored(tree: Tree) -> dict[str, Any]:
    """It raises on anything that `stored` does not write."""
    return {
        name: Missing(str(value["missing"]))
        if isinstance(value, dict) and "missing" in value
        else _decoded(value)
        for name, value in tree.items()
    }


def _is_same(value: object, default: object) -> bool:
    return value is default or (isinstance(value, str) and isinstance(default, str) and value == default)


def _is_plain(value: object) -> bool:
    return value is None or type(value) in (bool, int, float)


def _is_array(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "biuf"


def _encoded(value: Any, is_inner: bool = True) -> Any:
    if _is_plain(value) or (_is_array(value) and not is_inner):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biuf" and _is_plain(value.item()):
        return {"number": value.item(), "dtype": value.dtype.name}
    if type(value) in (list, tuple):
        return {type(value).__name__: [_encoded(item) for item in value]}
    raise TypeError


def _decoded(value: Any) -> Any:
    match value:
        case {"list": list(items)}:
            return [_decoded(item) for item in items]
        case {"tuple": list(items)}:
            return tuple(map(_decoded, items))
        case {"number": number, "dtype": dtype} if np.dtype(dtype).kind in "biuf":
            return np.dtype(dtype).type(number)
    if not (_is_plain(value) or _is_array(value)):
        raise ValueError(f"an option is {value!r}")
    return value
