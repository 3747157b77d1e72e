"""Tells when a game or a policy is the same as one that has been translated before.

It errs on the side of telling them apart, which costs only a translation. fingerprints.py is for files.
"""

import enum
import functools
import hashlib
import marshal
import operator
import pickle
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.source.copying import GENERATORS, attributes_of, is_library, is_unseeded, parts_of

_MOST_DEFINITIONS = 1000  # beyond these it has strayed into a library, and translating is quicker
_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__annotations__", "_abc_impl")  # of a class


def digest_of(value: object) -> bytes | None:
    """Of all the data and code that it can reach, globals included. None if some of that cannot be read."""
    return Identity().add(value)


class Identity:
    """With `has_modules`, the user's modules count by name, and the caller adds what is read of them."""

    def __init__(self, has_modules: bool = False) -> None:
        self._digest = hashlib.sha256()
        self._reader = _Reader(types.SimpleNamespace(write=self._digest.update), has_modules)

    def add(self, value: object) -> bytes | None:
        """Gives the digest of all values so far."""
        try:
            self._reader.dump(value)
        except Exception:  # an object may refuse to be pickled with any error
            return None
        return self._digest.digest()

    def objects(self) -> list[Any]:
        """Gives all that it has met. If two digests are equal, their objects correspond in this order."""
        met = sorted(self._reader.memo.copy().values(), key=operator.itemgetter(0))
        return [each for _, each in met] + [each for each, _ in self._reader.arrays.values()]


class _Reader(pickle.Pickler):
    """Pickles the user's objects and definitions by what they hold, in a form that is never loaded."""

    def __init__(self, file: Any, has_modules: bool) -> None:
        super().__init__(file, 4)
        self._has_modules, self._definitions = has_modules, 0
        self.arrays: dict[int, tuple[object, object]] = {}  # by id: a list, and the array that stands for it

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and isinstance(base := value.base, np.ndarray):
            offset = value.ctypes.data - base.ctypes.data
            return _holding(base, offset, value.shape, value.strides, value.dtype, value.flags.writeable)
        if isinstance(value, GENERATORS) and is_unseeded(value):  # Compiled, it is keyed anew.
            return _holding(type(value))
        if isinstance(value, types.ModuleType):  # one of the user's is left to pickle, which refuses it
            return _holding(value.__name__) if self._has_modules or is_library(value) else NotImplemented
        if isinstance(value, types.FunctionType) and is_library(value):
            return _holding(value.__module__, value.__qualname__, _code_of(value), _cells_of(value))
        if not isinstance(value, type | types.FunctionType):
            return (
                _of_library_object(value)
                if is_library(type(value))
                else self._holding_packed(_of_object(value))
            )
        if isinstance(value, type) and is_library(value):
            return NotImplemented
        self._definitions += 1
        if self._definitions > _MOST_DEFINITIONS:
            raise pickle.PicklingError
        return self._holding_packed(_of_class(value) if isinstance(value, type) else _of_function(value))

    def _holding_packed(self, parts: tuple[Any, ...]) -> tuple[Any, ...]:
        """The last part has values by their names."""
        return _holding(*parts[:-1], {name: self._packed(value) for name, value in parts[-1].items()})

    def _packed(self, value: Any) -> object:
        """Pickle would take seconds over NumPy's own numbers in a long `list(array)`."""
        if type(value) not in (list, tuple) or not value or not isinstance(value[0], np.number):
            return value
        if len(set(map(type, value))) > 1:
            return value
        return self.arrays.setdefault(id(value), (value, (type(value), np.array(value))))[1]


def _holding(*parts: object) -> tuple[Any, ...]:
    """As an object's state, the parts may lead back to it."""
    return object, (), parts


def _of_library_object(value: Any) -> Any:
    """Pickle gives a method by its name alone, and refuses the other wrappers."""
    if isinstance(value, types.MethodType):
        return _holding(value.__func__, value.__self__)
    if isinstance(value, property):
        return _holding(value.fget, value.fset, value.fdel)
    if isinstance(value, functools.cached_property):
        return _holding(value.func)
    if isinstance(value, types.MappingProxyType):
        return _holding(dict(value))
    is_wrapper = isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info")
    return _holding(type(value).__name__, value.__wrapped__) if is_wrapper else NotImplemented


def _of_object(value: object) -> tuple[Any, ...]:
    if isinstance(value, enum.Enum):
        return type(value), attributes_of(value)
    if (parts := parts_of(value)) is None:
        raise pickle.PicklingError
    if is_unseeded(parts.attributes.get("_np_random")):  # gymnasium notes the system's seed beside it
        parts.attributes.pop("_np_random_seed", None)
    return type(value), *parts


def _of_class(kind: type) -> tuple[Any, ...]:
    own = {name: member for name, member in vars(kind).items() if name not in _BOOKKEEPING}
    return type(kind), kind.__qualname__, kind.__bases__, own


def _of_function(function: types.FunctionType) -> tuple[Any, ...]:
    names = sorted(set(_names_in(function.__code__)))
    named = {name: function.__globals__[name] for name in names if name in function.__globals__}
    imported = [sys.modules[name] for name in names if name in sys.modules]
    modules = [each for each in (*named.values(), *imported) if isinstance(each, types.ModuleType)]
    # A library's data may change too, as `os.environ` does.
    data = [vars(module).get(name) for module in modules for name in names]
    return (
        _code_of(function),
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
        _cells_of(function),
        imported,
        [each for each in data if each is not None and not callable(each)],
        named,
    )


def _code_of(function: types.FunctionType) -> bytes:
    return marshal.dumps(function.__code__, 2)  # later versions depend on reference counts


def _cells_of(function: types.FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, types.CodeType) else ()
