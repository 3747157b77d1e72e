"""What one worker does."""

import copy
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.distributed.recipe import Recipe
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import QuotaSimulator, Results
from vecsim.engine.simulator import Simulator
from vecsim.history.rows import Excerpt
from vecsim.storage.snapshot import Snapshot

Parameters = dict[str, NDArray[np.float32]]  # by the player's role


class Backup(NamedTuple):
    snapshot: Snapshot
    parameters: Parameters  # those that may differ from the recipe's


class Status(NamedTuple):
    device: str
    warnings: list[tuple[str, type[Warning]]]  # from the start; nobody sees what a worker prints


class Shard:
    """Each question names the step that it is about. So a new worker answers as the one it replaces would."""

    _policy: Any

    def start(self, recipe: Recipe, backup: Backup | None) -> None:
        self._policy, self._players = recipe.policy, recipe.players
        given = {role: copy.copy(player.parameters) for role, player in self._players.items()}
        with warnings.catch_warnings(record=True) as self._warnings:
            self._sim = sim = recipe.simulator()
            if backup:
                sim.restore(backup.snapshot)
            sim.run(0, self._policy)  # compiles, and gives parameters to a policy that had none
        # Only now, since an opponent has made the first moves of the games that were then replaced.
        for role, parameters in backup.parameters.items() if backup else ():
            on_device = sim.backend.arrays.asarray("parameters", self._players[role].parameters)
            sim.backend.write(on_device, parameters)

        self._own: list[str] = []  # the roles whose parameters no other worker has
        self._shared: dict[str, bytes] = {}  # as they must stay
        for role, player in self._players.items():
            if player.parameters is None:
                continue
            is_one_row = np.ndim(player.parameters) < 2
            # An opponent is never asked to learn, but it may write as it chooses.
            learns = sim.learns(player) if is_one_row and role == "policy" else None
            if learns:
                raise _cannot_learn(player, "give it options with which it does not learn")
            if learns is False:
                continue
            if recipe.is_whole or not is_one_row:
                self._own.append(role)
            else:
                start = 0 if given[role] is None else given[role]
                self._shared[role] = np.full(player.parameters.shape, start, np.float32).tobytes()

    def assign(self, step: int, values: ParameterValues) -> None:
        """Assigns to the game's parameters, for the steps after that one."""
        self._at(step).parameters.update(values)

    def status(self, step: int) -> Status:
        return Status(self._at(step).device, [(str(each.message), each.category) for each in self._warnings])

    def rows(self, step: int, since: int) -> Excerpt:
        return self._at(step).history.since(since)

    def parameters(self, step: int) -> Parameters:
        self._at(step)
        return {role: _parameters_of(self._players[role]) for role in self._own}

    def backup(self, step: int) -> Backup:
        return Backup(self._at(step).snapshot(), self.parameters(step))

    def results(self, step: int) -> Results:
        sim = self._at(step)
        assert isinstance(sim, QuotaSimulator)
        return sim.results()

    def _at(self, step: int) -> Simulator:
        self._sim.run(step - self._sim.history.totals.steps, self._policy)
        for role, given in self._shared.items():
            if _parameters_of(self._players[role]).tobytes() != given:
                raise _cannot_learn(
                    self._players[role], "it wrote to them, so give each game a row of its own"
                )
        return self._sim


def _parameters_of(player: Policy) -> NDArray[np.float32]:
    return np.asarray(devices.on_host(player.parameters))


def _cannot_learn(player: Policy, advice: str) -> ValueError:
    name = headers.label_of(player.source)
    return ValueError(f"workers share no parameters, so {name} cannot learn: {advice}, or use no workers")
