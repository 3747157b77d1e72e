"""What a comparison with plain Python has to tell, when it finds no fault."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vecsim.checker.likeness import Difference

_MOST_GAPS = 4  # that are shown


@dataclass
class Verdict:
    games: int
    substituted: set[str] = field(default_factory=set)  # functions whose last bit was ours in plain Python
    restored: dict[str, None] = field(default_factory=dict)  # attributes that `reset` leaves to vecsim
    excuse: str = ""  # why differences were forgiven, if any were
    first: str = ""  # of those
    gaps: dict[str, tuple[float, str]] = field(default_factory=dict)  # the widest, by name
    episodes: int = 0
    partings: int = 0
    first_parting: str = ""
    other_length: str = ""  # of the first episode that had one

    def forgive(self, excuse: str, found: list[Difference], where: str) -> None:
        self.excuse, self.first = excuse, self.first or f"{where}: {found[0]}"

    def note_gaps(self, found: Iterable[Difference], where: str) -> None:
        for each in found:
            if (gap := abs(each.python - each.compiled)) > self.gaps.get(each.name, (0.0,))[0]:
                self.gaps[each.name] = gap, f"{each}, {where}"

    def note_parting(self, found: list[Difference], where: str) -> None:
        self.partings += 1
        self.first_parting = self.first_parting or "\n  ".join([f"{where}:", *map(str, found)])

    def lines(self) -> Iterator[str]:
        if self.excuse:
            yield from self._forgiven()
        else:
            yield f"Plain Python agreed in {self.games} of the games."
        if self.substituted:
            names = listed(self.substituted)
            yield f"It was given vecsim's {names}, whose last bit is not always Python's."
        if self.restored:
            yield (
                "These start afresh only because vecsim restores them before `reset`, which plain Python "
                f"does not: {', '.join(self.restored)}."
            )

    def _forgiven(self) -> Iterator[str]:
        yield f"Plain Python played {self.games} of the games, and differs. {self.excuse}"
        yield f"The first difference is {self.first}."
        if self.gaps:
            yield "While episodes stayed together, the widest gaps were:"
            yield from (f"  {text}" for _, text in sorted(self.gaps.values(), reverse=True)[:_MOST_GAPS])
        if self.partings:
            count = f"{self.partings:,} of {self.episodes:,}"
            yield f"{count} episodes parted from Python's, first {self.first_parting}"
        else:
            yield "No episode parted from Python's."
        if self.other_length:
            yield self.other_length


def listed(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in sorted(names))
    return f"{', '.join(others)} and {last}" if others else last
