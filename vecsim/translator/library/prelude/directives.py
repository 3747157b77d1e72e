"""What the prelude can tell the translator. The library has the compiled meaning of each."""

from contextvars import ContextVar
from typing import Any, NoReturn

PLAIN: ContextVar[Any] = ContextVar("PLAIN")  # the `Chance` of the rules that are running as plain Python


def certain(value: Any) -> Any:
    """Of a value that is known not to be None."""
    return value


def is_known(value: Any) -> bool:
    """Whether it is a constant."""
    return True


def is_single() -> bool:
    """Whether the game has asked for every float to be a float32."""
    return False


def has_arena() -> bool:
    """Whether lists keep their identities, whatever is done with them."""
    return True


def in_any_order(items: Any) -> Any:
    """Compiled, even a set can be looped over through this."""
    return items


def engine() -> Any:
    """Gives the `random` that the engine has passed to the rules."""
    return PLAIN.get().random


def kept(kind: type) -> Any:
    """Gives the game's own stream of that class."""
    return PLAIN.get().streams[kind]


def made(generator: Any) -> Any:
    """Of a new generator, which the rules may keep."""
    return generator


def refuse(message: str) -> NoReturn:
    raise NotImplementedError(message)
