"""What the models build on. library/arena.py has the compiled meanings, and these serve on the host."""

from collections.abc import Callable
from typing import Any, TypeVar

from vecsim.translator.frontend.calling.registry import WITH_ARENA
from vecsim.translator.values.species import MODELS

_Model = TypeVar("_Model")


def model(real: type) -> Callable[[_Model], _Model]:
    def register(kind: Any) -> Any:
        kind.stands_for, MODELS[real] = real, kind
        return kind

    return register


def instead_of(*functions: Any) -> Callable[[_Model], _Model]:
    """It takes their place in rules that have an arena."""

    def register(function: _Model) -> _Model:
        WITH_ARENA.update(dict.fromkeys(functions, function))
        return function

    return register


def repeated(value: Any, count: int, kind: type = list) -> Any:
    """Makes a sequence in the arena."""
    return [value] * count


def growing() -> list[Any]:
    """Makes an empty list in the arena."""
    return []


def at(items: Any, place: int) -> Any:
    """The place must be in range, here and in the next."""
    return items[place]


def put(items: Any, place: int, value: Any) -> None:
    items[place] = value


def lengthen(items: Any, count: int) -> None:
    """The new items must be given values at once."""
    items += [None] * (count - len(items))


def shorten(items: Any, count: int) -> None:
    del items[count:]


def span(length: int, start: Any, stop: Any, step: Any) -> tuple[int, int, int]:
    """Gives a slice's start, count and step."""
    places = range(length)[start:stop:step]
    return places.start, len(places), places.step


def within(number: int, low: int, high: int) -> int:
    """Of a number that is known to lie between these."""
    return number


def are_same(one: Any, other: Any) -> bool:
    """Compares them as a container does."""
    return one is other or bool(one == other)


def for_each(function: Callable[[Any], Any], value: Any) -> Any:
    """Calls it with a value of one kind and class, or with one constant."""
    return function(value)


def folded(function: Callable[..., Any], *arguments: Any) -> Any:
    """Python itself makes the call, whose arguments must be constants."""
    return function(*arguments)


def serial(value: Any) -> int:
    """Gives a number that the object keeps for life."""
    raise NotImplementedError


def unfix(entries: Any) -> Any:
    """The dict's keys may change after all."""
    raise NotImplementedError


def followed(pairs: Any) -> dict[Any, Any]:
    """Makes a dict that never moves to the arena."""
    return dict(pairs)
