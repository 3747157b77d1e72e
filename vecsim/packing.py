"""A kernel has one array for a game's observation or action. A Dict or a Tuple lies in that part by part."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Path = tuple[Hashable, ...]  # the keys and indices that lead to a part
Convert = Callable[[Any, np.dtype[Any]], Any]  # takes an array of any library


class Part(NamedTuple):
    path: Path
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    start: int  # in a row of bytes, or among an action's values
    is_text: bool = False  # as UTF-8, padded with zeros

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def in_bytes(self, rows: Any, view: Convert = lambda array, dtype: array.view(dtype)) -> Any:
        """Views it in rows of bytes."""
        return self._shaped(view(rows[..., self.start : self.start + self.nbytes], self.dtype))

    def in_values(self, rows: Any, cast: Convert = lambda array, dtype: array.astype(dtype)) -> Any:
        """Copies it out of flat actions."""
        return self._shaped(cast(rows[..., self.start : self.start + self.size], self.dtype))

    def _shaped(self, array: Any) -> Any:
        return array.reshape((*array.shape[:-1], *self.shape))


def leaves(space: spaces.Space[Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields the spaces in it that are neither a Dict nor a Tuple."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        yield path, space
        return
    for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
        yield from leaves(inner, (*path, key))


def is_text(leaf: Any) -> bool:
    """Says whether the space is one of strings, such as a `Text`."""
    return getattr(leaf, "dtype", None) is not None and leaf.dtype.kind == "U"


def decoded(padded: NDArray[np.uint8]) -> NDArray[np.object_]:
    """Gives a string for each row of bytes. Most are alike, and are decoded once."""
    texts, places = np.unique(np.ascontiguousarray(padded).view(f"S{padded.shape[-1]}"), return_inverse=True)
    return np.array([text.decode() for text in texts], object)[places.reshape(padded.shape[:-1])]


def with_strings(space: spaces.Space[Any], tree: Any) -> Any:
    """Decodes the texts in one observation, or in a batch, of which gymnasium has them as a tuple."""
    parts = ((at(tree, path, ""), is_text(leaf)) for path, leaf in leaves(space))
    return nested(
        space, ((tuple if own.ndim > 1 else str)(decoded(own)) if is_own else own for own, is_own in parts)
    )


def bounds_of(space: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Gives the least and the greatest values of a leaf."""
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, int), np.ones(space.shape, int)
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.asarray(space.start), np.asarray(space.start + counts - 1)


def nested(space: spaces.Space[Any], values: Iterator[Any], as_dict: Callable[[Any], Any] = dict) -> Any:
    """Puts a value in the place of each of the space's leaves."""
    if isinstance(space, spaces.Dict):
        return as_dict({key: nested(inner, values, as_dict) for key, inner in space.spaces.items()})
    if isinstance(space, spaces.Tuple):
        return tuple([nested(inner, values, as_dict) for inner in space.spaces])
    return next(values)


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """Changes each array in some dicts and tuples."""
    if type(tree) is dict:
        return {key: mapped(change, part) for key, part in tree.items()}
    return tuple([mapped(change, part) for part in tree]) if type(tree) is tuple else change(tree)


def row(tree: Any, index: Any) -> Any:
    return mapped(lambda array: array[index], tree)


def at(tree: Any, path: Path, label: str) -> Any:
    """Finds a part in what a caller gave."""
    for depth, key in enumerate(path):
        is_in_sequence = isinstance(tree, tuple | list) and key in range(len(tree))
        if not (is_in_sequence or (hasattr(tree, "keys") and key in tree.keys())):  # noqa: SIM118
            raise ValueError(
                f"{spelled(label, path[:depth])} must be a dict or a tuple with the part {key!r}"
            )
        tree = tree[key]
    return tree


def spelled(label: str, path: Path) -> str:
    return label + "".join(f"[{key!r}]" for key in path)


def laid_out(forms: Mapping[Path, tuple[np.dtype[Any], tuple[int, ...]]]) -> tuple[Part, ...]:
    """Places them in a row of bytes. The widest lie first, so that each is aligned."""
    parts, start = {}, 0
    for path in sorted(forms, key=lambda path: -forms[path][0].itemsize):
        parts[path] = Part(path, *forms[path], start)
        start += parts[path].nbytes
    return tuple(parts[path] for path in forms)


def alignment(parts: Iterable[Part]) -> int:
    return max((part.dtype.itemsize for part in parts), default=1)


def row_bytes(parts: Sequence[Part]) -> int:
    size = sum(part.nbytes for part in parts)
    return size + -size % alignment(parts)
