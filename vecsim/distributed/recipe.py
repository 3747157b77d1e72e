"""What the driver sends to a worker."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.memory.parameters import Parameters
from vecsim.engine.players.host_players import as_player
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import Player, QuotaSimulator
from vecsim.engine.simulator import Simulator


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


class Quota(NamedTuple):
    episodes: int
    keep_boards: bool
    openings: int = 0


@dataclasses.dataclass(frozen=True)
class Recipe:
    """All that a worker needs to make its games, even without the user's files: headers go as their text."""

    arguments: dict[str, Any]  # of a Simulator
    policy: Player
    quota: Quota | None
    is_whole: bool = True  # no other worker has games of this batch

    @classmethod
    def of(cls, arguments: dict[str, Any], policy: Player, quota: Quota | None) -> Self:
        game: headers.Header = arguments["game"]

        def copied(player: Player) -> Player:
            if not isinstance(player := as_player(player), Policy):
                return player
            header = player.header(game).for_workers()
            parameters = None if player.parameters is None else np.array(devices.on_host(player.parameters))
            if parameters is not None and parameters.ndim > 1 and len(parameters) != arguments["num_games"]:
                raise ValueError(f"parameters must be one row, or one per game, not {len(parameters):,}")
            return Policy(header, parameters=parameters, options=header.options)

        opponent = None if arguments.get("opponent") is None else copied(arguments["opponent"])
        policy = copied(policy)
        return cls(
            arguments | {"game": game.for_workers(), "options": None, "opponent": opponent}, policy, quota
        )

    @property
    def players(self) -> dict[str, Policy]:
        """The players inside the kernel, by their role."""
        players = {"policy": self.policy, "opponent": self.arguments["opponent"]}
        return {role: player for role, player in players.items() if isinstance(player, Policy)}

    def for_rows(self, rows: slice, parameters: GameParameters) -> Self:
        games, count, quota = self.arguments["num_games"], rows.stop - rows.start, self.quota
        players = {role: player.of_rows(rows) for role, player in self.players.items()}
        own = {
            "num_games": count,
            "first_game": self.arguments["first_game"] + rows.start,
            "opponent": players.get("opponent", self.arguments["opponent"]),
            "parameters": parameters.of_rows(rows),
        }
        if quota:
            rounds, extra = divmod(quota.episodes, games)
            quota = quota._replace(episodes=rounds * count + len(range(extra)[rows]))
        return dataclasses.replace(
            self,
            arguments=self.arguments | own,
            policy=players.get("policy", self.policy),
            quota=quota,
            is_whole=count == games,
        )

    def simulator(self) -> Simulator:
        if self.quota:
            return QuotaSimulator(**self.arguments, **self.quota._asdict())
        return Simulator(**self.arguments)
