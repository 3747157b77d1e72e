"""Ray actors that hold a shard each, and are replaced when they die."""

import time
import warnings
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from vecsim.distributed.recipe import Recipe
from vecsim.distributed.shard import Backup, Shard

_MOST_REPLACEMENTS = 3  # of one worker, for one question
_START_SECONDS = 120
_BACKUP_SECONDS = 30  # bounds the work that a new worker has to do again
_BACKUP_SHARE = 0.05  # of the time, at most
_MOST_LOGGED_BYTES = 2**28  # of assignments; a backup then takes their place

_Assignment = tuple[int, dict[str, NDArray[Any]]]  # a step, and one shard's values


class Team:
    def __init__(
        self, ray: ModuleType, recipes: list[Recipe], backups: list[Backup | None], gpus: float
    ) -> None:
        """`gpus` is each worker's share of one."""
        self._ray, self._recipes, self._backups = ray, recipes, backups
        # Asking for no CPU keeps workers from waiting for ever where there are more of them than cores.
        self._actor = ray.remote(num_cpus=0, num_gpus=gpus, scheduling_strategy="SPREAD")(Shard)
        self.workers = [self._actor.remote() for _ in recipes]
        self._new = set(range(len(recipes)))
        self._backup_due = time.monotonic() + _BACKUP_SECONDS
        # For each shard: all since its backup, which a new worker repeats, and those that it has yet to get.
        self._log: list[list[_Assignment]] = [[] for _ in recipes]
        self._unsent: list[list[_Assignment]] = [[] for _ in recipes]
        self._logged_bytes = 0

    def assign(self, step: int, values: list[dict[str, NDArray[Any]]]) -> None:
        """Takes each shard's part of a change to the game's parameters. It goes with the next question."""
        for log, unsent, part in zip(self._log, self._unsent, values, strict=True):
            log.append((step, part))
            unsent.append((step, part))
            self._logged_bytes += sum(array.nbytes for array in part.values())

    def ask(self, question: str, step: int, *arguments: Any) -> list[Any]:
        """Every shard's answer at that step. They work side by side."""
        pending = [self._send(index, question, step, *arguments) for index in range(len(self.workers))]
        return [self._answer(index, sent, question, step, *arguments) for index, sent in enumerate(pending)]

    def back_up_if_due(self, step: int) -> None:
        if (started := time.monotonic()) >= self._backup_due or self._logged_bytes > _MOST_LOGGED_BYTES:
            self._backups, self._log = self.ask("backup", step), [[] for _ in self.workers]
            self._logged_bytes = 0
            taken = time.monotonic() - started
            self._backup_due = started + max(_BACKUP_SECONDS, taken / _BACKUP_SHARE)

    def dismiss(self) -> None:
        if self._ray.is_initialized():
            for worker in self.workers:
                self._ray.kill(worker)

    def _send(self, index: int, question: str, *arguments: Any) -> list[Any]:
        """The calls whose last gives the answer. Before it come a new worker's start, and assignments."""
        worker, calls = self.workers[index], []
        if index in self._new:
            calls = [
                worker.__ray_ready__.remote(),
                worker.start.remote(self._recipes[index], self._backups[index]),
            ]
            self._new.remove(index)
            self._unsent[index] = list(self._log[index])
        calls += [worker.assign.remote(*assignment) for assignment in self._unsent[index]]
        self._unsent[index].clear()
        return [*calls, getattr(worker, question).remote(*arguments)]

    def _answer(self, index: int, calls: list[Any], *question: Any) -> Any:
        errors = self._ray.exceptions
        for replacements in range(_MOST_REPLACEMENTS + 1):
            try:
                if len(calls) > 1:  # the first is then a quick one
                    self._ray.get(calls[0], timeout=_START_SECONDS)
                return [self._ray.get(call) for call in calls][-1]
            except errors.RayTaskError as error:
                raise error.cause from None  # as it would be on one machine
            except errors.GetTimeoutError:
                raise RuntimeError(
                    f"Ray found no place for worker {index} in {_START_SECONDS} s: are its GPUs taken?"
                ) from None
            except errors.RayError as error:
                if replacements == _MOST_REPLACEMENTS:
                    raise RuntimeError(
                        f"worker {index} died {replacements + 1} times in a row: {error}"
                    ) from None
            warnings.warn(f"worker {index} died; a new one takes over", RuntimeWarning, stacklevel=1)
            self._ray.kill(self.workers[index])
            self.workers[index] = self._actor.remote()
            self._new.add(index)
            calls = self._send(index, *question)
