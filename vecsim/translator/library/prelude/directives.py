"""What the prelude can tell the translator. The library has the compiled meaning of each."""

from typing import Any, NoReturn


def certain(value: Any) -> Any:
    """Of a value that is known not to be None."""
    return value


def is_known(value: Any) -> bool:
    """Whether it is a constant."""
    return True


def is_single() -> bool:
    """Whether the game has asked for every float to be a float32."""
    return False


def in_any_order(items: Any) -> Any:
    """Compiled, even a set can be looped over through this."""
    return items


def refuse(message: str) -> NoReturn:
    raise NotImplementedError(message)
