"""The policy that replies to a learner's moves, inside the same launch."""

import dataclasses

from vecsim.backends.base import Backend
from vecsim.compiler import headers
from vecsim.engine.policy import Equipment, Policy, as_policy
from vecsim.kernels import abi

Seat = int | str


class Opponent:
    def __init__(self, policy: Policy | headers.Source, seat: Seat, game: headers.Header) -> None:
        if seat not in (0, 1, "alternate"):
            raise ValueError(f"seat must be 0, 1 or 'alternate', not {seat!r}")
        self._seat = abi.ALTERNATE if seat == "alternate" else int(seat)
        self._policy = as_policy(policy)
        self._game = game
        header = headers.find_policy(self._policy.source, game, self._policy.options)
        self.header = dataclasses.replace(header, namespace="opponent")

    def join(self, backend: Backend, facts: abi.Facts, batch: abi.Batch) -> None:
        if facts.players != 2:
            raise ValueError(f"{self._game.name} has one player, so it takes no opponent")
        batch.seat = self._seat
        self._backend = backend
        self.equipment = Equipment(backend, facts.opponent, batch.games, batch.opponent)
        self.equipment.use_parameters_of(self._policy)

    def on_host(self) -> Policy:
        """A copy of the policy as it now plays."""
        parameters = self.equipment.parameters
        parameters = None if parameters is None else self._backend.fetch(parameters)
        return Policy(self.header.source, parameters=parameters, options=self.header.options)
