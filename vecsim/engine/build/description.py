"""Reads what a game is from its compiled code. kernels/abi/facts.h and kernels/abi/describe.h write it."""

import ctypes
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.backends import devices
from vecsim.backends.base import Backend, Program
from vecsim.compiler.headers import Header
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.sinks import Statistics
from vecsim.kernels import abi
from vecsim.spec import ParameterSpec, Spec, Values


def describe(backend: Backend, program: Program, config: BuildConfig) -> tuple[Spec, dict[str, NDArray[Any]]]:
    """The spec, and the parameters' defaults. The program is that of `step`."""
    facts, game = program.facts(), config.game
    if rules := game.description:
        board, action, parameters, defaults = rules.board, rules.action, rules.parameters, rules.defaults
    else:
        board, action, parameters, defaults = _of_header(backend, program, game)
    spec = Spec(
        name=game.name,
        version=facts.version,
        players=facts.players,
        max_turns=None if facts.max_turns == abi.MAX_TURNS else facts.max_turns,
        board=board,
        action=action,
        has_views=bool(facts.has_views),
        simultaneous=bool(facts.simultaneous),
        hidden_information=bool(facts.hidden_information),
        has_resample=bool(facts.has_resample),
        persists=rules.persists if rules else bool(facts.persists),
        score_type=facts.reward.dtype,
        has_reward_each=bool(facts.reward.shape),
        has_opponent=config.has_opponent,
        own_measures=game.measures,
        parameters=parameters,
        info_bytes=packing.row_bytes(rules.infos) if rules else 0,
    )
    return config.observation.applied_to(spec, facts.planes.shape), defaults


@functools.lru_cache(8)
def describe_on_host(game: Header) -> tuple[Spec, dict[str, NDArray[Any]]]:
    """Describes a game that has no simulator yet. No rules are played."""
    backend, config = devices.open_device("cpu"), BuildConfig(game, sinks=(Statistics(),))
    return describe(backend, backend.program(config.unit("step")), config)


def _of_header(
    backend: Backend, program: Program, game: Header
) -> tuple[Values, Values, tuple[ParameterSpec, ...], dict[str, NDArray[Any]]]:
    facts, name = program.facts(), game.name
    board, action, cells = facts.board, facts.action, math.prod(facts.board.shape)
    bounds, parameters, defaults = _ask(backend, program, game.parameters, cells + math.prod(action.shape))
    kind = action.dtype if action.shape else np.dtype(np.int32)
    if kind.kind == "i" and not (abs(bounds[cells:]) < 2**31 - 1).all():
        raise ValueError(
            f"{name} has integer actions, so its `action_bounds` must be finite, and within int32"
        )
    is_box = not facts.has_discrete_board
    return (
        _values(f"board_bounds of {name}", board.dtype, board.shape, bounds[:cells], is_box),
        _values(f"action_bounds of {name}", kind, action.shape, bounds[cells:], kind.kind == "f"),
        parameters,
        defaults,
    )


def _values(
    owner: str, dtype: np.dtype[Any], shape: tuple[int, ...], bounds: NDArray[Any], is_box: bool
) -> Values:
    low, high = bounds.T
    if dtype.kind != "f":  # a bound that is left out is the type's
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = np.ceil(np.maximum(low, least)), np.floor(np.minimum(high, most))
    if (wrong := np.flatnonzero(~(low <= high))).size:
        least, most = bounds[wrong[0]]
        raise ValueError(f"{owner} leave value {wrong[0]} no room: from {least} to {most}, in {dtype}")
    lows, highs = (
        tuple((ends[:1] if (ends == ends[0]).all() else ends).astype(dtype).tolist()) for ends in (low, high)
    )
    return Values(dtype, shape, is_box, lows, highs)


def _ask(
    backend: Backend, program: Program, names: tuple[str, ...], values: int
) -> tuple[NDArray[np.float64], tuple[ParameterSpec, ...], dict[str, NDArray[Any]]]:
    listed = abi.ParameterFacts * len(names)
    bounds, listing = backend.zeros(16 * values), backend.zeros(ctypes.sizeof(listed))
    description = abi.Description(backend.address(bounds), backend.address(listing))
    launch = program.bind("describe", description, 1)
    launch()
    found = listed.from_buffer_copy(backend.to_host(listing).tobytes())
    parameters = tuple(
        ParameterSpec(name, each.row.dtype, each.row.shape, each.length > 0)
        for name, each in zip(names, found, strict=True)
    )
    defaults = {}
    if names:
        packed = np.dtype(
            [
                (name, each.row.dtype, (each.length,) * (each.length > 0) + each.row.shape)
                for name, each in zip(names, found, strict=True)
            ]
        )
        memory = backend.zeros(packed.itemsize)
        description.defaults = backend.address(memory)
        launch()
        record = backend.to_host(memory).view(packed)[0]
        defaults = {name: np.array(record[name]) for name in names}
    return backend.to_host(bounds).view(np.float64).reshape(-1, 2), parameters, defaults
