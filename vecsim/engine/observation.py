"""The form in which the kernels write what a player sees."""

from dataclasses import dataclass
from typing import Any, Self

from vecsim import checks


@dataclass(frozen=True)
class Observation:
    kind: str = "board"
    dtype: str | None = None  # None for the kind's own

    @classmethod
    def of(cls, kind: str, dtype: Any) -> Self:
        """From the simulator's arguments."""
        return cls(checks.one_of("observation", kind, ("board",)), dtype)

    @property
    def arguments(self) -> dict[str, Any]:
        """The reverse of `of`."""
        return {"observation": self.kind, "dtype": self.dtype}

    @property
    def defines(self) -> dict[str, object]:
        return {}
