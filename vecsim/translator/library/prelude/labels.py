"""What an array of places takes out of a constant array of strings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.translator.values.species import MODELS


@dataclass(frozen=True, eq=False)
class Labels:
    places: Any
    names: tuple[Any, ...]

    @property
    def shape(self) -> Any:
        return self.places.shape

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, key: Any) -> Any:
        places = self.places[key]
        return Labels(places, self.names) if isinstance(places, np.ndarray) else self.names[places]

    def __iter__(self) -> Iterator[Any]:
        for place in range(len(self)):
            yield self[place]

    def __eq__(self, other: Any) -> Any:
        return np.array([each == other for each in self], bool)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def tolist(self) -> list[str]:
        return [str(each) for each in self]


MODELS["labels"] = Labels
