"""`itertools`, and the builtins that give iterators."""

import itertools
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import certain, is_known, refuse
from vecsim.translator.library.prelude.sequences import MISSING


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
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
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


@translated(itertools.count, folds=False)
def count_(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    if not all(isinstance(each, int | float | np.number | np.bool_) for each in (start, step)):
        refuse("itertools.count is compiled for real numbers")
    start = int(start) if type(start) is bool else start
    while True:
        yield start
        start = start + step


@translated(itertools.combinations)
def combinations(iterable: Any, r: int) -> Iterator[Any]:
    items = tuple(iterable)
    return _picked(items, itertools.combinations(range(len(items)), _constant(r)))


@translated(itertools.permutations)
def permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    items = tuple(iterable)
    return _picked(items, itertools.permutations(range(len(items)), _constant(r)))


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
