"""A simulator whose games stop after a fixed share of the episodes."""

import functools
import math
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
from vecsim.engine.schedule import Schedule
from vecsim.engine.simulator import Simulator
from vecsim.engine.starts import Starts
from vecsim.kernels import abi
from vecsim.spec import Spec

DEFAULT_MAX_TURNS = 1_000_000  # for a game with no limit of its own

_SAMPLE = 1024  # episodes; if these differ, the other digests need not be fetched
_STEPS_PER_LOOK = 16  # at whether a round of positions is over
_Cues = abi.job("begun", "active")


class Quota(NamedTuple):
    """What to play, and what to keep of it."""

    episodes: int
    keep_boards: bool = False
    openings: int = 0
    starts: Starts | None = None
    log_bytes: int = 0  # for each game's moves
    only: int | None = None  # the one game whose moves are kept, unless all are
    whole_games: int | None = None  # of the batch, if this is a shard's quota


class Episodes(NamedTuple):
    """Each array has a row for each episode."""

    scores: NDArray[Any]  # with a reward each, all players'; or else one column, the policy's or player 0's
    lengths: NDArray[np.int32]
    measures: NDArray[np.float64] | None  # the game's own
    final_boards: NDArray[Any] | None
    log_ends: NDArray[np.uint32] | None  # how many moves its game had made by its end
    digests: NDArray[np.int32] | None  # They are fetched only beside a log.


class Results(NamedTuple):
    spec: Spec
    schedule: Schedule
    episodes: Episodes
    log: NDArray[Any] | None  # (games, moves, ...): each game's first moves
    digests: frozenset[int]  # of all the episodes, unless more differ than the policy has seats
    unplayed: int  # episodes that ended within their openings


class QuotaSimulator(Simulator):
    """Plays the episodes of a `Schedule`, and keeps their results.

    Which episodes count is fixed before any is played, so short ones gain no advantage.
    """

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        quota: Quota,
        *,
        seed: int = 0,
        **keywords: Unpack[DeviceKeywords],
    ) -> None:
        header, episodes = headers.find_game(game, keywords.pop("options", None)), quota.episodes
        openings = checks.whole_number("openings", quota.openings, 0, abi.MAX_TURNS)
        wanted = {
            sinks.Statistics(): True,
            sinks.QuotaBoards(episodes): quota.keep_boards,
            sinks.QuotaMeasures(episodes, len(header.measures)): header.measures,
            sinks.MoveLog(episodes, quota.log_bytes, quota.only): quota.log_bytes,
            sinks.GivenStarts(): quota.starts,
            sinks.Quota(episodes, openings): True,
        }
        super().__init__(header, num_games, seed=seed, sinks=[*filter(wanted.get, wanted)], **keywords)
        self.limit_if_endless(DEFAULT_MAX_TURNS)
        settings, spec = self.batch.settings, self.spec
        self.quota, self._seed = quota, seed
        self.schedule = Schedule(
            episodes,
            self.num_games,
            settings.first_game,
            openings,
            spec.players,
            settings.seat if spec.has_opponent else None,
            len(lineup.roles) if (lineup := self.batch.config.lineup) else 0,
            spec.persists,
            len(quota.starts or ()),
        )
        self._player: HostPlayer | None = None
        self._choose: Callable[[], ArrayLike]
        if quota.starts:
            self._try_positions(quota.starts)

    def run(self, steps: int, policy: Player = "random") -> None:
        """Also takes a function or a search."""
        # A round starts on the same step however the steps are asked for, as a worker may be replaced.
        while (starts := self.quota.starts) and steps and self._has_round_to_come():
            if (since := self.history.totals.steps % _STEPS_PER_LOOK) == 0:
                self._start_round_if_due(starts)
            self._play(now := min(steps, _STEPS_PER_LOOK - since), policy)
            steps -= now
        self._play(steps, policy)

    def results(self) -> Results:
        count, seats, fetch = self.schedule.episodes, self.schedule.seats, self._fetch
        digests = self.batch.buffers.on_device["quota_digests"]
        few = np.unique(self.backend.to_host(digests[:_SAMPLE]))
        if len(few) <= seats:
            few = np.unique(self.backend.to_host(digests))
        has_log = bool(self.quota.log_bytes)
        episodes = Episodes(
            fetch("quota_scores").reshape(count, -1),
            fetch("quota_lengths"),
            fetch("quota_measures").view(np.float64) if self.spec.own_measures else None,
            bfloat16.widened(fetch("quota_boards")) if self.quota.keep_boards else None,
            fetch("log_ends").view(np.uint32) if has_log else None,
            fetch("quota_digests") if has_log else None,
        )
        log, unplayed = self._log() if has_log else None, int(fetch("quota_unplayed").sum())
        return Results(
            self.spec, self.schedule, episodes, log, frozenset(few[: seats + 1].tolist()), unplayed
        )

    def _fetch(self, name: str) -> NDArray[Any]:
        return self.backend.to_host(self.batch.buffers.on_device[name])

    def _log(self) -> NDArray[Any]:
        """Fetches only as much of the rows as some game has filled."""
        spec, backend, words = self.spec, self.backend, self.batch.buffers.on_device["log_moves"]
        kind = np.dtype(spec.items["action"][0])
        shape = (*[spec.players] * spec.simultaneous, *spec.action.shape)
        size = math.prod(shape) * kind.itemsize
        moves = min(int(self._fetch("log_counts").view(np.uint32).max()), 4 * words.shape[1] // size)
        with backend.current():
            filled = backend.to_host(backend.xp.ascontiguousarray(words[:, : 2 + moves * size // 8 * 2]))
        return filled.view(kind)[:, : moves * math.prod(shape)].reshape(len(filled), moves, *shape)

    def _play(self, steps: int, policy: Player) -> None:
        if not host_players.is_on_host(policy):
            return super().run(steps, policy)  # type: ignore[arg-type]
        if policy is not self._player:
            self._take(policy)
        for _ in range(steps):
            self.step(self._choose())

    def _try_positions(self, starts: Starts) -> None:
        """An impossible position is refused before any is played, and by its own number."""
        for first in range(0, len(starts), self.num_games):
            rows = range(first, min(first + self.num_games, len(starts)))
            self.reset(seed=self._seed)
            try:
                self.set_positions(starts.at(rows), np.arange(len(rows)))
            except (TypeError, ValueError) as error:
                if first:
                    error.add_note(f"rows and games count from position {first:,} here")
                raise
        self.reset(seed=self._seed)

    def _has_round_to_come(self) -> bool:
        return int(self._fetch("given_starts").sum()) < self.schedule.episodes

    def _start_round_if_due(self, starts: Starts) -> None:
        """Once all games have played their last position, they become new games, and get the next."""
        started, schedule = self._fetch("given_starts"), self.schedule
        if (self._fetch("quota_played") < started).any():
            return
        rows = np.arange(min(self.num_games, schedule.episodes - int(started.sum())))
        first = int(started[0]) * (self.quota.whole_games or self.num_games)
        self.batch.argument.first_game = schedule.first_game + first
        self.reset(seed=self._seed, mask=np.ones(self.num_games, bool))
        self.set_positions(starts.at(schedule.positions_of(first + rows)), rows)
        started[rows] += 1
        self.backend.write(self.batch.buffers.on_device["given_starts"], started)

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
