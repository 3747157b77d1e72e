"""The policy `network` as the network of a search."""

import ctypes
from typing import Any

import numpy as np

from vecsim.compiler.base import KERNELS, Unit
from vecsim.engine.batch import Batch
from vecsim.engine.players.policy import Policy
from vecsim.engine.players.policy_buffers import PolicyBuffers
from vecsim.kernels import abi
from vecsim.network.header import Fitted
from vecsim.network.shape import Shape
from vecsim.spec import ArraySpec


class _Evaluation(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in ("parts", "games", "board_bytes", "parameters", "boards", "logits", "values")
    )


def unit_of(shape: Shape) -> Unit:
    return Unit(
        KERNELS / "network" / "evaluate.cpp", {"NETWORK": shape.cpp}, kit=("kernels/network/forward.h",)
    )


class OwnNetwork:
    """A call gives the logits and values of `boards`, which are of so many games of the batch's kind."""

    def __init__(self, policy: Policy, batch: Batch, boards: Any) -> None:
        if not isinstance(header := policy.header(batch.config.game, batch.spec), Fitted):
            raise TypeError(f"a search takes a function or a trained network, not the policy {header.label}")
        if (shape := header.shape).has_memory:
            raise ValueError("a search cannot take a network with memory, since it keeps none for each node")
        if batch.spec.plain is not batch.spec:
            raise ValueError(
                "an agent sees the game's own board, so its simulator takes no `observation` or `dtype`"
            )
        backend, games = batch.backend, len(boards)
        self.policy, self._buffers = policy, PolicyBuffers(backend, abi.PolicyFacts(shape.parameter_count), 0)
        self._answer = tuple(
            backend.zeros_like(ArraySpec(name, (games, *row), np.dtype(np.float32), 0))
            for name, row in (("logits", (batch.spec.actions,)), ("values", ()))
        )
        parts = -(-games // abi.CREW_ROWS)
        self._argument = _Evaluation(
            parts, games, boards.nbytes // games, 0, *map(backend.address, (boards, *self._answer))
        )
        self._launch = backend.program(unit_of(shape)).bind_parts(
            "evaluate", self._argument, parts, abi.CREW_ROWS
        )
        self.take_weights()

    def take_weights(self) -> None:
        """The policy may have been given others."""
        self._buffers.use_parameters_of(self.policy)
        self._argument.parameters = self._buffers.argument.parameters

    def __call__(self, _boards: object, _legal: object) -> Any:
        self._launch()
        return self._answer
