"""What the driver sends to a worker."""

import dataclasses
from typing import Any, Self

import numpy as np

from vecsim import lineups
from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.memory.host_parameters import GameParameters
from vecsim.engine.players.host_players import as_player
from vecsim.engine.players.policy import Policy
from vecsim.engine.quota import Player, Quota, QuotaSimulator
from vecsim.engine.simulator import Simulator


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

        opponent = lineups.mapped(arguments.get("opponent"), copied)
        policy = copied(policy)
        return cls(
            arguments | {"game": game.for_workers(), "options": None, "opponent": opponent}, policy, quota
        )

    @property
    def players(self) -> dict[str, Policy]:
        """The players inside the kernel, by their role."""
        players = {"policy": self.policy, **lineups.by_role(self.arguments["opponent"])}
        return {role: player for role, player in players.items() if isinstance(player, Policy)}

    def for_rows(self, rows: slice, parameters: GameParameters) -> Self:
        games, count, quota = self.arguments["num_games"], rows.stop - rows.start, self.quota
        players = {role: player.of_rows(rows) for role, player in self.players.items()}
        own = {
            "num_games": count,
            "first_game": self.arguments["first_game"] + rows.start,
            "opponent": lineups.with_players(self.arguments["opponent"], players),
            "parameters": parameters.of_rows(rows),
        }
        if quota:
            rounds, extra = divmod(quota.episodes, games)
            quota = quota._replace(episodes=rounds * count + len(range(extra)[rows]), whole_games=games)
        return dataclasses.replace(
            self,
            arguments=self.arguments | own,
            policy=players.get("policy", self.policy),
            quota=quota,
            is_whole=count == games,
        )

    def simulator(self) -> Simulator:
        if self.quota:
            return QuotaSimulator(**self.arguments, quota=self.quota)
        return Simulator(**self.arguments)
