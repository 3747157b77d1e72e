"""One batch of games on several workers."""

import collections
import contextlib
import dataclasses
import itertools
import math
from typing import Any, Self

import numpy as np

from vecsim import checks
from vecsim.compiler import headers
from vecsim.distributed import connection
from vecsim.distributed.shard import Recipe
from vecsim.distributed.team import Team
from vecsim.engine.pacer import Pacer
from vecsim.engine.quota import Player
from vecsim.history import ledger
from vecsim.history.rows import EMPTY, Excerpt, Rows, Totals, joined
from vecsim.kernels import abi
from vecsim.stats.merging import merge
from vecsim.storage import snapshot
from vecsim.storage.archive import File
from vecsim.storage.snapshot import Snapshot


class Cluster:
    """Plays a policy in games that are shared out over Ray actors. Use it in a `with`, or `close` it.

    Its `history` has the same bits as that of one `Simulator` with these arguments, also if workers die.

    Args:
        game: a built-in game's name, or a header's path.
        num_games: in all.
        policy: anything that `Simulator.run` takes, but no learner. Its parameters are copied now.
        workers: how many actors. With fewer GPUs than that, they share.
        ray_address: of a running Ray. By default the one that this program has joined, or else a new one.
        device: "cpu", "cuda", or "auto" for GPUs if Ray has any.
        threads: of each worker on a CPU; by default an equal share of Ray's cores.
        resume_from: a snapshot of these games to go on from.
        **keywords: for the `Simulator`.
    """

    def __init__(
        self,
        game: headers.Source,
        num_games: int,
        policy: Player = "random",
        *,
        workers: int,
        ray_address: str | None = None,
        device: str = "auto",
        threads: int | None = None,
        first_game: int = 0,
        history_rows: int = ledger.DEFAULT_ROWS,
        resume_from: Snapshot | None = None,
        **keywords: Any,
    ) -> None:
        self.num_games = games = checks.whole_number("num_games", num_games, 1, abi.MAX_GAMES)
        workers = min(checks.whole_number("workers", workers, 1), games)
        first_game = checks.whole_number("first_game", first_game, 0, 2**64 - games)
        checks.one_of("with workers, device", device, ("auto", "cpu", "cuda"))
        self.history = _Gathered(
            ledger.check_rows(history_rows), games, resume_from.history if resume_from else EMPTY
        )
        self._recipe = Recipe.of(
            keywords | {"game": game, "num_games": games, "first_game": first_game}, policy
        )
        bounds = (games * index // workers for index in range(workers + 1))
        self._shares = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self._step, self._pace = self.history.totals.steps, Pacer()

        with contextlib.ExitStack() as stack:
            ray = stack.enter_context(connection.connected(ray_address))
            resources = ray.cluster_resources()
            gpus = 0 if device == "cpu" else resources.get("GPU", 0)
            if device == "cuda" and not gpus:
                raise RuntimeError("Ray has no GPU: check `ray status`, or use device 'cpu'")
            self.device = "cuda" if gpus else "cpu"
            if threads is None:
                threads = min(max(1, int(resources.get("CPU", 0)) // workers), abi.MAX_THREADS)
            place = {"device": self.device, "threads": threads, "history_rows": Pacer.MOST_STEPS}
            placed = dataclasses.replace(self._recipe, arguments=self._recipe.arguments | place)
            self._team: Team | None = Team(
                ray,
                [placed.for_rows(rows) for rows in self._shares],
                [resume_from and _part_of(resume_from, rows) for rows in self._shares],
                gpus and math.floor(1e4 / math.ceil(workers / gpus)) / 1e4,  # Ray counts in these units
            )
            stack.callback(self._team.dismiss)
            self._catch_up()
            self._closing = stack.pop_all()

    def __repr__(self) -> str:
        name, workers = headers.label_of(self._recipe.arguments["game"]), len(self._shares)
        return f"{name}: {self.num_games:,} games on {workers} worker{'s' * (workers > 1)} ({self.device})"

    def run(self, steps: int) -> None:
        """Plays that many steps of every game."""
        last = self._step + checks.whole_number("steps", steps, 0)
        team = self._open_team()
        if self.history.totals.steps < self._step:  # Ctrl-C fell between a question and its answers
            self._catch_up()
        while self._step < last:
            self._step = min(last, self._step + self._pace.next_steps())
            self._catch_up()
            team.back_up_if_due(self._step)

    def save(self, path: File) -> None:
        """Writes the snapshot that one simulator would, for `vecsim.load`."""
        snapshot.write(path, self.snapshot())

    def close(self) -> None:
        """Ends the workers, and any Ray that was started for them. The history stays."""
        self._team = None
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_team(self) -> Team:
        if self._team is None:
            raise RuntimeError("this cluster is closed")
        return self._team

    def _ask(self, question: str, *arguments: Any) -> list[Any]:
        return self._open_team().ask(question, self._step, *arguments)

    def _catch_up(self) -> None:
        self.history.append(merge(self._ask("rows", self.history.totals.steps)))

    def snapshot(self) -> Snapshot:
        self._catch_up()
        parts: list[Snapshot] = self._ask("snapshot")
        whole = {name: self._recipe.arguments[name] for name in ("game", "num_games", "opponent")}
        return dataclasses.replace(
            parts[0],
            arguments=parts[0].arguments | whole | {"history_rows": self.history.rows},
            arrays={name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays},
            history=self.history.since(0),
        )


def _part_of(whole: Snapshot, rows: slice) -> Snapshot:
    """The first part carries the totals so far, and the cluster the rows."""
    head = whole.history.head if rows.start == 0 else EMPTY.head._replace(steps=whole.history.head.steps)
    arrays = {name: array[rows] for name, array in whole.arrays.items()}
    return dataclasses.replace(whole, arrays=arrays, history=Excerpt(EMPTY.fields, head), checkpoint=None)


class _Gathered(Rows):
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
