"""`heapq` and `bisect`. A heap's items end up where Python's would, since the rules may look at the list."""

import bisect
import heapq
from typing import Any

from vecsim.translator.frontend.calling.registry import translated


def _raise_item(heap: Any, top: int, place: int, item: Any) -> None:
    while place > top and item < (parent := heap[place - 1 >> 1]):
        heap[place], place = parent, place - 1 >> 1
    heap[place] = item


def _sink_item(heap: Any, top: int, item: Any) -> None:
    """The hole goes down to a leaf first, from which the item then rises."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[place], place = heap[child], child
    _raise_item(heap, top, place, item)


@translated(heapq.heappush, folds=False)
def heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _raise_item(heap, 0, len(heap) - 1, item)


@translated(heapq.heappop, folds=False)
def heappop(heap: Any, /) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


@translated(heapq.heapreplace, folds=False)
def heapreplace(heap: Any, item: Any, /) -> Any:
    first = heap[0]
    _sink_item(heap, 0, item)
    return first


@translated(heapq.heappushpop, folds=False)
def heappushpop(heap: Any, item: Any, /) -> Any:
    return heapreplace(heap, item) if heap and heap[0] < item else item


@translated(heapq.heapify, folds=False)
def heapify(heap: Any, /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink_item(heap, top, heap[top])


@translated(heapq.nsmallest, folds=False)
def nsmallest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key)[: max(n, 0)]


@translated(heapq.nlargest, folds=False)
def nlargest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def _place_for(a: Any, x: Any, lo: int, hi: Any, key: Any, is_right: bool) -> int:
    if lo < 0:
        raise ValueError("lo must be non-negative")
    low, high = int(lo), len(a) if hi is None else int(hi)
    while low < high:
        middle = (low + high) // 2
        rank = a[middle] if key is None else key(a[middle])
        low, high = (middle + 1, high) if (not x < rank if is_right else rank < x) else (low, middle)
    return low


@translated(bisect.bisect_left, folds=False)
def bisect_left(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return _place_for(a, x, lo, hi, key, False)


@translated(bisect.bisect_right, folds=False)
def bisect_right(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> int:
    return _place_for(a, x, lo, hi, key, True)


@translated(bisect.insort_left, folds=False)
def insort_left(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_place_for(a, x if key is None else key(x), lo, hi, key, False), x)


@translated(bisect.insort_right, folds=False)
def insort_right(a: Any, x: Any, lo: int = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_place_for(a, x if key is None else key(x), lo, hi, key, True), x)
