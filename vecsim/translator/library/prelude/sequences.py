"""The builtins that loop, and such methods of lists, tuples and dicts."""

import functools
import math
import operator
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import certain, in_any_order, is_known, is_single

MISSING: Any = object()

# Python's `sum` makes up for the rounding of floats from 3.12 on, and later for that of ints among them.
_COMPENSATED = tuple(kind for kind in (float, int, bool) if sum([1e16, kind(1), -1e16]))


@translated(sum)
def sum_(items: Any, /, start: Any = 0) -> Any:
    if is_set(items) and not is_single() and any(_is_float(item) for item in in_any_order(items)):
        items = list(items)  # Their order matters.
    if _COMPENSATED and not is_single():
        return _compensated_sum(in_any_order(items), start)
    for item in in_any_order(items):
        start = start + item
    return start


def _compensated_sum(items: Any, total: Any) -> Any:
    """Follows Neumaier, as Python does until it meets a number that is not its own."""
    error, is_own = 0.0, type(total) is int or type(total) is float
    for item in items:
        if is_own and type(total) is float and type(item) in _COMPENSATED:
            larger, smaller = (total, float(item)) if abs(total) >= abs(item) else (float(item), total)
            total = larger + smaller
            error += larger - total + smaller
        elif type(item) in (bool, int, float):
            total = total + item
        else:
            total, error, is_own = _corrected(total, error) + item, 0.0, False
    return _corrected(total, error)


def _corrected(total: Any, error: float) -> Any:
    return total + error if error and type(total) is float and math.isfinite(error) else total


def is_set(value: Any) -> bool:
    return isinstance(value, set | frozenset)


def _is_float(value: Any) -> bool:
    return isinstance(value, float | np.floating)


@translated(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@translated(any)
def any_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@translated(all)
def all_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _best(arguments: Any, key: Any, default: Any, is_max: bool) -> Any:
    if not arguments or (len(arguments) > 1 and default is not MISSING):
        raise TypeError("give one iterable, perhaps with a default, or several values")
    items, best = arguments if len(arguments) > 1 else arguments[0], None
    for item in in_any_order(items) if key is None else items:
        rank = item if key is None else key(item)
        if best is None or (rank > certain(best)[-1] if is_max else rank < certain(best)[-1]):
            best = (item,) if key is None else (item, rank)
    if best is None:
        if default is MISSING:
            raise ValueError("there is no minimum or maximum of nothing")
        return default
    return certain(best)[0]


@translated(min)
def min_(*arguments: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(arguments, key, default, False)


@translated(max)
def max_(*arguments: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(arguments, key, default, True)


@translated(divmod)
def divmod_(one: Any, other: Any, /) -> tuple[Any, Any]:
    return one // other, one % other


@translated(functools.reduce, folds=False)
def reduce(function: Any, items: Any, initial: Any = MISSING, /) -> Any:
    total = None if initial is MISSING else (initial,)  # in a tuple, since it may itself be None
    for item in items:
        total = (item if total is None else function(certain(total)[0], item),)
    if total is None:
        raise TypeError("there is nothing to reduce, and no initial value")
    return certain(total)[0]


@translated(dict.fromkeys, folds=False)
def fromkeys(keys: Any, value: Any = None, /) -> Any:
    return {key: value for key in keys}  # noqa: C420


@translated("dict.setdefault()")
def setdefault(entries: Any, key: Any, default: Any = None, /) -> Any:
    if key not in entries:
        entries[key] = default
    return entries[key]


def has_nan(value: Any) -> bool:
    """Python's containers take a NaN as equal to the very same object, which we cannot tell apart."""
    if is_single():
        return False
    if isinstance(value, tuple | list):
        return any(has_nan(item) for item in value)
    return _is_float(value) and bool(value != value)


@translated("list.index()", "tuple.index()")
def index(items: Any, wanted: Any, start: int = 0, stop: int = MISSING, /) -> int:
    if stop is MISSING and is_known((items, wanted, start)) and start == 0:
        return operator.indexOf(items, wanted)
    first = 0 if is_known(start) and operator.index(start) == 0 else _within(items, start)
    last = None if stop is MISSING else _within(items, stop)
    for place, item in enumerate(items):
        if first <= place and (last is None or place < last) and wanted in (item,):
            return place
    raise ValueError("that value is not in the sequence")


def _within(items: Any, place: int) -> int:
    """Reads it as the end of a slice."""
    place = operator.index(place)
    return max(0, place + len(items)) if place < 0 else min(place, len(items))


@translated("list.count()", "tuple.count()")
def count(items: Any, wanted: Any, /) -> int:
    return sum(1 for item in items if wanted in (item,))


@translated("list.remove()")
def remove(items: Any, wanted: Any, /) -> None:
    items.pop(items.index(wanted))


@translated("list.insert()")
def insert(items: Any, place: int, item: Any, /) -> None:
    place = _within(items, place)
    items.append(item)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


@translated("list.reverse()")
def reverse(items: Any, /) -> None:
    for place in range(len(items) // 2):
        items[place], items[-1 - place] = items[-1 - place], items[place]


def require_order(ranks: Any) -> None:
    if len(ranks) > 1 and has_nan(ranks):  # Python's order then depends on its algorithm.
        raise ValueError("compiled rules cannot tell where Python's sort leaves a NaN; use np.sort")


@translated("list.sort()")
def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    """By insertion, which is stable, and the quickest for so few."""
    ranks, is_falling = items if key is None else [key(item) for item in items], operator.index(reverse) != 0
    require_order(ranks)
    for start in range(1, len(items)):
        for place in range(start, 0, -1):
            if not (ranks[place - 1] < ranks[place] if is_falling else ranks[place] < ranks[place - 1]):
                break
            items[place - 1], items[place] = items[place], items[place - 1]
            if key is not None:
                ranks[place - 1], ranks[place] = ranks[place], ranks[place - 1]


@translated(sorted)
def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    result = list(in_any_order(items) if key is None else items)
    result.sort(key=key, reverse=reverse)
    return result
