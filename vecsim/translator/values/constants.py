"""Between values and Python's own objects, for whatever can be worked out during translation."""

import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Scalar
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import arrays, lists, scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Array, Dict, Items, List, Value, is_ndarray, like, most

_MOST_ITEMS = 2**16


class NotConstant(Exception):
    pass


def entries(flow: Flow, mapping: Any) -> dict[Any, Any]:
    """Of a Dict, or of a dict of which the rules may have assigned some."""
    if isinstance(mapping, Dict):
        return {key: value for key, value in flow.environment[mapping].items() if value is not UNBOUND}
    if not flow.heap.owns(mapping):
        return dict(mapping)
    return {key: flow.environment.get(flow.heap.place(mapping, key), value) for key, value in mapping.items()}


def new_dict(flow: Flow, items: dict[Any, Any]) -> Dict:
    flow.environment[result := Dict()] = {key: flow.keep(value) for key, value in items.items()}
    return result


def as_python(flow: Flow, value: Any, takes_lists: bool = True, takes_inner_lists: bool = False) -> Any:
    """A list within a list would come back as a copy, which only NumPy's functions cannot tell."""

    def inner(item: Any) -> Any:
        return as_python(flow, item, takes_inner_lists, takes_inner_lists)

    if isinstance(value, List) and takes_lists and not value.stored:
        return [inner(item) for item in arrays.contents(flow, value)]
    if isinstance(value, dict) or (isinstance(value, Dict) and takes_lists):
        return {key: inner(item) for key, item in entries(flow, value).items()}
    if isinstance(value, tuple):
        return like(value, map(inner, value))
    if isinstance(value, slice):
        return slice(*inner((value.start, value.stop, value.step)))
    # A function of the user's might read the state.
    if isinstance(value, Scalar | Value) or (
        isinstance(value, types.FunctionType | types.MethodType) and not is_foreign(value)
    ):
        raise NotConstant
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
    given = [as_python(flow, value, True, copies) for value in (*arguments, *keywords.values())]
    named = dict(zip(keywords, given[len(arguments) :], strict=True))
    return adopted(flow, scalars.fold(flow, function, *given[: len(arguments)], **named))


def complaint(
    flow: Flow, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Exception | None:
    """What a function that changes nothing raises for arguments of these types and shapes, if anything."""
    try:
        given = _example(flow, (*arguments, *keywords.values()))
        function(*given[: len(arguments)], **dict(zip(keywords, given[len(arguments) :], strict=True)))
    except (TypeError, ValueError, IndexError) as error:
        return error
    except (NotConstant, ArithmeticError):
        pass
    return None


def _example(flow: Flow, value: Any) -> Any:
    if isinstance(value := arrays.contents(flow, value), Scalar):
        return scalars.cast(1, value.type)
    if isinstance(value, Array) and value.is_fixed:
        ones = np.ones([*map(most, value.shape)], value.type.dtype)
        return ones if is_ndarray(value) else ones.tolist()
    if isinstance(value, tuple):
        items = [_example(flow, item) for item in value]
        return items if isinstance(value, Items) else like(value, items)
    return value.copy() if isinstance(value, np.ndarray) else as_python(flow, value)


def adopted(flow: Flow, result: Any) -> Any:
    """What a function has just made is the rules' own, and they may write into it."""
    if isinstance(result, np.ndarray):
        if not result.shape:
            return result[()]
        key = flow.heap.origin(result, (*flow.path, flow.site)).key
        return arrays.copy(flow, arrays.view(flow, result)) if ("written", key) in flow.facts else result
    if isinstance(result, Iterator):
        if len(result := tuple(itertools.islice(result, _MOST_ITEMS + 1))) > _MOST_ITEMS:
            raise Refusal(
                f"this gives more than {_MOST_ITEMS:,} items; write a `while` loop, or one over a range"
            )
        return result
    if type(result) is dict:
        return new_dict(flow, result)
    return lists.make(flow, result) if type(result) is list else result
