"""Checks what an environment is given after it was made, as options of a reset or as attributes."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import Array
from vecsim.backends import devices, foreign
from vecsim.engine.simulator import Simulator
from vecsim.envs.common import EnvSimulator, Info
from vecsim.spec import ParameterSpec

Envs = Sequence[int] | NDArray[np.intp]

_KEYWORDS = {
    *inspect.signature(Simulator).parameters,
    "max_episode_steps",
    "mask_in_observation",
    "render_mode",
}


def is_for_games(sim: Simulator, env: object, name: str) -> bool:
    """Says whether this attribute must be meant to change the games. A new name may be a misspelling."""
    header = sim.header
    is_known = name in header.parameters or name in header.options or name in _KEYWORDS
    return is_known or (bool(header.parameters) and not hasattr(env, name))


def parameters_in(sim: Simulator, settings: Mapping[str, object]) -> Info:
    """Returns the settings as a dict, and raises unless each is a parameter."""
    header = sim.header
    if not isinstance(settings, Mapping):
        raise TypeError(f"options must be a dict, not {type(settings).__name__}")
    for name, value in settings.items():
        if name in header.parameters:
            continue
        if name in header.options:
            advice = f"options are compiled in, so make the environment with options={ {name: value} }"
        elif name in _KEYWORDS:
            advice = f"make the environment with {name}={value!r}"
        elif header.parameters:
            advice = f"{header.name} has no such parameter; its parameters: {', '.join(header.parameters)}"
        else:
            known = ", ".join(header.options) or "none"
            advice = f"{header.name} has no such option (it has {known}, set by options= when it is made)"
        raise ValueError(f"cannot set {name!r}: {advice}")
    return dict(settings)


def read(sim: EnvSimulator, name: str) -> NDArray[Any]:
    """Returns a read-only copy with a row for each environment. Shared values take one row's memory."""
    values = devices.on_host(sim.parameters[name]).copy()
    if sim.parameters.is_per_game(name):
        values = values.repeat(sim.envs_per_game, axis=0)
        return np.broadcast_to(values, values.shape)
    return np.broadcast_to(values, (sim.num_envs, *values.shape))


def of_games(sim: EnvSimulator, parameters: Info) -> Info:
    """Checks values, each shared or with a row per game or environment, and gives the simulator's."""
    result = {}
    for name, value in parameters.items():
        spec, given = _spec(sim, name), sim.backend.arrays.asarray(f"parameter {name!r}", value)
        if sim.spec.views and given.ndim == spec.rank + 1 and len(given) != sim.num_games:
            given = of_rows(sim, name, given, range(sim.num_envs))
        spec.check(given, sim.num_games)
        result[name] = given
    return result


def of_restarted(sim: EnvSimulator, parameters: Info, mask: Array) -> Info:
    """Works as `of_games` does, but the environments outside the mask keep what they have."""
    result = {}
    for name, value in of_games(sim, parameters).items():
        if len(envs := np.flatnonzero(devices.on_host(mask))):
            has_rows = value.ndim > _spec(sim, name).rank
            result[name] = of_some(
                sim, name, devices.on_host(value)[envs // sim.envs_per_game if has_rows else ...], envs
            )
    return result


def of_some(sim: EnvSimulator, name: str, value: Any, envs: Envs) -> NDArray[Any]:
    """Works as `of_rows` does, but one value may serve all those environments."""
    given = _on_host(name, value)
    if given.ndim <= (spec := _spec(sim, name)).rank:
        spec.check(given, len(envs))
        given = np.broadcast_to(given, (len(envs), *given.shape))
    return of_rows(sim, name, given, envs)


def of_rows(sim: EnvSimulator, name: str, rows: Any, envs: Envs) -> NDArray[Any]:
    """Returns a parameter's value for each game, once those environments have these rows."""
    spec, label, places = _spec(sim, name), f"parameter {name!r}", _places(sim, envs)
    rows = _on_host(name, rows)
    if rows.ndim != spec.rank + 1 or len(rows) != len(places):
        raise ValueError(
            f"{label} needs a value of {spec.rank} dimensions for each of {len(places)} environments, "
            f"not an array of shape {rows.shape}"
        )
    spec.check(rows, len(places))
    values = np.empty((sim.num_envs, *rows.shape[1:]), spec.dtype)
    if len(np.unique(places)) < sim.num_envs:
        if (now := read(sim, name)).shape != values.shape:
            raise ValueError(
                f"{label} has {now.shape[1]} rows in every game, so change its length for all at once"
            )
        values[...] = now
    values[places] = rows
    players = values.reshape(sim.num_games, sim.envs_per_game, *rows.shape[1:])
    if not np.array_equal(players, np.broadcast_to(players[:, :1], players.shape), equal_nan=True):
        raise ValueError(f"the players of a game share {label}, so give them all the same value")
    return players[:, 0]


def _spec(sim: Simulator, name: str) -> ParameterSpec:
    return next(parameter for parameter in sim.spec.parameters if parameter.name == name)


def _on_host(name: str, value: object) -> NDArray[Any]:
    return (
        foreign.as_host_array(f"parameter {name!r}", value)
        if foreign.gpu_of(value) is None
        else devices.on_host(value)
    )


def _places(sim: EnvSimulator, envs: Envs) -> NDArray[np.intp]:
    """Reads the indices as a list would, so negative ones count from the end."""
    return np.arange(sim.num_envs).take(envs)
