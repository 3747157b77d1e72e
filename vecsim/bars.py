"""Progress bars: on standard error, or in a notebook as widgets."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Literal, NoReturn, TypeAlias, TypedDict, TypeVar, Unpack, cast

from tqdm.utils import CallbackIOWrapper

with warnings.catch_warnings(action="ignore"):  # about a notebook without widgets, where text serves
    from tqdm.auto import tqdm

Bar: TypeAlias = "tqdm[NoReturn]"
Item = TypeVar("Item")


class Looks(TypedDict, total=False):
    """These mean what they do in tqdm."""

    desc: str
    total: float | None
    unit: str
    unit_scale: bool
    bar_format: str
    miniters: float
    dynamic_ncols: bool
    delay: float
    leave: bool


def bar(*, quiet: bool = False, **looks: Unpack[Looks]) -> Bar:
    """Makes a bar that the caller updates and closes."""
    return tqdm(disable=quiet or _are_off(), **looks)


def passing(title: str, **looks: Unpack[Looks]) -> Bar:
    """Makes a bar for work that is mostly short. It appears after a second, and is gone at the end."""
    return bar(**Looks(desc=title, delay=1, leave=False) | looks)


def over(items: Iterable[Item], title: str) -> Iterable[Item]:
    """The items, under a passing bar."""
    return tqdm(items, desc=title, delay=1, leave=False, disable=_are_off())


@contextmanager
def counting(file: IO[bytes], method: Literal["read", "write"], size: int, title: str) -> Iterator[IO[bytes]]:
    """The file, under a passing bar of the bytes that go through that method."""
    with passing(title, total=size, unit="B", unit_scale=True) as shown:
        yield cast(IO[bytes], CallbackIOWrapper(shown.update, file, method))


def short(number: float) -> str:
    """Writes the number as in 12.3M."""
    return f"{number:.0f}" if number < 1000 else tqdm.format_sizeof(number)


def _are_off() -> bool:
    """tqdm's widgets overlook this variable."""
    return bool(os.environ.get("TQDM_DISABLE"))
