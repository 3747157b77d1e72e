"""The functions and methods that compiled rules may call. library/ and prelude/ fill these tables.

One of the library is an Intrinsic: it runs during translation, and emits statements. One of the prelude is
plain Python, which is translated like the user's own.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Intrinsic(NamedTuple):
    function: Callable[..., Any]  # takes the Flow first


FUNCTIONS: dict[Any, Any] = {}
METHODS: dict[tuple[str, str], Any] = {}  # by a family of values, such as "array", and a name
PROPERTIES: dict[tuple[str, str], Any] = {}
NEVER_FOLDED: set[Any] = set()  # these are not simply called, even on constants
TAKE_UNIONS: set[Any] = (
    set()
)  # NumPy's other functions are called once for each type that an argument may have
TAKE_ANY: set[Any] = set()  # Other intrinsics are called once for each kind that an argument may have.
WITH_ARENA: dict[Any, Any] = {}  # what some functions are instead, in rules that have an arena
SHARED: set[Any] = set()  # functions of the prelude that raise nothing, and are worth a routine
ON_MISSING: dict[
    type, Callable[[str], str]
] = {}  # by a class of the prelude: what to say of a name that it lacks
STREAMS: dict[int, type] = {}  # by the id of a global generator: the class that stands in for it


def _register(target: Any, names: tuple[Any, ...], folds: bool) -> None:
    """A name is a function, or a text such as "array.sum()" for a method and "array.shape" for a property."""
    functions = [name for name in names if not isinstance(name, str)]
    FUNCTIONS.update(dict.fromkeys(functions, target))
    NEVER_FOLDED.update(() if folds else functions)
    for name in names:
        if isinstance(name, str):
            family, member = name.removesuffix("()").split(".")
            (METHODS if name.endswith("()") else PROPERTIES)[family, member] = (
                functions[0] if functions else target
            )


def intrinsic(*names: Any, folds: bool = True) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        _register(Intrinsic(function), names, folds)
        return function

    return register


def translated(*names: Any, folds: bool = True) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        _register(function, names, folds)
        return function

    return register


def names_in(family: str) -> list[str]:
    return [name for own, name in (*METHODS, *PROPERTIES) if own == family]


def shared(function: _Function) -> _Function:
    SHARED.add(function)
    return function


def takes_any(function: _Function) -> _Function:
    TAKE_ANY.add(function)
    return function
