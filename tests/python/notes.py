"""Brings any value out of compiled rules exactly, with its type, as a row of doubles in the state.

A description of a value is its type and its contents: a number, or a list of descriptions. An array's type
is its dtype and its shape, and its contents are plain numbers.
"""

import collections
import contextlib
import enum
import math
import warnings

import numpy as np

from vecsim.translator.library.prelude.directives import certain, is_known, refuse

_INTEGERS = tuple(np.dtype(f"{sign}{size}").type for sign in "iu" for size in (1, 2, 4, 8))
_NUMBERS = (bool, int, float, np.bool_, np.float32, np.float64, *_INTEGERS)
_LONG = (np.int64, np.uint64, np.longlong, np.ulonglong)  # A double does not hold these.
_CONTAINERS = (list, tuple, dict, set, frozenset, collections.deque)
_TYPES = (*_NUMBERS, *_CONTAINERS, np.ndarray, type, type(None))
_CODES = {kind: code for code, kind in enumerate(_TYPES)}
_CODES |= {np.longlong: _CODES[np.int64], np.ulonglong: _CODES[np.uint64]}  # A list of huge ints gives these.
_ROOM = 511
NO_ROOM = ("more than the log holds", None)


class Notes:
    """The part that is compiled."""

    def __init__(self):
        self.log, self.count = np.zeros(_ROOM + 1), 0

    def write(self, number):
        self.log[place := self.count] = number
        self.count = place + (place < _ROOM)

    def write_number(self, number):
        kind = type(number)
        if kind is int:
            self.write(int(number) >> 80)
            self.write(int(number) >> 32 & 2**48 - 1)
        elif kind in _LONG:
            self.write(int(number) >> 32)
        self.write(int(number) & 0xFFFFFFFF if kind is int or kind in _LONG else number)

    def write_all(self, array):
        for item in array:
            (self.write_all if array.ndim > 1 else self.write_number)(item)

    def note(self, value):
        if value is None:
            self.write(_CODES[type(None)])
        elif isinstance(value := certain(value), _NUMBERS) and not isinstance(value, enum.Enum):
            self.write(_CODES[type(value)])
            self.write_number(value)
        elif isinstance(value, np.ndarray):
            self.write(_CODES[np.ndarray])
            self.write(_CODES[value.dtype.type])
            self.write(value.ndim)
            for extent in value.shape:
                self.write(extent)
            self.write_all(value) if value.ndim else self.write_number(value.dtype.type(value))
        elif isinstance(value, _CONTAINERS):
            self.write(_CODES[tuple if isinstance(value, tuple) else type(value)])
            self.write(len(value))
            for item in _items(value):
                self.note(item)
        elif isinstance(value, np.dtype) or (isinstance(value, type) and value in _CODES):
            self.write(_CODES[type])
            self.write(_CODES[value if isinstance(value, type) else value.type])
        elif isinstance(value, enum.Enum):
            self.note(int(value))
        elif is_known(type(value)):
            refuse("this cannot be noted")
        else:  # What comes out of an arena is of one of several kinds, and each branch is translated.
            raise TypeError("this cannot be noted")


def _items(container):
    if isinstance(container, dict):
        return container.items()
    return sorted(container) if isinstance(container, (set, frozenset)) else container


def read_all(log, count):
    """The descriptions of what was noted."""
    numbers = iter(log[:count].tolist())

    def number(kind):
        if kind is int or kind in _LONG:
            return sum(int(next(numbers)) << shift for shift in (80, 32, 0)[kind is not int :])
        return next(numbers) if kind in (float, np.float32, np.float64) else int(next(numbers))

    def value(code):
        kind = _TYPES[int(code)]
        if kind is np.ndarray:
            dtype = _TYPES[number(None)]
            shape = tuple(number(None) for _ in range(number(None)))
            return (dtype, shape), [number(dtype) for _ in range(math.prod(shape))]
        if kind in _CONTAINERS:
            return kind, [value(next(numbers)) for _ in range(number(None))]
        if kind is type:
            return kind, _TYPES[number(None)]
        return kind, number(kind) if kind in _NUMBERS else None

    found = []
    with contextlib.suppress(StopIteration, RuntimeError):  # which a generator makes of it
        for code in numbers:
            found.append(value(code))
    return found + [NO_ROOM] * int(count >= _ROOM)


def read(log, count):
    return [*read_all(log, count), ("an incomplete note", log[:count])][0]


def described(value):
    if isinstance(value, np.ndarray | np.generic):
        kind = np.dtype(value.dtype.str).type  # np.longlong is np.int64
        items = (value.view(np.uint8) if kind is np.bool_ else value).ravel().tolist()
        return ((kind, value.shape), items) if isinstance(value, np.ndarray) else (kind, items[0])
    if isinstance(value, enum.Enum):
        return int, int(value)
    if isinstance(value, _CONTAINERS):
        return tuple if isinstance(value, tuple) else type(value), [described(item) for item in _items(value)]
    if isinstance(value, type | np.dtype):
        return type, value if isinstance(value, type) else np.dtype(value.str).type
    return type(value), int(value) if type(value) is bool else value


def leaves(value):
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def types_in(description):
    kind, contents = description
    if kind in _CONTAINERS:
        return frozenset().union(*map(types_in, contents))
    return frozenset([kind[0] if isinstance(kind, tuple) else kind])


def is_held(outcome):
    """Whether it is a result, of types and sizes that compiled rules have."""
    return not isinstance(outcome, Exception) and types_in(outcome) <= {*_TYPES} and _fits(outcome)


def _fits(description):
    kind, contents = description
    if kind in _CONTAINERS:
        return all(map(_fits, contents))
    return kind is not int or -(2**63) <= contents < 2**64


def is_same_error(wanted, found):
    """NumPy's own classes, such as AxisError, count as the builtin ones that they derive from."""
    is_numpys = type(wanted).__module__.startswith("numpy")
    return type(found) is type(wanted) or (is_numpys and isinstance(wanted, type(found)))


def is_too_large(wanted, error):
    """Whether compiled rules may stop with that OverflowError, which Python does not raise."""
    is_own = str(error).startswith(("this int has passed 128 bits", "compiled rules convert a float"))
    return is_own or (not isinstance(wanted, Exception) and not _fits(wanted))


@contextlib.contextmanager
def strict_casts():
    """NumPy leaves it to the processor what a float becomes that no integer holds. Here that raises."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore", invalid="warn"):
        warnings.filterwarnings("error", "invalid value encountered in cast")
        yield


def are_alike(wanted, found, ulps=0, heeds_zeros=True):
    if repr(wanted) == repr(found):
        return True
    (kind, contents), (other_kind, others) = wanted, found
    if kind != other_kind:
        return False
    if kind in _CONTAINERS:
        pairs = zip(contents, others, strict=False)
        return len(contents) == len(others) and all(are_alike(*pair, ulps, heeds_zeros) for pair in pairs)
    if not isinstance(kind, tuple):
        kind, contents, others = (kind,), [contents], [others]
    return all(_are_near(*pair, kind[0], ulps, heeds_zeros) for pair in zip(contents, others, strict=True))


def _are_near(one, other, kind, ulps, heeds_zeros):
    if ulps == math.inf or repr(one) == repr(other):
        return True
    if one == other:
        return not heeds_zeros
    if not (ulps and type(one) is type(other) is float and math.isfinite(one)):
        return False
    if kind is np.float32:  # NumPy's own are up to 4 units from the truth
        return abs(one - other) <= 2 * ulps * max(math.ulp(one) * 2**29, 2**-149)
    return abs(one - other) <= ulps * math.ulp(one)


def shown(outcome):
    if isinstance(outcome, Exception):
        return f"{type(outcome).__name__}({str(outcome).partition(', in game')[0][:90]})"
    return repr(outcome).replace("<class '", "").replace("'>", "").replace("numpy.", "")[:400]
