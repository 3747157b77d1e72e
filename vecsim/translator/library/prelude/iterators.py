"""`itertools`, and the builtins that give iterators."""

import functools
import itertools
import types
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.arena.primitives import (
    are_same,
    folded,
    followed,
    for_each,
    instead_of,
    model,
)
from vecsim.translator.library.prelude.directives import certain, is_known, refuse
from vecsim.translator.library.prelude.sequences import MISSING
from vecsim.translator.values.species import MODELS


def enumerated(items: Any, count: int) -> Iterator[Any]:
    for item in items:
        yield count, item
        count += 1


@translated(map, folds=False)
def map_(function: Any, items: Any, /, *others: Any) -> Iterator[Any]:
    if others:
        for each in zip(items, *others, strict=False):
            yield function(*each)
    else:
        for item in items:
            yield function(item)


@translated(filter, folds=False)
def filter_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@translated(iter, folds=False)
def iter_(items: Any, /) -> Iterator[Any]:
    yield from items


@translated(next, folds=False)
def next_(items: Any, default: Any = MISSING, /) -> Any:
    if isinstance(items, Sized) and not (
        is_known(items) and isinstance(items, tuple)
    ):  # as a constant one is
        refuse("`next` takes an iterator; call `iter` on this first")
    if is_stepped(items):
        return _next_of(items, default)
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
    return default


def is_stepped(items: Any) -> bool:
    return for_each(lambda own: folded(_has_own_next, type(own)), items)  # type: ignore[no-any-return]


def _has_own_next(kind: type) -> bool:
    return isinstance(getattr(MODELS.get(kind, kind), "__next__", None), types.FunctionType)


def _next_of(items: Any, default: Any) -> Any:
    try:
        return items.__next__()
    except StopIteration:
        if default is MISSING:
            raise
        return default


@translated(itertools.chain)
def chain(*iterables: Any) -> Iterator[Any]:
    return from_iterable(iterables)


@translated(itertools.chain.from_iterable, folds=False)
def from_iterable(iterables: Any, /) -> Iterator[Any]:
    for items in iterables:
        yield from items


@translated(itertools.product, folds=False)
def product(*iterables: Any, repeat: int = 1) -> Iterator[Any]:
    if repeat < 0:
        raise ValueError("`repeat` must not be negative")
    return tuples_of(*tuple(_as_it_is(items) for items in iterables) * repeat)


def _as_it_is(items: Any) -> Any:
    return items if isinstance(items, range) else tuple(items) if is_known(items) else list(items)


def tuples_of(*pools: Any) -> Iterator[Any]:
    if not pools:
        yield ()
    else:
        for first in pools[0]:
            for rest in tuples_of(*pools[1:]):
                yield (first, *rest)


def _first_count(start: Any, step: Any) -> Any:
    if not all(isinstance(each, int | float | np.number | np.bool_) for each in (start, step)):
        refuse("itertools.count is compiled for real numbers")
    return int(start) if type(start) is bool else start


@translated(itertools.count, folds=False)
def count_(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    start = _first_count(start, step)
    while True:
        yield start
        start = start + step


@instead_of(itertools.count)
@model(itertools.count)
class Count:
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self.value, self.step = _first_count(start, step), step

    def __next__(self) -> Any:
        value, self.value = self.value, self.value + self.step
        return value

    def __iter__(self) -> Iterator[Any]:
        while True:
            yield self.__next__()


@translated(itertools.groupby, folds=False)
def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    items, start = list(iterable), 0
    keys = items if key is None else [key(item) for item in items]
    for end in range(1, len(items) + 1):
        if end == len(items) or not are_same(keys[start], keys[end]):
            yield keys[start], iter(items[start:end])
            start = end


@translated(itertools.islice)
def islice(iterable: Any, first: Any, stop: Any = MISSING, step: Any = None, /) -> Iterator[Any]:
    start, stop = (0, first) if stop is MISSING else (first or 0, stop)
    if start < 0 or (stop is not None and stop < 0) or (step is not None and step < 1):
        raise ValueError("the indices of islice must not be negative, and its step must be positive")
    if stop is None or max(start, stop) > 0:
        for place, item in enumerate(iterable):
            if start <= place and (stop is None or place < stop) and (place - start) % (step or 1) == 0:
                yield item
            if stop is not None and place + 1 >= max(start, stop):
                return


@translated(itertools.combinations)
def combinations(iterable: Any, r: int) -> Iterator[Any]:
    items = tuple(iterable)
    if not is_known(len(items)):
        return _picked(items, _places(len(items), _constant(r), True))
    return _picked(items, itertools.combinations(range(len(items)), _constant(r)))


@translated(itertools.permutations)
def permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    items = tuple(iterable)
    if not is_known(len(items)):
        return _picked(items, _places(len(items), _constant(len(items) if r is None else r), False))
    return _picked(items, itertools.permutations(range(len(items)), _constant(r)))


def _places(count: int, length: int, must_rise: bool) -> Iterator[Any]:
    if not length:
        yield ()
        return
    for first in _places(count, length - 1, must_rise):
        for last in range(first[-1] + 1 if must_rise and first else 0, count):
            if must_rise or last not in first:
                yield (*first, last)


def columns(rows: Any) -> Iterator[Any]:
    """Does as `zip(*rows)`, where the number of rows depends on the game."""
    if len(rows):
        width = len(rows[0])
        for place in range(width if is_known(width) else min(len(row) for row in rows)):
            yield tuple([row[place] for row in rows])


MODELS["columns"] = columns


@model(functools.partial)
@dataclass(frozen=True, eq=False)
class Partial:
    func: Any
    args: tuple[Any, ...]
    named: tuple[tuple[str, Any], ...]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.func(*self.args, *arguments, **followed((*self.named, *keywords.items())))


@instead_of(functools.partial)
def _partial(function: Any, /, *arguments: Any, **keywords: Any) -> Partial:
    return Partial(function, arguments, tuple(keywords.items()))


def _constant(r: Any) -> Any:
    if not is_known(r):
        refuse("the length of these tuples must be a constant")
    return r


def _picked(items: Any, choices: Any) -> Iterator[Any]:
    for places in choices:
        yield tuple(items[place] for place in places)


@translated(itertools.pairwise)
def pairwise(iterable: Any, /) -> Iterator[Any]:
    items = list(iterable)
    for place in range(1, len(items)):
        yield items[place - 1], items[place]


@translated(itertools.accumulate, folds=False)
def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    last = None  # in a tuple, since an item may be None
    if initial is not None:
        last = (initial,)
        yield initial
    for item in iterable:
        if last is not None:
            item = certain(last)[0] + item if func is None else func(certain(last)[0], item)
        last = (item,)
        yield item
