"""Between values and Python's own objects, for whatever can be worked out during translation."""

import collections
import copy
import gc
import itertools
import operator
import types
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.types import numbers
from vecsim.translator.values import escaping, lists
from vecsim.translator.values.arena import pinning, slots
from vecsim.translator.values.facts import IS_ENV
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    OUTDATED,
    UNBOUND,
    Array,
    Choice,
    Dict,
    Items,
    List,
    Maybe,
    Place,
    Value,
    are_numbers,
    is_ndarray,
    like,
)
from vecsim.translator.values.numeric import arrays, ordering, scalars, tables

GETTERS = (operator.attrgetter, operator.itemgetter, operator.methodcaller)
_MOST_ITEMS = 2**16
_VIEWS: tuple[type, ...] = (types.MappingProxyType, type({}.values()), type({}.items()))
_MOST_LOOSE = 32  # entries of a dict in the state have a variable each
_PACKED = (dict, collections.defaultdict, collections.Counter, collections.OrderedDict)
SOME_PATHS = "this dict has a key only on some paths; give it every key from the start"
_CONTAINERS = (list, tuple, set, frozenset, collections.deque)


class NotConstant(Exception):
    pass


def entry(flow: Flow, mapping: Any, key: Any) -> Any:
    """What a Dict or a dict has for a constant key by now, or UNBOUND."""
    if flow.watches:
        flow.see(mapping if isinstance(mapping, Dict) else flow.heap.place(mapping, key))
    if isinstance(mapping, Dict):
        return _current(flow, mapping).get(key, UNBOUND)
    if not (flow.heap.owns(mapping) and dict.__contains__(mapping, key)):
        return dict.get(mapping, key, UNBOUND)
    if (values := packed(flow, mapping)) is None:
        return pinning.read(flow, flow.heap.place(mapping, key))  # type: ignore[arg-type]
    held, position = arrays.contents(flow, values), flow.heap.position(mapping, key)
    return arrays.row(flow, held, position) if isinstance(held, Array) else held[position]


def _current(flow: Flow, mapping: Dict) -> dict[Any, Any]:
    if OUTDATED in (held := flow.environment[mapping]):
        escaping.escape(flow, mapping)
        raise Refusal(OUTDATED.reason)
    return held  # type: ignore[no-any-return]


def rewrite(flow: Flow, mapping: Dict, held: dict[Any, Any]) -> None:
    for each in (mapping, *mapping.twins):
        if isinstance(each, Dict) and each.place:
            flow.facts.add(("written", each.place))
    for twin in mapping.twins:
        if not isinstance(twin, Dict):
            keep_whole(flow, twin)
            raise Refusal("this may be a dict that `__init__` or a module made; write into a .copy()")
        if twin in flow.environment:
            flow.environment[twin] = flow.environment[twin] | {OUTDATED: True}
    flow.environment[mapping] = held


def keep_whole(flow: Flow, mapping: dict[Any, Any], is_replaced: bool = False) -> None:
    """From the next round on, an Env's attribute holds this as a dict whose keys may change."""
    if flow.has_arena:
        return escaping.move_in(flow, mapping)
    places = flow.heap.places_with(mapping)
    if (
        IS_ENV in flow.facts
        and type(mapping) is dict
        and len(places) == 1
        and (is_replaced or not flow.heap.is_shared(mapping))
    ):
        flow.facts.add(("whole", places[0]))
        flow.facts.add_state(places[0])
        for key in mapping:
            flow.facts.state.pop(flow.heap.place(mapping, key), None)  # type: ignore[arg-type]


def present_entries(flow: Flow, mapping: Any) -> dict[Any, Any]:
    """Gives them with those that only some paths have."""
    return {key: entry(flow, mapping, key) for key in first_keys(flow, mapping)}


def pack(flow: Flow, mapping: Any) -> None:
    """A long dict of numbers, in which the game decides what is written, keeps its values in one list."""
    is_long = type(mapping) in _PACKED and len(mapping) > _MOST_LOOSE and flow.heap.owns(mapping)
    if is_long and not flow.has_arena and ("packed", id(mapping)) not in flow.facts:
        kinds = dict(zip(map(type, mapping.values()), mapping.values(), strict=True))
        if all(map(tables.is_plain_number, kinds.values())):
            flow.facts.add(("packed", id(mapping)))
            for key in mapping:
                flow.facts.state.pop(flow.heap.place(mapping, key), None)  # type: ignore[arg-type]


def packed(flow: Flow, mapping: Any, written: Iterable[Any] = ()) -> Any:
    """That list, or None. The dict is unpacked for good if what is `written` into it is not a number."""
    if ("packed", id(mapping)) not in flow.facts or ("unpacked", id(mapping)) in flow.facts:
        return None
    place = flow.heap.all_values(mapping)
    if all(map(tables.is_plain_number, written)):
        return flow.environment.get(place, place.initial)
    flow.facts.add(("unpacked", id(mapping)))
    flow.facts.state.pop(place, None)
    return None


def first_keys(flow: Flow, mapping: Any) -> list[Any]:
    """The keys but for those that lookups have added to a defaultdict."""
    if isinstance(mapping, Dict):
        flow.see(mapping)
        return [key for key, value in _current(flow, mapping).items() if value is not UNBOUND]
    return list(
        (collections.OrderedDict if isinstance(mapping, collections.OrderedDict) else dict).keys(mapping)
    )


def require_known_keys(flow: Flow, mapping: Any) -> None:
    if ("grows", id(mapping)) in flow.facts:
        escaping.move_in(flow, mapping)
        raise Refusal(
            "a lookup in this defaultdict may add a key, which compiled rules would not see here; "
            "look it up with `.get(key, default)`"
        )


def keys_of(flow: Flow, mapping: Any) -> list[Any]:
    require_known_keys(flow, mapping)
    keys = first_keys(flow, mapping)
    if isinstance(mapping, Dict) and any(map(is_sometimes_unbound, flow.environment[mapping].values())):
        escaping.escape(flow, mapping, is_hashed=True)
        raise Refusal(SOME_PATHS)
    return keys


def is_sometimes_unbound(value: Any) -> bool:
    return isinstance(value, Maybe) and value.otherwise is UNBOUND


def entries(flow: Flow, mapping: Any) -> dict[Any, Any]:
    return {key: entry(flow, mapping, key) for key in keys_of(flow, mapping)}


def changing(flow: Flow) -> set[Place]:
    """The state and the parameters."""
    return {*flow.facts.places(), *(key for key in flow.environment if isinstance(key, Place))}


def has_state(flow: Flow, mapping: Any) -> bool:
    """Whether the rules assign or write into any of the dict's entries."""
    if not flow.heap.owns(mapping):
        return False
    places = (flow.heap.place(mapping, key) for key in first_keys(flow, mapping))
    return packed(flow, mapping) is not None or not changing(flow).isdisjoint(places)


def shows_state(flow: Flow, value: Any) -> bool:
    """Whether Python's own functions could see values in it that the game has since changed."""
    if escaping.has_moved(flow, value):
        return True
    if isinstance(value, dict):
        return has_state(flow, value) or shows_state(flow, [*dict.values(value)])
    if isinstance(value, _CONTAINERS):
        return not are_numbers(value) and any(shows_state(flow, item) for item in value)
    return flow.heap.owns(value) and _has_hooks(type(value)) and flow.heap.reaches(value, changing(flow))


def require_current(flow: Flow, value: Any) -> None:
    """A global, a closure or a view may hold what `__init__` left in an attribute that has since changed."""
    if isinstance(value, np.ndarray | list) and (place := flow.heap.place_of(value)):
        is_written = ("written", place) in flow.facts and ("replaced", place) not in flow.facts
        if is_written and place in flow.environment:
            raise Refusal(
                f"this is `{place.path}` under another name, which compiled rules cannot follow; "
                "read the attribute, or give it a .copy() in `__init__`"
            )
    elif isinstance(value, _VIEWS) and any(shows_state(flow, each) for each in gc.get_referents(value)):
        raise Refusal(
            "this is a view of a dict that the rules change, made in `__init__`; read the dict itself"
        )


def _has_hooks(kind: type) -> bool:
    return any(
        name.startswith("__") and name.endswith("__") and name != "__init__" and callable(member)
        for base in kind.__mro__[:-1]
        for name, member in vars(base).items()
    )


def new_dict(flow: Flow, items: dict[Any, Any]) -> Any:
    """Gives a Dict, or a Ref if that has proved to escape."""
    site = flow.here() if flow.has_arena else None
    made = followed_dict(flow, items, site)
    return slots.settled(made, flow) if flow.escapes(site) else made


def followed_dict(flow: Flow, items: dict[Any, Any], site: Hashable = None) -> Dict:
    flow.environment[result := Dict(site)] = {key: flow.keep(value) for key, value in items.items()}
    return result


def as_python(
    flow: Flow, value: Any, takes_lists: bool = True, takes_inner_lists: bool = False, is_read: bool = True
) -> Any:
    """A list within a list would come back as a copy, which only NumPy's functions cannot tell.

    Without `is_read`, the items of a container are only passed on.
    """

    def inner(item: Any) -> Any:
        if not is_read and flow.heap.owns(item):
            return item
        return as_python(flow, item, takes_inner_lists, takes_inner_lists, is_read)

    if isinstance(value, List) and takes_lists and not value.stored:
        return [inner(item) for item in arrays.contents(flow, value)]
    if type(value) is dict or (isinstance(value, Dict) and takes_lists):
        return {key: inner(item) for key, item in entries(flow, value).items()}
    if isinstance(value, tuple):
        return like(value, map(inner, tuple.__iter__(value)))
    if isinstance(value, slice):
        return slice(*inner((value.start, value.stop, value.step)))
    # A function of the user's might read the state, and an iterator would be used up.
    if isinstance(value, (Scalar, Value, Iterator, *GETTERS)) or (
        isinstance(value, types.FunctionType | types.MethodType) and not is_foreign(value)
    ):
        raise NotConstant
    if (is_read or not isinstance(value, _CONTAINERS)) and shows_state(flow, value):
        raise NotConstant
    require_current(flow, value)
    if isinstance(value, collections.defaultdict):
        require_known_keys(flow, value)
        return copy.copy(value)
    if isinstance(value, np.ndarray):
        flow.heap.origin(value)  # so that a view of it is not taken for a new array
    return value


def evaluate(
    flow: Flow,
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    copies: bool = False,
) -> Any:
    """Calls a function that changes nothing, or raises NotConstant.

    With `copies`, the function keeps none of its arguments.
    """
    is_read = getattr(function, "__module__", None) != "itertools" and function is not operator.getitem
    given = [as_python(flow, value, True, copies, is_read) for value in (*arguments, *keywords.values())]
    named = dict(zip(keywords, given[len(arguments) :], strict=True))
    try:
        result = scalars.fold(flow, function, *given[: len(arguments)], **named)
    except (Halt, Refusal):
        raise
    except Exception as error:  # of the function's own
        raise Refusal(f"this raises {type(error).__name__}: {error}") from None
    return adopted(flow, result)


def complaint(
    flow: Flow, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Exception | None:
    """What a function that changes nothing raises for arguments of these types and shapes, if anything."""
    try:
        given = example(flow, (*arguments, *keywords.values()), 1)
        function(*given[: len(arguments)], **dict(zip(keywords, given[len(arguments) :], strict=True)))
    except (TypeError, ValueError, IndexError) as error:
        return error
    except (NotConstant, ArithmeticError):
        pass
    return None


def example(flow: Flow, value: Any, length: int) -> Any:
    """Gives an object of Python's of the same kind, or raises NotConstant.

    What depends on the game is 1, or if it is an array's extent, `length`.
    """
    if isinstance(value := arrays.contents(flow, value), Scalar):
        return scalars.cast(1, value.type.cases[-1])
    if isinstance(value, Array):
        shape = [length if isinstance(extent, Scalar) else extent for extent in value.shape]
        ones = np.ones(shape, value.type.cases[-1].dtype)
        return ones if is_ndarray(value) else ones.tolist()
    if isinstance(value, Choice):
        return value.options[0]
    if isinstance(value, tuple):
        items = [example(flow, item, length) for item in value]
        return items if isinstance(value, Items) else like(value, items)
    if isinstance(value, slice):
        return slice(*example(flow, (value.start, value.stop, value.step), length))
    return value.copy() if isinstance(value, np.ndarray) else as_python(flow, value)


def adopted(flow: Flow, result: Any) -> Any:
    """What a function has just made is the rules' own, and they may write into it."""
    if isinstance(result, np.ndarray):
        if not result.shape:
            numbers.type_for(result.dtype)
            return result[()]
        origin = flow.heap.origin(result, (*flow.path, flow.site))
        origin.site = origin.site or (flow.has_arena and origin.key and flow.here())
        if ("written", origin.key) not in flow.facts and not flow.escapes(origin.site):
            return result
        array = arrays.view(flow, result)
        return arrays.copy(flow, array, order=ordering.order_of(array)).but(spacing=array.spacing)
    if isinstance(result, Iterator):
        if len(result := scalars.fold(flow, tuple, itertools.islice(result, _MOST_ITEMS + 1))) > _MOST_ITEMS:
            raise Refusal(
                f"this gives more than {_MOST_ITEMS:,} items; write a `while` loop, or one over a range"
            )
        return result
    if type(result) is dict:
        return new_dict(flow, result)
    return lists.make(flow, result) if type(result) is list else result
