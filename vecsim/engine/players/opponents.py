"""All who fill the seats beside the learner's: one opponent, or a list of them."""

import ctypes
from typing import Any

import numpy as np

from vecsim import lineups
from vecsim.arrays import DeviceArray
from vecsim.backends.base import Program
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.memory import errors
from vecsim.engine.players import peeking
from vecsim.engine.players.host_opponent import HostOpponent
from vecsim.engine.players.opponent import Opponent
from vecsim.engine.players.policy import Policy
from vecsim.kernels import abi
from vecsim.spec import ArraySpec

_Members = abi.job("facts")


class Opponents:
    """`owner` is a Batch whose `step` is in that program. Once it is whole, `seat` gives the players."""

    def __init__(self, owner: Any, given: Any, program: Program, choices: ArraySpec) -> None:
        config: BuildConfig = owner.config
        self._owner, self._form = owner, lineups.mapped(given, lambda _: object())
        players, count = lineups.by_role(given), owner.settings.num_games
        for member, header in enumerate(config.opponents.values()):
            owner.errors.expect(errors.OPPONENT + member, header.faults)
            peeking.check_policy(header, config.game, owner.parameters)
            if owner.games.arenas and header.hints.get("searches"):
                owner.games.arenas.reserve_spares()
        self._compiled = {
            role: Opponent(owner.backend, players[role], header, facts, count)
            for (role, header), facts in zip(config.opponents.items(), self._facts(program), strict=True)
        }
        on_host = [role for role, player in players.items() if not isinstance(player, Policy)]
        self.host = HostOpponent(owner, program, choices, on_host) if on_host else None
        self._enter_buffers()

    def seat(self, given: Any) -> None:
        if self.host:
            self.host.seat(lineups.by_role(given))

    def make_room(self, program: Program) -> None:
        """This follows a new translation of the game."""
        for opponent, facts in zip(self._compiled.values(), self._facts(program), strict=True):
            opponent.make_room(facts)
        self._enter_buffers()

    def forget(self) -> None:
        for opponent in self._by_role().values():
            opponent.buffers.forget()

    def memories(self) -> dict[str, DeviceArray]:
        return {f"{role}_memory": opponent.buffers.memory for role, opponent in self._by_role().items()}

    def read(self) -> Any:
        """Gives them as a snapshot holds them, in the form in which they were given."""
        saved = {role: opponent.read() for role, opponent in self._compiled.items()}
        return lineups.with_players(self._form, saved | (self.host.read() if self.host else {}))

    def write(self, saved: Any) -> None:
        for role, opponent in self._compiled.items():
            opponent.write(lineups.by_role(saved)[role])
        if self.host:
            self.host.seat({role: each.player for role, each in lineups.by_role(saved).items()})

    def _by_role(self) -> dict[str, Opponent | HostOpponent]:
        return {**self._compiled, **({lineups.ROLE: self.host} if self.host else {})}

    def _facts(self, program: Program) -> list[abi.PolicyFacts]:
        """Of each compiled one."""
        backend, config = self._owner.backend, self._owner.config
        if not (config.lineup and config.opponents):
            return [program.facts().opponent] * len(config.opponents)
        kind = abi.PolicyFacts * len(config.opponents)
        answer = backend.zeros(ctypes.sizeof(kind))
        self._owner.games.launch("lineup", _Members(count=1, facts=backend.address(answer)))
        return list(kind.from_buffer_copy(backend.to_host(answer).tobytes()))

    def _enter_buffers(self) -> None:
        backend, batch = self._owner.backend, self._owner.argument
        arguments = [opponent.buffers.argument for opponent in self._compiled.values()]
        if arguments and not self._owner.config.lineup:
            batch.opponent = arguments[0]
        elif arguments:
            table = np.frombuffer(b"".join(map(bytes, arguments)), np.uint8)
            backend.write(memory := backend.zeros(len(table)), table)
            self._table, batch.opponent.parameters = memory, backend.address(memory)
