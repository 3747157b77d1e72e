"""A game's parameters without its games, for callers that play those elsewhere, or later."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from numpy.typing import NDArray

from vecsim.backends import devices, foreign
from vecsim.compiler.headers import Header
from vecsim.engine.build.description import describe_on_host
from vecsim.engine.memory.parameters import Parameters, ParameterValues, check_names
from vecsim.kernels import abi


def default_parameters(game: Header, num_games: int) -> Parameters:
    """They check what is assigned, as a simulator's do."""
    spec, defaults = describe_on_host(game)
    parameters = Parameters(devices.open_device("cpu"), spec, abi.Batch(games=num_games), as_numpy=True)
    parameters.update(defaults)
    return parameters


def on_host(game: Header, given: ParameterValues | None) -> ParameterValues:
    """Copies those that are on a GPU to the host."""
    check_names(game.name, game.parameters, given := {} if given is None else given)
    return {
        name: value if foreign.gpu_of(value) is None else devices.on_host(value)
        for name, value in given.items()
    }


@dataclasses.dataclass(frozen=True)
class GameParameters:
    """Values for some or all of them."""

    values: dict[str, NDArray[Any]]
    per_game: frozenset[str]

    @classmethod
    def of(cls, parameters: Parameters) -> Self:
        return cls(parameters.read(), frozenset(filter(parameters.is_per_game, parameters)))

    def of_rows(self, rows: slice) -> dict[str, NDArray[Any]]:
        return {name: array[rows] if name in self.per_game else array for name, array in self.values.items()}

    def changes_from(self, earlier: Mapping[str, NDArray[Any]]) -> Self:
        changed = {
            name: array
            for name, array in self.values.items()
            if array.shape != earlier[name].shape or array.tobytes() != earlier[name].tobytes()
        }
        return dataclasses.replace(self, values=changed)
