"""Progress bars, on standard error. `disable=False` would override TQDM_DISABLE=1, so it is never passed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Literal, NoReturn, TypedDict, TypeVar, Unpack, cast

from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

Item = TypeVar("Item")


class Looks(TypedDict, total=False):
    """As for tqdm."""

    desc: str
    total: float | None
    unit: str
    unit_scale: bool
    bar_format: str
    miniters: float
    dynamic_ncols: bool
    delay: float
    leave: bool


def bar(*, quiet: bool = False, **looks: Unpack[Looks]) -> "tqdm[NoReturn]":
    """One that the caller updates and closes."""
    return tqdm(disable=True, **looks) if quiet else tqdm(**looks)


def passing(title: str, **looks: Unpack[Looks]) -> "tqdm[NoReturn]":
    """One for work that is mostly short: it appears after a second, and is gone at the end."""
    return bar(**Looks(desc=title, delay=1, leave=False) | looks)


def over(items: Iterable[Item], title: str) -> Iterable[Item]:
    """The items, under a passing bar."""
    return tqdm(items, desc=title, delay=1, leave=False)


@contextmanager
def counting(file: IO[bytes], method: Literal["read", "write"], size: int, title: str) -> Iterator[IO[bytes]]:
    """The file, under a passing bar of the bytes that go through that method."""
    with passing(title, total=size, unit="B", unit_scale=True) as shown:
        yield cast(IO[bytes], CallbackIOWrapper(shown.update, file, method))


def short(number: float) -> str:
    """As in 12.3M."""
    return f"{number:.0f}" if number < 1000 else tqdm.format_sizeof(number)
