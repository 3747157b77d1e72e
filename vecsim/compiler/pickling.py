"""Pickles that carry a user's classes and functions, where another process could not import them."""

import pickle
import uuid
import weakref
from typing import Any

import cloudpickle

_alive: weakref.WeakValueDictionary[str, "Portable"] = weakref.WeakValueDictionary()


class Portable:
    """The base of objects that never change."""

    def __deepcopy__(self, _memo: object) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        _alive[token := uuid.uuid4().hex] = self
        return _revived, (token, type(self), cloudpickle.dumps(vars(self)))


def _revived(token: str, kind: type[Portable], data: bytes) -> Portable:
    """Where it was pickled, loading would cut the methods of its classes off from their globals."""
    if (found := _alive.get(token)) is None:
        vars(found := object.__new__(kind)).update(pickle.loads(data))
    return found
