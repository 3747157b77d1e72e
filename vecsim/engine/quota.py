"""A simulator whose games stop after a fixed share of the episodes."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from vecsim import bfloat16, checks
from vecsim.arrays import ArrayLike
from vecsim.compiler import headers
from vecsim.engine import sinks
from vecsim.engine.keywords import DeviceKeywords
from vecsim.engine.memory.buffers import Shown
from vecsim.engine.players import host_players
from vecsim.engine.players.host_players import HostPlayer
from vecsim.engine.players.host_players import Player as Player
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi
from vecsim.spec import Values

DEFAULT_MAX_TURNS = 1_000_000  # for a game with no limit of its own

_SAMPLE = 1024  # episodes; if these differ, the other digests need not be fetched
_Cues = abi.job("begun", "active")


class Results(NamedTuple):
    scores: NDArray[Any]
    final_boards: NDArray[Any] | None
    players: int
    has_opponent: bool
    has_reward_each: bool
    seats: int  # that the policy takes in turn
    digests: frozenset[int]  # of the episodes: of all, unless more than `seats` differ
    unplayed: int  # episodes that ended within their openings
    persists: bool  # a game's episodes may depend on each other
    board: Values


class QuotaSimulator(Simulator):
    """Plays `episodes` episodes in all, and keeps their scores: episode e of game i at e * num_games + i.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        episodes: int,
        keep_boards: bool = False,
        openings: int = 0,
        *,
        seed: int = 0,
        **keywords: Unpack[DeviceKeywords],
    ) -> None:
        self.openings = checks.whole_number("openings", openings, 0, abi.MAX_TURNS)
        boards = [sinks.QuotaBoards(episodes)] * bool(keep_boards)
        reports = (sinks.Statistics(), *boards, sinks.Quota(episodes, self.openings))
        super().__init__(game, num_games, seed=seed, sinks=reports, **keywords)
        self.limit_if_endless(DEFAULT_MAX_TURNS)
        self._player: HostPlayer | None = None
        self._choose: Callable[[], ArrayLike]

    def run(self, steps: int, policy: Player = "random") -> None:
        """Also takes a function or a search."""
        if not host_players.is_on_host(policy):
            return super().run(steps, policy)  # type: ignore[arg-type]
        if policy is not self._player:
            self._take(policy)
        for _ in range(steps):
            self.step(self._choose())

    def results(self) -> Results:
        arrays, to_host = self.batch.buffers.on_device, self.backend.to_host
        boards = bfloat16.widened(to_host(arrays["quota_boards"])) if "quota_boards" in arrays else None
        scores, spec = to_host(arrays["quota_scores"]), self.spec
        seats = spec.players if spec.has_opponent and self.batch.settings.seat == "alternate" else 1
        digests = np.unique(to_host(arrays["quota_digests"][:_SAMPLE]))
        if len(digests) <= seats:
            digests = np.unique(to_host(arrays["quota_digests"]))
        few = frozenset(digests[: seats + 1].tolist())
        unplayed = int(to_host(arrays["quota_unplayed"]).sum()) if self.openings else 0
        game = spec.players, spec.has_opponent, spec.has_reward_each
        return Results(scores, boards, *game, seats, few, unplayed, spec.persists, spec.board)

    def _take(self, player: HostPlayer) -> None:
        cues, outputs = host_players.cues_of(player), self.batch.buffers.in_parts()
        arrays: dict[str, Shown] = {name: functools.partial(outputs.__getitem__, name) for name in outputs}
        if {"begun", "active"}.isdisjoint(cues):
            self._choose = host_players.call_for(player, self.batch, arrays)
        else:
            write_cues, shown = self._cues
            call = host_players.call_for(player, self.batch, arrays | shown)

            def choose() -> ArrayLike:
                write_cues()
                return call()

            self._choose = choose
        # A function that knows which rows are ignored may put anything there.
        self.batch.actions.checks_range = "active" not in cues
        self._player = player

    @functools.cached_property
    def _cues(self) -> tuple[Callable[[], None], dict[str, Shown]]:
        backend, count = self.backend, self.num_games
        flags = {name: backend.zeros(count).view(np.bool_) for name in ("begun", "active")}
        job = _Cues(0, count, *map(backend.address, flags.values()))
        shown = {name: self.batch.buffers.shown(array) for name, array in flags.items()}
        return lambda: self.batch.games.launch("cues", job), shown
