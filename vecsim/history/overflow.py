"""Figures that too large a value has spoilt. Reading one raises, and the others stay readable."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

_Value = TypeVar("_Value")

SCORE, TURNS, MEASURE = "score", "turns", "measures/"  # These name the columns that can overflow.


@dataclasses.dataclass(frozen=True)
class Overflow:
    """This stands in the place of a spoilt figure."""

    column: str
    times: int

    def __repr__(self) -> str:
        return "overflowed"

    @property
    def message(self) -> str:
        times = f"{self.times:,} time{'s' * (self.times > 1)}"
        if self.column == TURNS:
            return (
                f"an episode's length was no whole number from 0 to 2^31 - 1 ({times}), so the sums of "
                "lengths would be wrong; give each game's count of steps as `turns`"
            )
        is_score, name = self.column == SCORE, self.column.removeprefix(MEASURE)
        return (
            f"{'a score' if is_score else f'the measure {name!r}'} reached 2^31 in size ({times}), which "
            "is too large for the history, so the figures on it would be wrong; scale "
            f"{'the rewards down, or shorten the episodes' if is_score else 'it down'}"
        )


def checked(figure: _Value | Overflow) -> _Value:
    if isinstance(figure, Overflow):
        raise OverflowError(figure.message)
    return figure


def or_none(read: Callable[..., _Value], *arguments: Any) -> _Value | None:
    """A report reads figures through this, so that it can show those that are not spoilt."""
    try:
        return read(*arguments)
    except OverflowError:
        return None


class Guarded:
    """A dataclass with this base may hold an `Overflow` in any field."""

    def __getattribute__(self, name: str) -> Any:
        return checked(object.__getattribute__(self, name))

    def __repr__(self) -> str:
        names = (field.name for field in dataclasses.fields(self) if field.repr)  # type: ignore[arg-type]
        return f"{type(self).__name__}({', '.join(f'{name}={vars(self)[name]!r}' for name in names)})"


@dataclasses.dataclass(frozen=True, repr=False)
class _GuardedMapping(Mapping[str, Any]):
    figures: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return checked(self.figures[name])

    def __contains__(self, name: object) -> bool:
        return name in self.figures

    def __iter__(self) -> Iterator[str]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)

    def __repr__(self) -> str:
        return repr(self.figures)


def guarded(figures: dict[str, Any]) -> Mapping[str, Any]:
    """Returns the dict itself, unless it holds an `Overflow`."""
    return (
        _GuardedMapping(figures) if any(isinstance(each, Overflow) for each in figures.values()) else figures
    )


def derived(figures: Mapping[str, Any], derive: Callable[[str], _Value]) -> Mapping[str, _Value]:
    """Gives `derive(name)` for each figure. What derives from a spoilt figure is spoilt too."""
    held = figures.figures if isinstance(figures, _GuardedMapping) else figures
    return guarded(
        {name: each if isinstance(each, Overflow) else derive(name) for name, each in held.items()}
    )


def readable(figures: Mapping[str, _Value]) -> dict[str, _Value | None]:
    """Gives None for each figure that is spoilt."""
    return {name: or_none(figures.get, name) for name in figures}
