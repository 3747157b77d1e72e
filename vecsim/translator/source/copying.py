"""Takes the user's objects apart by what they really hold.

A class may tell `pickle` and `copy` anything: gymnasium's `EzPickle` gives only the arguments of `__init__`.
The translator reads the real attributes, so whatever stands in for an object must hold those too.
"""

import copy
import enum
import functools
import gc
import itertools
import operator
import random
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.source.authors import is_foreign

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
HOOKS = (
    *("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"),
    *("__getnewargs__", "__getnewargs_ex__", "__deepcopy__"),
)

# For each built-in class that a user's may extend, the arguments that give it the same contents.
_FOR_NEW: dict[type, Callable[[Any], tuple[Any, ...]]] = {
    object: lambda _: (),
    types.SimpleNamespace: lambda _: (),
    int: lambda value: (int.__int__(value),),
    float: lambda value: (float.__float__(value),),
    str: lambda value: (str.__str__(value),),
    tuple: lambda value: ([*tuple.__iter__(value)],),
    frozenset: lambda value: ([*frozenset.__iter__(value)],),
}
_FOR_INIT: dict[type, Callable[[Any], tuple[Any, ...]]] = {
    list: lambda value: (list.copy(value),),
    set: lambda value: ([*set.__iter__(value)],),
    deque: lambda value: ([*deque.__iter__(value)], value.maxlen),
    dict: lambda value: ([*dict.items(value)],),
    OrderedDict: lambda value: ([*OrderedDict.items(value)],),
    defaultdict: lambda value: (value.default_factory, [*dict.items(value)]),
}
_DEEPEST_TABLE = 5  # a list may hold itself
_IS_IMMUTABLE, _IS_ON_HEAP = 1 << 8, 1 << 9  # among a class's flags
_SHARED = (type, types.ModuleType, types.FunctionType, enum.Enum, np.number, np.bool_)


class Parts(NamedTuple):
    """`blank(kind, base, *for_new)` and then `fill` make the object again, and call no code of its class."""

    base: type  # the built-in class that it extends
    for_new: tuple[Any, ...]
    for_init: tuple[Any, ...]
    attributes: dict[str, Any]


def home_of(definition: Any) -> str:
    """Names the module of a class, function or module."""
    if isinstance(definition, types.FunctionType):  # `functools.wraps` overwrites its `__module__`
        return definition.__globals__.get("__name__") or "__main__"
    is_module = isinstance(definition, types.ModuleType)
    return (definition.__name__ if is_module else getattr(definition, "__module__", None)) or "builtins"


def is_library(definition: Any) -> bool:
    """Whether a class, function or module is a library's or ours, and no game's."""
    name = home_of(definition)
    if name.partition(".")[0] == "vecsim":
        return name.rpartition(".")[0] != "vecsim.games"
    return is_foreign(types.SimpleNamespace(__module__=name))


def is_unseeded(generator: Any) -> bool:
    """Says whether the system chose its seed, which then has 128 bits. Python's own do not tell."""
    bits = getattr(generator, "bit_generator", None) or getattr(generator, "_bit_generator", None)
    entropy = getattr(getattr(bits, "seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy >= 2**64


def has_hooks(kind: type) -> bool:
    """Whether the class has a say in how it is pickled or copied."""
    own = (vars(each) for each in kind.__mro__ if each not in _FOR_NEW and each not in _FOR_INIT)
    return any(hook in members for members in own for hook in HOOKS)


def parts_of(value: object) -> Parts | None:
    """Returns None if only its class can tell what it holds: a library's with hooks, or one written in C."""
    kind = type(value)
    base = next(filter(_is_native, kind.__mro__))
    is_known = base in _FOR_NEW or base in _FOR_INIT
    if not is_known or isinstance(value, enum.Enum) or (is_library(kind) and has_hooks(kind)):
        return None
    for_new, for_init = (table[base](value) if base in table else () for table in (_FOR_NEW, _FOR_INIT))
    return Parts(base, for_new, for_init, attributes_of(value))


def attributes_of(value: object) -> dict[str, Any]:
    """Gives its `__dict__` and its slots."""
    found = dict(object.__getattribute__(value, "__dict__")) if type(value).__dictoffset__ else {}
    for name, slot in _slots_of(type(value)).items():
        try:
            found[name] = slot.__get__(value)
        except AttributeError:  # it is unset
            continue
    return found


def blank(kind: type, base: Any, *for_new: object) -> Any:
    return base.__new__(kind, *for_new)


def fill(target: object, state: tuple[Any, tuple[Any, ...], dict[str, Any]]) -> None:
    """The state is the base, the arguments of its `__init__`, and the attributes."""
    base, for_init, attributes = state
    if for_init:
        base.__init__(target, *for_init)
    slots = _slots_of(type(target))
    for name, value in attributes.items():
        if name in slots:
            slots[name].__set__(target, value)
        else:
            object.__getattribute__(target, "__dict__")[name] = value


def are_constant(items: Collection[Any], rows: Collection[type] = (tuple,)) -> bool:
    """Whether all are numbers or strings, or rows of such. It takes no step of Python's for each."""
    for _ in range(_DEEPEST_TABLE):
        if not (kinds := set(map(type, items))) or not kinds.issubset(rows):
            break
        items = list(itertools.chain.from_iterable(items))
    return all(kind in ATOMS or issubclass(kind, np.number | np.bool_) for kind in kinds)


def true_copy(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """Does what `copy.deepcopy` does, with the same `memo`, but asks no class of the user's how.

    An array that is a view of another stays one. What cannot be copied, such as a lock, is shared.
    """
    if type(value) in ATOMS or type(value) is object or isinstance(value, _SHARED):
        return _following(value, memo) if memo and type(value) is types.FunctionType else value
    memo = {} if memo is None else memo
    if id(value) not in memo:
        memo.setdefault(id(memo), []).append(value)  # so that its id stays its own
        memo.setdefault(id(value), _copy(value, memo))  # a tuple may have been reached through itself
    return memo[id(value)]


def _following(function: types.FunctionType, memo: dict[int, Any]) -> types.FunctionType:
    """A closure over an object that has been copied gets the copy."""
    cells = function.__closure__ or ()
    held = [
        next((memo[id(each)] for each in gc.get_referents(cell) if id(each) in memo), cell) for cell in cells
    ]
    if all(new is cell or new is cell.cell_contents for new, cell in zip(held, cells, strict=True)):
        return function
    if id(function) not in memo:
        closure = tuple(
            new if new is cell else types.CellType(new) for new, cell in zip(held, cells, strict=True)
        )
        made = types.FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, closure
        )
        made.__kwdefaults__, memo[id(function)] = function.__kwdefaults__, made
        memo.setdefault(id(memo), []).append(function)
    return memo[id(function)]  # type: ignore[no-any-return]


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    kind, inner = type(value), functools.partial(true_copy, memo=memo)
    if kind is tuple:
        items = value if are_constant(value) else tuple(map(inner, value))
        return value if items is value or all(map(operator.is_, items, value)) else items
    if kind is list:
        return _copy_list(value, memo)
    if kind is np.ndarray:
        return _copy_array(value, memo)
    if kind is types.MethodType:
        return kind(value.__func__, inner(value.__self__))
    if kind is types.BuiltinMethodType and isinstance(value.__self__, GENERATORS):
        return getattr(inner(value.__self__), value.__name__)
    if kind is functools.partial:
        return kind(inner(value.func), *inner(value.args), **inner(value.keywords))
    if parts := parts_of(value):
        made = memo.setdefault(id(value), blank(kind, parts.base, *inner(parts.for_new)))
        for_init = inner(parts.for_init)
        if kind.__dictoffset__ and object.__getattribute__(value, "__dict__") is value:
            object.__setattr__(made, "__dict__", made)  # Its entries are its attributes.
    else:
        try:
            made, for_init = copy.deepcopy(value, memo), ()
        except Exception:  # a class may refuse with any error
            memo[id(value)] = value
            return value
        if is_library(kind) or made is value:
            return made
    attributes = parts.attributes if parts else attributes_of(value)
    fill(made, (parts and parts.base, for_init, {name: inner(each) for name, each in attributes.items()}))
    return made


def _copy_list(items: list[Any], memo: dict[int, Any]) -> list[Any]:
    memo[id(items)] = result = list[Any]()
    if set(map(type, items)) == {list} and are_constant([*itertools.chain.from_iterable(items)]):
        result += map(memo.setdefault, map(id, items), map(list.copy, items))
    else:
        result += items if are_constant(items) else (true_copy(item, memo) for item in items)
    return result


def _copy_array(array: Any, memo: dict[int, Any]) -> Any:
    base = array.base
    if array.dtype == object:
        memo[id(array)] = result = array.copy("K")
        for index, item in np.ndenumerate(array):
            result[index] = true_copy(item, memo)
    elif type(base) is np.ndarray and base.flags.forc and array.size and not base.dtype.hasobject:
        whole = true_copy(base, memo)
        if not isinstance(whole, np.ndarray) or (whole.nbytes, whole.strides) != (base.nbytes, base.strides):
            return array.copy("K")  # the caller's `memo` has put something else in its place
        offset = array.ctypes.data - base.ctypes.data
        result = np.ndarray(array.shape, array.dtype, whole, offset, array.strides)
    else:
        result = array.copy("K")
    if not array.flags.writeable:
        result.flags.writeable = False
    return result


def _is_native(kind: type) -> bool:
    is_python = kind.__flags__ & (_IS_IMMUTABLE | _IS_ON_HEAP) == _IS_ON_HEAP
    return not is_python or isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)


def _slots_of(kind: type) -> dict[str, Any]:
    return {
        name: member
        for each in reversed(kind.__mro__)
        if "__slots__" in vars(each)
        for name, member in vars(each).items()
        if isinstance(member, types.MemberDescriptorType)
    }


def has_plain_new(kind: Any) -> bool:
    """Says whether its objects are nothing but their attributes."""
    return kind.__new__ is object.__new__
