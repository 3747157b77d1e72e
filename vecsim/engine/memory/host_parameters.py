"""A game's parameters without its games, for callers that play those in other processes."""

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
