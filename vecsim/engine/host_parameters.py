"""A game's parameters without its games, for callers that play those in other processes."""

from vecsim.backends import devices, foreign
from vecsim.compiler.headers import Header
from vecsim.engine.blueprint import Blueprint
from vecsim.engine.description import describe
from vecsim.engine.parameters import Parameters, ParameterValues, check_names
from vecsim.engine.sinks import Statistics
from vecsim.kernels import abi


def default_parameters(game: Header, num_games: int) -> Parameters:
    """They check what is assigned, as a simulator's do. No rules are played."""
    backend, blueprint = devices.open_device("cpu"), Blueprint(game, sinks=(Statistics(),))
    spec, defaults = describe(backend, backend.program(blueprint.unit("step")), blueprint)
    parameters = Parameters(backend, spec, abi.Batch(games=num_games), as_numpy=True)
    parameters.update(defaults)
    return parameters


def on_host(game: Header, given: ParameterValues | None) -> ParameterValues:
    """With copies of those that are on a GPU."""
    check_names(game.name, game.parameters, given := {} if given is None else given)
    return {
        name: value if foreign.gpu_of(value) is None else devices.on_host(value)
        for name, value in given.items()
    }
