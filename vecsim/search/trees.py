"""A tree for each game of a batch, on its device, and the launches that grow them."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vecsim.arrays import Array
from vecsim.backends import foreign
from vecsim.compiler.base import Unit
from vecsim.engine.batch import Batch
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.players import peeking
from vecsim.engine.players.policy import Policy
from vecsim.search import abi
from vecsim.search.own_network import OwnNetwork
from vecsim.search.settings import Settings, check_game
from vecsim.spec import ArraySpec

Network = Callable[[Any, Any], tuple[Any, Any]]


class Found(NamedTuple):
    """What a search found, in the simulator's array library. Its next `run` overwrites these arrays.

    A game that has finished and not restarted gets the action 0, a uniform policy, the value 0 and no visits.

    Attributes:
        actions: int32 (N,). The moves to play, which are always legal.
        values: float32 (N,). What `policy` is worth to the mover, by the search's estimates. It is NaN if
            the network gave that tree a NaN.
        policy: float32 (N, actions). The improved policy, which is the target for the network's logits.
        visits: int32 (N, actions). How many simulations began with each move.
    """

    actions: Array
    values: Array
    policy: Array
    visits: Array


class Trees:
    """The network sees the games of `batch` as it would those of `model`: in its library and form."""

    def __init__(self, batch: Batch, model: Batch, settings: Settings) -> None:
        check_game(spec := batch.spec)
        peeking.check(batch.config.game, settings.hidden, batch.parameters, "a search", "hidden=False")
        self._batch, self._backend = batch, (backend := model.backend)
        games = batch.settings.num_games
        outputs = (model.buffers.specs[name] for name in ("boards", "legal"))
        asked = [array._replace(shape=(games, *array.shape[1:])) for array in outputs]
        found = [
            ArraySpec(name, (games, *row), np.dtype(dtype), 0)
            for name, dtype, row in (
                ("actions", np.int32, ()),
                ("values", np.float32, ()),
                ("policy", np.float32, (spec.actions,)),
                ("visits", np.int32, (spec.actions,)),
            )
        ]
        parts = _bytes_of_parts(batch, settings)
        backend.require(
            games * sum(parts.values()) + sum(array.nbytes for array in asked + found),
            f"the trees of {games:,} games with {settings.simulations:,} simulations",
            "use fewer of either",
        )
        self._settings, self._observation = settings, model.config.observation
        self._memory = {name: backend.zeros(games * size) for name, size in parts.items()}
        self._memory["schedule"] = backend.to_device(settings.schedule(spec))
        self._arrays = {array.name: backend.zeros_like(array) for array in asked + found}
        places = {name: backend.address(array) for name, array in (self._memory | self._arrays).items()}
        self._argument = abi.Search(
            simulations=settings.simulations,
            considered=settings.root_edges(spec),
            noise=settings.noise,
            discount=settings.discount,
            exploration=settings.exploration,
            alpha=settings.alpha,
            seed=settings.seed,
            found=abi.Found(*(places.pop(name) for name in Found._fields)),
            **places,
        )
        self._compile()
        self._model = model
        self._own: OwnNetwork | None = None
        self._as_boards = model.buffers.as_boards
        self._question, self._found = (
            [model.buffers.shown(self._arrays[array.name]) for array in some] for some in (asked, found)
        )

    def own_network(self, policy: Policy) -> Network:
        """It is compiled on first use."""
        if self._own is None or self._own.policy is not policy:
            self._own = OwnNetwork(policy, self._model, self._arrays["boards"])
        self._own.take_weights()
        return self._own

    def grow(self, network: Network | Policy) -> Found:
        argument, backend = self._argument, self._backend
        if isinstance(network, Policy):
            network = self.own_network(network)
        if self._game is not self._batch.config.game:  # it has been widened
            self._compile()
        self._batch.parameters.upload()
        if type(self._batch.backend) is not type(backend):  # its work may be on another stream
            self._batch.backend.synchronize()
        argument.batch, argument.round = self._batch.argument, 0
        for name in ("policy", "visits"):
            backend.fill(self._arrays[name])
        self._launch()
        with self._batch.searched(), backend.arrays.without_gradients():
            for _ in range(argument.simulations + 1):
                boards, legal = (shown() for shown in self._question)
                _kept = self._take(network(self._as_boards(boards), legal))
                argument.round += 1
                self._launch()
        return Found(*(shown() for shown in self._found))

    def _compile(self) -> None:
        batch, settings = self._batch, self._settings
        config = dataclasses.replace(batch.config, observation=self._observation)
        unit = unit_of(config, settings.method, settings.most_edges(batch.spec), settings.decisive)
        launch = self._backend.program(unit).bind("search", self._argument, batch.settings.num_games)
        self._game, self._launch = config.game, batch.errors.after(launch)

    def _take(self, answer: object) -> object:
        """Takes them for the next launch, until which the result must be kept."""
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError(f"the network must return a pair, (logits, values), not {type(answer).__name__}")
        games, actions = self._arrays["policy"].shape
        return (
            self._point_at(self._argument.logits, "logits", answer[0], (games, actions)),
            self._point_at(self._argument.values, "values", answer[1], (games,), (games, 1)),
        )

    def _point_at(self, place: abi.Floats, name: str, array: object, *shapes: tuple[int, ...]) -> object:
        backend, label = self._backend, f"the network's {name}"
        view = backend.arrays.kernel_view(label, array)
        if view.shape not in shapes:
            raise ValueError(f"{label} must have shape {shapes[0]}, not {view.shape}")
        place.is_bfloat = foreign.kind_of(view.dtype) == "bfloat16"
        if not (place.is_bfloat or view.dtype.kind == "f") or view.dtype.itemsize > 8:
            raise TypeError(f"{label} must be floats of 16, 32 or 64 bits, not {view.dtype}")
        if isinstance(view, np.ndarray):
            view = backend.to_device(view)
        strides = view.strides
        place.data, place.width = backend.address(view), view.dtype.itemsize
        place.row_stride, place.stride = strides[0], strides[-1]
        return view


def unit_of(config: BuildConfig, method: str, most_edges: int, decisive: bool = False) -> Unit:
    unit = config.unit("search")
    return dataclasses.replace(
        unit,
        defines={**unit.defines, "MOST_EDGES": most_edges, "DECISIVE": int(decisive)},
        generated={**unit.generated, "generated/method.h": f'#include "kernels/search/{method}.h"'},
        kit=("games/kit/draws.h",),
    )


def _bytes_of_parts(batch: Batch, settings: Settings) -> dict[str, int]:
    """Gives the sizes for one tree."""
    spec, simulations = batch.spec, settings.simulations
    return {
        "nodes": (simulations + 1) * (abi.NODE_BYTES + abi.EDGE_BYTES * settings.most_edges(spec)),
        "paths": simulations * abi.STEP_BYTES,
        "ranks": 4 * settings.root_edges(spec),
        "progress": abi.PROGRESS_BYTES,
        "leaf_legal": 4 * -(-spec.actions // 32),
        "scratch": batch.games.memory.shape[1] * (1 + settings.decisive),
    }
