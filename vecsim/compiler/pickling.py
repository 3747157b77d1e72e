"""Pickles that carry a user's classes and functions, where another process could not import them."""

import enum
import io
import pickle
import uuid
import weakref
from typing import Any

import cloudpickle

from vecsim.translator.source import copying

_alive: weakref.WeakValueDictionary[str, "Portable"] = weakref.WeakValueDictionary()


class Portable:
    """The base of objects that never change."""

    def __deepcopy__(self, _memo: object) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        _alive[token := uuid.uuid4().hex] = self
        Pickler(data := io.BytesIO()).dump(vars(self))
        return _revived, (token, type(self), data.getvalue())


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends the real attributes of the user's objects, which a class's own pickling may leave out.

    If one of them cannot be pickled, the class makes the object in its own way, and gets the others then.
    """

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if copying.is_library(kind) or isinstance(value, type | enum.Enum) or not copying.has_hooks(kind):
            return super().reducer_override(value)
        parts, attributes = copying.parts_of(value), copying.attributes_of(value)
        sent = {name: each for name, each in attributes.items() if _can_be_pickled(each)}
        if parts and len(sent) == len(attributes):
            making = copying.blank, (kind, parts.base, *parts.for_new)
            return *making, (parts.base, parts.for_init, sent), None, None, copying.fill
        return pickle.loads, (cloudpickle.dumps(value),), (None, (), sent), None, None, copying.fill


def _can_be_pickled(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:  # an object may refuse with any error
        return False
    return True


def _revived(token: str, kind: type[Portable], data: bytes) -> Portable:
    """Where it was pickled, loading would cut the methods of its classes off from their globals."""
    if (found := _alive.get(token)) is None:
        vars(found := object.__new__(kind)).update(pickle.loads(data))
    return found
