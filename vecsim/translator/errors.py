"""What can go wrong in rules: while they are translated, and while they run."""

from typing import NamedTuple

from vecsim.building import BuildError


class Site(NamedTuple):
    """Where something stands in the user's source."""

    file: str
    line: int
    text: str  # of that line
    start: int = 0
    stop: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def quoted(self) -> str:
        indent = len(self.text) - len(self.text.lstrip())
        caret = " " * (self.start - indent) + "^" * max(1, self.stop - self.start)
        return f"    {self.text.strip()}\n    {caret}"


class TranslationError(BuildError):
    """Python that cannot be compiled."""


class Refusal(Exception):
    """A TranslationError to be, unless a later attempt, which knows more, gets past it.

    With `needs_constant`, unrolling the loops around it may help.
    """

    def __init__(self, message: str, needs_constant: bool = False, site: Site | None = None) -> None:
        self.message, self.needs_constant, self.site = message, needs_constant, site

    def error(self) -> TranslationError:
        site = self.site
        return TranslationError(f"{site}: {self.message}\n{site.quoted}" if site else self.message)


class Halt(Exception):
    """The path that was being translated goes no further: it has returned, jumped or raised."""


class Fault(NamedTuple):
    """An exception that compiled rules may raise. A `{}` in the message stands for a value."""

    kind: type[BaseException]
    message: str
    site: Site
