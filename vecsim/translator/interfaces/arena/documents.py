"""A game's objects as a file holds them: JSON that has their values and the names of their classes.

A document is `{"status", "values", "objects"}`. A value is null, a string, or a list led by its kind.
An object is a list that starts with its class, and is named by its place among the objects.
"""

import collections
import functools
import itertools
import json
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.translator.interfaces.arena import reading
from vecsim.translator.interfaces.arena.reading import PARTS, Graph, Lapsed, Scope
from vecsim.translator.interfaces.arena.schema import Kind, Schema
from vecsim.translator.library.prelude.arena import sets
from vecsim.translator.library.prelude.arena.sets import Table
from vecsim.translator.source.copying import attributes_of
from vecsim.translator.types.numbers import TAGGED, type_for
from vecsim.translator.values.arena.products import key_of
from vecsim.translator.values.escaping import numbers_of
from vecsim.translator.values.heap import root_of
from vecsim.translator.values.kinds import UNBOUND
from vecsim.translator.values.numeric import scalars
from vecsim.translator.values.numeric.tables import is_plain_number
from vecsim.translator.values.species import Role, real_class

_CONTAINERS = {
    each.__name__: each
    for each in (
        list,
        dict,
        set,
        collections.deque,
        collections.Counter,
        collections.OrderedDict,
        collections.defaultdict,
    )
}
_NUMBERS = {str(each) if each.is_python else f"np.{each}": each for each in TAGGED}


def dumps(schema: Schema, graph: Graph) -> bytes:
    """Equal states give equal bytes."""
    try:
        return json.dumps(_Dumper(schema, graph).document, separators=(",", ":")).encode()
    except (KeyError, TypeError) as error:
        raise ValueError(f"the compiled rules have no room for this value: {error!r}") from None


def loads(schema: Schema, text: bytes, is_whole: bool = True) -> Graph:
    """It makes objects only of the compiled rules' classes, and runs none of their code but hashes."""
    try:
        graph = _Loader(schema, json.loads(text)).graph
    except (AttributeError, LookupError, OverflowError, RecursionError, StopIteration, TypeError) as error:
        raise ValueError(f"its objects are not this game's: {error!r}") from None
    if is_whole and (unknown := graph.values.keys() - schema.pinned.keys()):
        raise ValueError(f"its state has {min(unknown)}, which these rules do not")
    return graph


class _Dumper:
    def __init__(self, schema: Schema, graph: Graph) -> None:
        self._kinds, self._graph = schema.kinds, graph
        self._constants = {
            key_of(each.kind): each for each in self._kinds.values() if each.role is Role.CONSTANT
        }
        self._methods = {each.more: each for each in self._kinds.values() if each.kind is types.MethodType}
        self._places: dict[int, int] = {}
        self._found: list[Any] = []
        values = {path: self._value(graph.values[path]) for path in sorted(graph.values)}
        self.document = {
            "status": graph.status,
            "values": values,
            "objects": [self._object(each) for each in self._found],
        }

    def _value(self, value: Any) -> Any:
        if value is None or type(value) is str:
            return value
        if value is UNBOUND or isinstance(value, Lapsed):
            return ["unset" if value is UNBOUND else "lapsed"]
        if is_plain_number(value):
            kind = scalars.type_of(value)
            return [str(kind) if kind.is_python else f"np.{kind}", value if kind.is_python else value.item()]
        number = self._graph.constants.get(id(value))
        if type(value) is not tuple and (
            constant := self._constants.get(key_of(value)) if number is None else self._kinds[number]
        ):
            return ["constant", constant.label]
        if isinstance(value, np.ndarray):
            base = root_of(value)
            base = base if base.dtype == value.dtype and base.ndim == 1 else None
            base, value = (
                (base, value) if base is not None else ((flat := value.flatten()), flat.reshape(value.shape))
            )
            offset = value.ctypes.data - base.ctypes.data if value.size else 0
            return [
                "array",
                self._place(base),
                value.shape,
                [each // value.itemsize for each in (offset, *value.strides)],
                value.flags.writeable,
            ]
        if isinstance(value, (types.FunctionType, *reading.METHODS)):
            label, parts = (
                (self._methods[value.__name__].label, [value.__self__])
                if isinstance(value, reading.METHODS)
                else vars(value)[PARTS]
            )
            return ["function", label, *map(self._value, parts)]
        if isinstance(value, functools.partial):
            return [
                "function",
                "Partial",
                *map(self._value, (value.func, value.args, (*value.keywords.items(),))),
            ]
        if isinstance(value, tuple):
            return ["tuple", type(value).__qualname__, *map(self._value, value)]
        if isinstance(value, frozenset):
            return ["frozenset", *self._table(value)]
        return ["object", self._place(value)]

    def _place(self, value: Any) -> int:
        if id(value) not in self._places:
            self._places[id(value)] = len(self._found)
            self._found.append(value)
        return self._places[id(value)]

    def _table(self, value: Any) -> list[Any]:
        known = self._graph.orders.get(id(value))
        keys, spots, finger = (
            known[1] if known and {*known[1].keys} == value else sets.FrozenSet.table_of(value)
        )
        return [[*map(self._value, keys)], [min(each, 1) if each >= 0 else -1 for each in spots], finger]

    def _object(self, value: Any) -> list[Any]:
        name = type(value).__qualname__
        if isinstance(value, np.ndarray):
            return ["ndarray", value.dtype.name, value.tolist()]
        if isinstance(value, itertools.count):
            return ["itertools.count", *numbers_of(value)]
        if isinstance(value, set):
            return [name, *self._table(value)]
        if isinstance(value, dict):
            return [
                name,
                [[self._value(each) for each in pair] for pair in value.items()],
                self._value(getattr(value, "default_factory", None)),
            ]
        if isinstance(value, list | collections.deque):
            return [name, [*map(self._value, value)], getattr(value, "maxlen", None)]
        return [name, {key: self._value(each) for key, each in sorted(attributes_of(value).items())}]


class _Loader:
    def __init__(self, schema: Schema, document: dict[str, Any]) -> None:
        kinds = schema.kinds.values()
        self._labelled: dict[str, Kind] = {each.label: each for each in kinds if each.role is not Role.OBJECT}
        classes = (real_class(each.kind) for each in kinds if each.role in (Role.OBJECT, Role.PRODUCT))
        self._classes = (
            {"tuple": tuple, "Scope": Scope} | {each.__qualname__: each for each in classes} | _CONTAINERS
        )
        self.graph, self._last = Graph(range(3)[document["status"]]), list[Callable[[], object]]()
        self.graph.constants = reading.constants_of(schema, {})
        self._made = [self._blank(*each) for each in document["objects"]]
        pairs = [*zip(self._made, document["objects"], strict=True)]
        for made, (_, *held) in sorted(pairs, key=lambda pair: isinstance(pair[0], dict | set)):
            self._fill(made, *held)
        self.graph.values = {path: self._value(each) for path, each in document["values"].items()}
        for finish in self._last:
            finish()

    def _blank(self, name: str, *held: Any) -> Any:
        if name == "ndarray":
            return np.array(held[1], type_for(held[0]).dtype).reshape(len(held[1]))
        if name == "itertools.count":
            return itertools.count(*held)
        kind = self._classes[name]
        return kind(maxlen=held[1]) if kind is collections.deque else reading.blank_of(kind)

    def _fill(self, made: Any, *held: Any) -> None:
        if isinstance(made, set):
            made.update(self._keys(made, *held))
        elif isinstance(made, dict):
            reading.fill_dict(made, (map(self._value, pair) for pair in held[0]))
            if isinstance(made, collections.defaultdict):
                made.default_factory = self._value(held[1])
        elif isinstance(made, list | collections.deque):
            made.extend(map(self._value, held[0]))
        elif not isinstance(made, np.ndarray | itertools.count):
            for name, value in held[0].items():
                reading.set_attribute(made, name, self._value(value))

    def _keys(self, made: Any, keys: Any, marks: Any, finger: int) -> tuple[Any, ...]:
        own, numbers = tuple(map(self._value, keys)), iter(range(1, len(keys) + 1))
        if marks and (marks.count(1) != len(own) or len(marks).bit_count() != 1 or 0 not in marks):
            raise ValueError("the table of a set is damaged")
        spots = tuple(next(numbers) if each == 1 else each and sets.NO_ENTRY for each in marks)
        made = frozenset(own) if made is None else made
        self.graph.orders[id(made)] = made, Table(own, spots, int(finger))
        return own if isinstance(made, set) else (made,)

    def _value(self, value: Any) -> Any:
        match value:
            case None | str():
                return value
            case ["unset" | "lapsed" as name]:
                return UNBOUND if name == "unset" else Lapsed()
            case ["constant", label]:
                kind = self._labelled[label]
                return kind.kind if kind.role is Role.CONSTANT else kind.more.model
            case ["object", place]:
                return self._made[place]
            case ["array", place, shape, [offset, *strides], is_writeable]:
                base = self._made[place]
                view = np.ndarray(
                    shape,
                    base.dtype,
                    base,
                    offset * base.itemsize,
                    [each * base.itemsize for each in strides],
                )
                view.flags.writeable = is_writeable
                return view
            case ["function", label, *parts]:
                made = reading.product_of(self._labelled[label], [*map(self._value, parts)])
                self._last += [lambda: reading.bind(made)] * isinstance(made, types.FunctionType)
                return made
            case ["tuple", name, *parts]:
                return tuple.__new__(self._classes[name], map(self._value, parts))  # type: ignore[arg-type]
            case ["frozenset", *table]:
                return self._keys(None, *table)[0]
            case [name, int() | float() as number]:
                return _NUMBERS[name].python_class(number)
        raise ValueError(f"{value!r:.40} is no value")
