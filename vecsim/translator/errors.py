"""What can go wrong in rules: while they are translated, and while they run."""

import functools
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from vecsim.building import BuildError

_MOST_SHOWN = 10  # of the refusals in one error, and of the calls in one refusal


# Rules that could meet one of these limits get an arena instead, so only a policy ever does.
NO_NEW_KEY = "a compiled policy cannot add a key that depends on the game"
SAME_LENGTH = "in a compiled policy, a slice of a list takes just as many items as it has"
OUTGROWN = "in a compiled policy, a list that a `while` loop adds to holds only so many items"
LIMITS_WITHOUT_ARENA = {NO_NEW_KEY, SAME_LENGTH, OUTGROWN}


class Site(NamedTuple):
    """Where something stands in the user's source."""

    file: str
    line: int
    text: str  # of that line
    start: int = 0
    stop: int = 0
    onward: "tuple[Site, ...]" = ()  # the lines of installed packages that it has led to, outermost first

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def quoted(self) -> str:
        indent = len(self.text) - len(self.text.lstrip())
        caret = " " * (self.start - indent) + "^" * max(1, self.stop - self.start)
        return f"    {self.text.strip()}\n    {caret}"


@functools.lru_cache(1024)
def package_of(file: str) -> str | None:
    """The installed package, or the module of Python's own, that a file belongs to."""
    path = PurePath(file)
    homes = [each for each in path.parents if each.name in ("site-packages", "dist-packages")]
    for home in (*homes, PurePath(sysconfig.get_path("stdlib"))):
        if path.is_relative_to(home):
            return path.relative_to(home).parts[0].removesuffix(".py")
    return None


class TranslationError(BuildError):
    """Python that cannot be compiled."""


class InternalError(TranslationError):
    """A fault of the translator's own, and not of the rules."""


class Refusal(Exception):
    """A TranslationError to be, unless a later attempt, which knows more, gets past it.

    With `needs_constant`, unrolling the loops around it may help.
    """

    callers: tuple[Site, ...] = ()  # the user's lines that lead to the site, innermost first
    may_follow = False  # from another refusal, which kept the translator from learning something

    def __init__(self, message: str, needs_constant: bool = False, site: Site | None = None) -> None:
        self.message, self.needs_constant, self.site = message, needs_constant, site

    def error(self) -> TranslationError:
        return report([self])

    def lines(self) -> Iterator[str]:
        if (site := self.site) is None:
            yield self.message
            return
        if site.onward:
            *between, last = site.onward
            yield f"{site}: {self._about(package_of(site.onward[0].file))}\n{site.quoted}"
            yield from (f"  through {each}\n    {each.text.strip()}" for each in between[:_MOST_SHOWN])
            yield f"  to {last}: {self.message}\n{last.quoted}"
        else:
            yield f"{site}: {self.message}\n{site.quoted}"
        yield from (f"  called from {each}\n    {each.text.strip()}" for each in self.callers[:_MOST_SHOWN])

    def _about(self, package: str | None) -> str:
        if self.site and self.site.text.lstrip().startswith("def "):
            return f"the code of `{package}` around this method is not compiled"
        return (
            f"this leads to code of `{package}` that is not compiled; "
            "use it in `__init__` to make arrays or numbers, or write this out in plain Python"
        )


class Breakdown(Refusal):
    """An exception that the translator did not foresee. A later attempt may get past this too."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(
            f"vecsim's translator failed here with {type(cause).__name__}: {cause}. "
            "That is a fault of vecsim's, so please report it; writing the line another way may avoid it",
            needs_constant=True,
        )
        self.__cause__ = cause

    def _about(self, package: str | None) -> str:
        return f"vecsim's translator failed in the code of `{package}` that this leads to"


def report(refusals: Sequence[Refusal]) -> TranslationError:
    """One error for them all. Each place is named once, and each message is given once."""
    sure = [each for each in refusals if not each.may_follow] or refusals[:1]
    # A breakdown may come of what a refusal has left undone.
    sure = [each for each in sure if not isinstance(each, Breakdown)] or sure[:1]
    by_place: dict[object, Refusal] = {}
    for refusal in sure:
        by_place.setdefault(refusal.site[:4] if refusal.site else refusal.message, refusal)
    by_message: dict[str, list[Refusal]] = {}
    for refusal in by_place.values():
        by_message.setdefault(refusal.message, []).append(refusal)
    parts = ["\n".join(_told(*alike)) for alike in by_message.values()]
    if (untold := len(parts) - _MOST_SHOWN) > 0:
        parts[_MOST_SHOWN:] = [f"and {untold} more"]
    if not isinstance(sure[0], Breakdown):
        return TranslationError("\n\n".join(parts))
    error = InternalError(parts[0])
    error.__cause__ = sure[0].__cause__
    return error


def _told(first: Refusal, *others: Refusal) -> Iterator[str]:
    yield from first.lines()
    sites = {str(each.site): each.site for each in others if each.site and str(each.site) != str(first.site)}
    yield from (f"  and at {each}\n    {each.text.strip()}" for each in [*sites.values()][:_MOST_SHOWN])


class Halt(Exception):
    """The path that was being translated goes no further: it has returned, jumped or raised."""


class Fault(NamedTuple):
    """An exception that compiled rules may raise. A `{}` in the message stands for a value."""

    kind: type[BaseException]
    message: str
    site: Site
