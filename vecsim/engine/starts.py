"""The positions that an evaluation starts its episodes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vecsim.backends import devices


@dataclass(frozen=True)
class Starts:
    """A list stays a list, since NumPy would change some values, such as bitboards that pass int64."""

    fields: dict[str, Any]

    @classmethod
    def of(cls, positions: Mapping[str, Any]) -> Self:
        if not isinstance(positions, Mapping):
            kind = type(positions).__name__
            raise TypeError(f"positions must be a dict of fields, as `sim.positions()` gives one, not {kind}")
        fields = {}
        for name, values in positions.items():
            own = list(values) if isinstance(values, list | tuple) else devices.on_host(values).copy()
            if isinstance(own, np.ndarray) and not own.ndim:
                raise ValueError(f"the field {name!r} must have a row for each position, not be {values!r}")
            fields[name] = own
        counts = {name: len(values) for name, values in fields.items()}
        if len(set(counts.values())) > 1:
            raise ValueError(f"the fields must all have a row for each position, but have {counts}")
        if not any(counts.values()):
            raise ValueError("positions must hold at least one position")
        return cls(fields)

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))

    def at(self, rows: Iterable[int]) -> dict[str, Any]:
        places = np.fromiter(rows, np.int64)
        return {
            name: [values[row] for row in places] if isinstance(values, list) else values[places]
            for name, values in self.fields.items()
        }
