"""The builtins that loop, and such methods of lists and tuples."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

from vecsim.translator.frontend.registry import translated
from vecsim.translator.library.prelude.directives import certain, in_any_order

_MISSING = object()


@translated(sum)
def sum_(items: Any, /, start: Any = 0) -> Any:
    for item in in_any_order(items):
        start = start + item
    return start


@translated(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@translated(any)
def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@translated(all)
def all_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _best(arguments: Any, key: Any, default: Any, is_max: bool) -> Any:
    best = best_rank = None
    items = arguments if len(arguments) > 1 else arguments[0]
    for item in in_any_order(items) if key is None else items:
        rank = item if key is None else key(item)
        if best_rank is None or (rank > best_rank if is_max else rank < best_rank):
            best, best_rank = item, rank
    if best_rank is None:
        if default is _MISSING:
            raise ValueError("there is no minimum or maximum of nothing")
        return default
    return certain(best)


@translated(min)
def min_(*arguments: Any, key: Any = None, default: Any = _MISSING) -> Any:
    return _best(arguments, key, default, False)


@translated(max)
def max_(*arguments: Any, key: Any = None, default: Any = _MISSING) -> Any:
    return _best(arguments, key, default, True)


@translated(divmod)
def divmod_(one: Any, other: Any) -> tuple[Any, Any]:
    return one // other, one % other


def enumerated(items: Any, count: int) -> Iterator[Any]:
    for item in items:
        yield count, item
        count += 1


@translated(map, folds=False)
def map_(function: Any, *iterables: Any) -> Iterator[Any]:
    if len(iterables) == 1:
        for item in iterables[0]:
            yield function(item)
    else:
        for items in zip(*iterables, strict=False):
            yield function(*items)


@translated(filter, folds=False)
def filter_(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@translated(iter, folds=False)
def iter_(items: Any) -> Iterator[Any]:
    yield from items


@translated(next, folds=False)
def next_(items: Any, default: Any = _MISSING) -> Any:
    for item in items:
        return item
    if default is _MISSING:
        raise StopIteration
    return default


@translated(itertools.chain)
def chain(*iterables: Any) -> Iterator[Any]:
    for items in iterables:
        yield from items


@translated(itertools.product, folds=False)
def product(*iterables: Any, repeat: int = 1) -> Iterator[Any]:
    iterables = iterables * repeat
    if not iterables:
        yield ()
    else:
        for first in iterables[0]:
            for rest in product(*iterables[1:]):
                yield (first, *rest)


@translated(itertools.chain.from_iterable, folds=False)
def from_iterable(iterables: Any) -> Iterator[Any]:
    for items in iterables:
        yield from items


@translated(itertools.count, folds=False)
def count_(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


@translated(itertools.combinations)
def combinations(iterable: Any, r: int) -> Iterator[Any]:
    items = tuple(iterable)
    for places in itertools.combinations(range(len(items)), r):
        yield tuple(items[place] for place in places)


@translated(itertools.permutations)
def permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    items = tuple(iterable)
    for places in itertools.permutations(range(len(items)), r):
        yield tuple(items[place] for place in places)


@translated(itertools.pairwise)
def pairwise(iterable: Any) -> Iterator[Any]:
    items = list(iterable)
    for place in range(1, len(items)):
        yield items[place - 1], items[place]


@translated(itertools.accumulate, folds=False)
def accumulate(iterable: Any, func: Any = None) -> Iterator[Any]:
    total = None
    for item in iterable:
        total = item if total is None else total + item if func is None else func(total, item)
        yield certain(total)


@translated(functools.reduce, folds=False)
def reduce(function: Any, items: Any, *initial: Any) -> Any:
    total = None
    for item in chain(initial, items):
        total = item if total is None else function(total, item)
    if total is None:
        raise TypeError("there is nothing to reduce, and no initial value")
    return certain(total)


@translated(dict.fromkeys, folds=False)
def fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@translated("dict.setdefault()")
def setdefault(entries: Any, key: Any, default: Any = None) -> Any:
    if key not in entries:
        entries[key] = default
    return entries[key]


@translated("list.index()", "tuple.index()")
def index(items: Any, wanted: Any) -> int:
    for place, item in enumerate(items):
        if item == wanted:
            return place
    raise ValueError("that value is not in the sequence")


@translated("list.count()", "tuple.count()")
def count(items: Any, wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


@translated("list.remove()")
def remove(items: Any, wanted: Any) -> None:
    items.pop(items.index(wanted))


@translated("list.insert()")
def insert(items: Any, place: int, item: Any) -> None:
    place = max(0, place + len(items)) if place < 0 else min(place, len(items))
    items.append(item)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


@translated("list.reverse()")
def reverse(items: Any) -> None:
    for place in range(len(items) // 2):
        items[place], items[-1 - place] = items[-1 - place], items[place]


@translated("list.sort()")
def sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    """By insertion, which is stable, and the quickest for so few."""
    ranks = items if key is None else [key(item) for item in items]
    for start in range(1, len(items)):
        for place in range(start, 0, -1):
            if not (ranks[place - 1] < ranks[place] if reverse else ranks[place] < ranks[place - 1]):
                break
            items[place - 1], items[place] = items[place], items[place - 1]
            if key is not None:
                ranks[place - 1], ranks[place] = ranks[place], ranks[place - 1]


@translated(sorted)
def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    result = list(in_any_order(items) if key is None else items)
    result.sort(key=key, reverse=reverse)
    return result
