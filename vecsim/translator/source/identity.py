"""Tells when a game or a policy is the same as one that was translated before."""

import functools
import hashlib
import marshal
import pickle
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecsim.translator.source.authors import is_foreign

_MOST_DEFINITIONS = 1000  # beyond these it has strayed into a library, and translating is quicker


def digest_of(value: object) -> bytes | None:
    """Of all the data and code that it can reach, globals included. None if some of that cannot be read."""
    digest = hashlib.sha256()
    try:
        _Reader(types.SimpleNamespace(write=digest.update), 4).dump(value)
    except Exception:  # an object may refuse to be pickled with any error
        return None
    return digest.digest()


class _Reader(pickle.Pickler):
    """Pickles definitions by what they hold, in a form that is never loaded."""

    _definitions = 0

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):  # one of the user's is left to pickle, which refuses it
            return (str, (value.__name__,)) if _is_fixed(value.__name__) else NotImplemented
        if isinstance(value, np.ndarray) and isinstance(base := value.base, np.ndarray):
            offset = value.ctypes.data - base.ctypes.data
            return _holding(base, offset, value.shape, value.strides, value.dtype)
        if isinstance(value, property):
            return _holding(value.fget, value.fset)
        if isinstance(value, functools.cached_property):
            return _holding(value.func)
        if not isinstance(value, type | types.FunctionType):
            is_wrapper = isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info")
            return _holding(type(value).__name__, value.__wrapped__) if is_wrapper else NotImplemented
        if _is_fixed(value.__module__):
            return NotImplemented
        self._definitions += 1
        if self._definitions > _MOST_DEFINITIONS:
            raise pickle.PicklingError
        return _of_class(value) if isinstance(value, type) else _of_function(value)


def _holding(*parts: object) -> tuple[Any, ...]:
    """As an object's state, the parts may lead back to it."""
    return object, (), parts


def _is_fixed(module: str | None) -> bool:
    """Whether it is a library's or ours, and no game's."""
    package, _, name = (module or "").rpartition(".")
    if (package or name).partition(".")[0] == "vecsim":
        return package != "vecsim.games"
    return is_foreign(types.SimpleNamespace(__module__=module))


def _of_class(kind: type) -> tuple[Any, ...]:
    own = {
        name: member
        for name, member in vars(kind).items()
        if callable(member) or not name.startswith(("__", "_abc_"))
    }
    return _holding(kind.__qualname__, kind.__doc__, kind.__bases__, own)


def _of_function(function: types.FunctionType) -> tuple[Any, ...]:
    names = sorted(set(_names_in(function.__code__)))
    return _holding(
        marshal.dumps(function.__code__, 2),  # later versions depend on reference counts
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
        [cell.cell_contents for cell in function.__closure__ or ()],
        {name: function.__globals__[name] for name in names if name in function.__globals__},
        [sys.modules[name] for name in names if name in sys.modules],  # it may import them
    )


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, types.CodeType) else ()
