"""Which episodes an evaluation plays, and how each of them begins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.engine.settings import Seat

Numbers = NDArray[np.int64]


class Schedule(NamedTuple):
    """Round r of game g is episode r * games + g.

    An episode from a position is instead the only one of a game with the episode's own number, so nothing of
    it depends on how many play side by side.
    """

    episodes: int
    games: int
    first_game: int
    openings: int
    players: int
    seat: Seat | None  # the policy's, against an opponent
    listed: int  # how many entries a list of opponents has, if there is one
    persists: bool  # a game's episodes may depend on each other
    positions: int  # how many there are to start from, if any

    @property
    def seats(self) -> int:
        """How many seats the policy takes in turn."""
        return self.players if self.seat == "alternate" else 1

    def place_of(self, episode: int) -> tuple[int, int]:
        """Gives how many episodes its game played before it, and that game's number for `first_game`."""
        earlier, game = (0, episode) if self.positions else divmod(episode, self.games)
        return earlier, self.first_game + game

    def seats_of(self, episodes: Numbers) -> Numbers:
        if self.seat != "alternate":
            return np.full(len(episodes), self.seat or 0)
        earlier, games = self._places(episodes)
        return (self.first_game % self.players + games + earlier) % self.players

    def opponents_seats(self, place: int, own: Numbers) -> Numbers:
        """Gives the seats of that entry of the list. It sits out where they are the policy's own."""
        return np.full(len(own), place) if self.listed == self.players else (own + 1 + place) % self.players

    def positions_of(self, episodes: Numbers) -> Numbers:
        """Each position is played from every seat before the next one's turn comes."""
        return (self.first_game % (self.seats * self.positions) + episodes) // self.seats % self.positions

    def groups(self) -> Numbers | None:
        """Gives one number to episodes that share an opening, or a game that persists, if any do."""
        seats, persists = self.seats if self.openings else 1, self.persists and not self.positions
        if seats == 1 and not persists:
            return None
        earlier, games = self._places(np.arange(self.episodes))
        sharers = (self.first_game % seats + games) // seats
        return sharers if persists else earlier * self.games + sharers

    def _places(self, episodes: Numbers) -> tuple[Numbers, Numbers]:
        return np.divmod(episodes, self.episodes if self.positions else self.games)
