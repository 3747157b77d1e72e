"""One batch of games on several workers."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import math
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from vecsim import checks, lineups
from vecsim.compiler import headers
from vecsim.distributed import connection
from vecsim.distributed.recipe import Recipe
from vecsim.distributed.shard import Backup, Status
from vecsim.distributed.team import Team
from vecsim.engine.keywords import SimulatorKeywords
from vecsim.engine.memory.host_parameters import GameParameters, default_parameters, on_host
from vecsim.engine.memory.parameters import Parameters, ParameterValues
from vecsim.engine.pacer import Pacer
from vecsim.engine.quota import Episodes, Player, Quota, Results
from vecsim.history import buffer as history_buffer
from vecsim.history.rows import EMPTY, Excerpt, Rows, Totals, joined
from vecsim.kernels import abi
from vecsim.stats.merging import merge
from vecsim.storage import snapshot
from vecsim.storage.archive import File
from vecsim.storage.snapshot import Snapshot

_Number = TypeVar("_Number", bound=np.generic)


class Cluster:
    """Plays a policy in games that are shared out over Ray actors. Use it in a `with`, or `close` it.

    Its `history` has the same bits as that of one `Simulator` with these arguments, also if workers die.

    Args:
        game: anything that `Simulator` takes.
        num_games: in all.
        policy: anything that `Simulator.run` takes. Its parameters are copied now, and it must not write to
            any that games share.
        workers: how many actors. With fewer GPUs than that, they share.
        ray_address: of a running Ray. By default the one that this program has joined, or else a new one.
        resume_from: a snapshot of these games to go on from. `parameters` take the place of its own.
        quota: stops the games after that many episodes in all, and keeps their `results`.
        **keywords: for the `Simulator`. `device` is "cpu", "cuda", or "auto" for those of Ray's GPUs that
            vecsim can use. `threads` are each worker's; by default an equal share of Ray's cores.
    """

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        policy: Player = "random",
        *,
        workers: int,
        ray_address: str | None = None,
        resume_from: Snapshot | None = None,
        quota: Quota | None = None,
        **keywords: Unpack[SimulatorKeywords],
    ) -> None:
        self.num_games = games = checks.whole_number("num_games", num_games, 1, abi.MAX_GAMES)
        workers = min(checks.whole_number("workers", workers, 1), games)
        first_game = checks.whole_number("first_game", keywords.get("first_game", 0), 0, 2**64 - games)
        device = checks.one_of(
            "with workers, device", keywords.get("device", "auto"), ("auto", "cpu", "cuda")
        )
        rows = history_buffer.check_rows(keywords.get("history_rows", history_buffer.DEFAULT_ROWS))
        self.history = _MergedHistory(rows, games, resume_from.history if resume_from else EMPTY)
        self.header = headers.find_game(game, keywords.get("options"))
        given = keywords.get("parameters") or {}
        self.header, own = self.header.for_games(
            games, {**(resume_from.parameters if resume_from else {}), **given}
        )
        if resume_from:  # a worker lacks the game's Python, and so could not widen it
            self.header = resume_from.fitting(self.header)
        self._recipe = Recipe.of(
            {**keywords, "game": self.header, "num_games": games, "first_game": first_game}, policy, quota
        )
        self._sent = self._take_parameters(on_host(self.header, {**own, **given}), resume_from)
        bounds = (games * index // workers for index in range(workers + 1))
        self._shards = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self._step, self._pace = self.history.totals.steps, Pacer()
        self._team: Team | None = None

        with contextlib.ExitStack() as stack:
            ray = stack.enter_context(connection.connected(ray_address))
            stack.callback(self._stop_workers)
            gpus = 0 if device == "cpu" else ray.cluster_resources().get("GPU", 0)
            if device == "cuda" and not gpus:
                raise RuntimeError("Ray has no GPU: check `ray status`, or use device 'cpu'")
            # Ray counts any vendor's GPUs, so only a worker can tell whether its own is of use.
            self.device = self._start_workers(ray, device if gpus else "cpu", gpus, resume_from)
            if gpus and self.device == "cpu":  # which frees the GPUs, and spreads over all machines
                self._stop_workers()
                self._start_workers(ray, "cpu", 0, resume_from)
            self._closing = stack.pop_all()

    def __repr__(self) -> str:
        name, workers = headers.label_of(self.header), len(self._shards)
        return f"{name}: {self.num_games:,} games on {workers} worker{'s' * (workers > 1)} ({self.device})"

    @functools.cached_property
    def parameters(self) -> Parameters:
        """The game's, as NumPy arrays. As with a simulator's, a change acts on the next step."""
        return default_parameters(self.header, self.num_games)

    def run(self, steps: int) -> None:
        """Plays that many steps of every game."""
        last = self._step + checks.whole_number("steps", steps, 0)
        team = self._open_team()
        if self.history.totals.steps < self._step:  # Ctrl-C fell between a question and its answers
            self._catch_up()
        self._send_changes()
        while self._step < last:
            self._step = min(last, self._step + self._pace.next_steps())
            self._catch_up()
            team.back_up_if_due(self._step)

    def save(self, path: File) -> None:
        """Writes the snapshot that one simulator would, for `vecsim.load`."""
        snapshot.write(path, self.snapshot())

    def snapshot(self) -> Snapshot:
        self._catch_up()
        self._send_changes()
        backups: list[Backup] = self._ask("backup")
        parts = [backup.snapshot for backup in backups]
        first, written = parts[0], _joined([backup.parameters for backup in backups])
        if apart := [name for name in first.whole_arrays if not name.startswith(snapshot.PARAMETER)]:
            raise ValueError(f"the workers' {' and '.join(apart)} cannot be joined in a snapshot")
        rivals = lineups.by_role(first.opponent).items()
        changed = {role: each._replace(parameters=written[role]) for role, each in rivals if role in written}
        return dataclasses.replace(
            first,
            arguments=first.arguments
            | {"game": self.header, "num_games": self.num_games, "history_rows": self.history.rows},
            opponent=lineups.with_players(first.opponent, changed),
            arrays=_joined([part.arrays for part in parts]),
            history=self.history.since(0),
        )

    def game_parameters(self) -> GameParameters:
        """Gives them as the workers have them."""
        return self._sent

    def policy_parameters(self) -> NDArray[np.float32] | None:
        """Gives them as they are now."""
        policy = self._recipe.players.get("policy")
        given = None if policy is None or policy.parameters is None else np.asarray(policy.parameters)
        return _joined(self._ask("parameters")).get("policy", given)

    def results(self) -> Results:
        """Gives the quota's episodes, in the order in which one simulator keeps them."""
        parts: list[Results] = self._ask("results")
        columns = zip(*(part.episodes for part in parts), strict=True)
        episodes = Episodes(*(None if each[0] is None else self._interleaved(each) for each in columns))  # type: ignore[arg-type]
        logs = [part.log for part in parts if part.log is not None]
        return parts[0]._replace(
            schedule=parts[0].schedule._replace(episodes=len(episodes.scores), games=self.num_games),
            episodes=episodes,
            log=_stacked(logs) if logs else None,
            unplayed=sum(part.unplayed for part in parts),
            digests=frozenset().union(*(part.digests for part in parts)),
        )

    def close(self) -> None:
        """Ends the workers, and a Ray of ours that no other cluster uses. The history stays."""
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start_workers(self, ray: ModuleType, device: str, gpus: float, saved: Snapshot | None) -> str:
        """Returns the kind of device that they got: "cuda" if any has a GPU."""
        workers, arguments = len(self._shards), self._recipe.arguments
        if (threads := arguments.get("threads")) is None:
            threads = min(max(1, int(ray.cluster_resources().get("CPU", 0)) // workers), abi.MAX_THREADS)
        place = {"device": device, "threads": threads, "history_rows": Pacer.MOST_STEPS}
        placed = dataclasses.replace(self._recipe, arguments=arguments | place)
        self._team = Team(
            ray,
            [placed.for_rows(rows, self._sent) for rows in self._shards],
            [Backup(_part_of(saved, rows), {}) if saved else None for rows in self._shards],
            gpus and math.floor(1e4 / math.ceil(workers / gpus)) / 1e4,  # Ray counts in these units
        )
        statuses: list[Status] = self._ask("status")
        for message, category in dict.fromkeys(each for status in statuses for each in status.warnings):
            warnings.warn(message, category, stacklevel=3)
        self._catch_up()
        return "cpu" if all(status.device == "cpu" for status in statuses) else "cuda"

    def _take_parameters(self, given: ParameterValues, saved: Snapshot | None) -> GameParameters:
        """Returns those that the workers start with."""
        if not self.header.parameters:  # which spares this machine a compile
            return GameParameters({}, frozenset())
        if saved:
            self.parameters.update(saved.parameters)
        restored = GameParameters.of(self.parameters)
        self.parameters.update(given)
        return restored if saved else GameParameters.of(self.parameters)

    def _send_changes(self) -> None:
        if not self.header.parameters:
            return
        now = GameParameters.of(self.parameters)
        if (changes := now.changes_from(self._sent.values)).values:
            self._open_team().assign(self._step, [changes.of_rows(rows) for rows in self._shards])
        self._sent = now

    def _stop_workers(self) -> None:
        team, self._team = self._team, None
        if team:
            team.dismiss()

    def _open_team(self) -> Team:
        if self._team is None:
            raise RuntimeError("this cluster is closed")
        return self._team

    def _ask(self, question: str, *arguments: Any) -> list[Any]:
        return self._open_team().ask(question, self._step, *arguments)

    def _interleaved(self, parts: Sequence[NDArray[_Number]]) -> NDArray[_Number]:
        whole = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
        for part, rows in zip(parts, self._shards, strict=True):
            rounds, games = np.divmod(np.arange(len(part)), rows.stop - rows.start)
            whole[rounds * self.num_games + rows.start + games] = part
        return whole

    def _catch_up(self) -> None:
        self.history.append(merge(self._ask("rows", self.history.totals.steps)))


def _joined(parts: list[dict[str, NDArray[_Number]]]) -> dict[str, NDArray[_Number]]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _stacked(logs: list[NDArray[_Number]]) -> NDArray[_Number]:
    """Each worker's rows are as long as its own games have needed."""
    moves = max(log.shape[1] for log in logs)
    return np.concatenate(
        [np.pad(log, [(0, 0), (0, moves - log.shape[1]), *[(0, 0)] * (log.ndim - 2)]) for log in logs]
    )


def _part_of(whole: Snapshot, rows: slice) -> Snapshot:
    """The first part carries the totals so far, and the cluster the rows."""
    head = (
        whole.history.head
        if rows.start == 0
        else history_buffer.Head.empty(whole.history.head.layout, whole.history.head.steps)
    )
    arrays = {name: array[rows] for name, array in whole.arrays.items()}
    # A worker has all code from its recipe.
    opponent = lineups.mapped(whole.opponent, lambda each: each._replace(source=""))
    return dataclasses.replace(
        whole, arguments={}, opponent=opponent, arrays=arrays, history=Excerpt.empty(head), checkpoint=None
    )


class _MergedHistory(Rows):
    """The latest merged rows, in the pieces in which they came."""

    def __init__(self, rows: int, num_games: int, start: Excerpt) -> None:
        self.rows, self.num_games = rows, num_games
        self._pieces = collections.deque([start])

    def append(self, piece: Excerpt) -> None:
        pieces = self._pieces
        if len(pieces[-1]) == 0:
            pieces[-1] = piece
        else:
            pieces.append(piece)
        while pieces[0].head.steps <= piece.head.steps - self.rows:
            pieces.popleft()

    def since(self, step: int) -> Excerpt:
        last = self._pieces[-1]
        step = max(checks.whole_number("step", step, 0), last.head.steps - self.rows)
        later = list(itertools.takewhile(lambda piece: piece.head.steps > step, reversed(self._pieces)))
        return joined(later[::-1] or [last]).since(step)

    @property
    def totals(self) -> Totals:
        return self._pieces[-1].totals
