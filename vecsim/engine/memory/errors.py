"""Raises the exceptions of rules and policies in Python, which kernels/rules/errors.h reports."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vecsim.backends.base import Backend, Launch
from vecsim.engine.memory.arenas import Arenas
from vecsim.kernels import abi
from vecsim.translator.errors import Fault

GAME, POLICY, OPPONENT = 1, 2, 3  # The later members of a lineup follow, each with a flag of its own.
_RAISED_EARLIER, _LARGEST_VALUE = 2047, 2**18 - 1


class _Message(str):
    """A KeyError would show its quotes, and its line breaks as escapes."""

    __repr__ = str.__str__


def is_fault(error: BaseException) -> bool:
    """Says whether compiled rules raised it. Its message then has the place, so it needs no traceback."""
    return any(isinstance(part, _Message) for part in error.args)


class DeviceErrors:
    """It takes no memory until something may raise."""

    def __init__(self, backend: Backend, batch: abi.Batch) -> None:
        self._backend, self._batch = backend, batch
        self._faults: dict[int, Sequence[Fault]] = {}
        self._flag: Any = (0,)
        self.arenas: Arenas | None = None  # whose pool each check tops up, to forestall a MemoryError

    def expect(self, role: int, faults: Sequence[Fault]) -> None:
        """Notes what that role may raise from now on."""
        backend = self._backend
        if self._faults.get(role, ()) not in ((), faults):
            backend.wait()  # for those of the policy before
        if faults and not self._batch.errors:
            self._flag, address = backend.flag()
            self._blank = np.array([0, address] * abi.MAX_PLAYERS, np.uint64)
            self._memory = backend.zeros(self._blank.nbytes).view(np.uint64)
            backend.write(self._memory, self._blank)
            self._batch.errors = backend.address(self._memory)
            backend.watch(self.check)
        self._faults[role] = faults

    def after(self, launch: Launch) -> Launch:
        def launch_and_check() -> None:
            launch()
            self.check()

        return launch_and_check if self._batch.errors else launch

    def check(self) -> None:
        """It does not wait, unless a game has failed."""
        if self.arenas:
            self.arenas.top_up()
        if self._flag[0]:
            self._backend.synchronize()
            self._flag[0] = 0
            entries = ~self._backend.to_host(self._memory)[::2]
            self._backend.write(self._memory, self._blank)
            raise self._error(*divmod(int(entries.min()), 2**32), int(entries.argmin()))

    def forget(self) -> None:
        """Drops any error, before all games start anew."""
        if self._batch.errors:
            self._backend.synchronize()
            self._flag[0] = 0
            self._backend.write(self._memory, self._blank)

    def _error(self, row: int, word: int, member: int) -> BaseException:
        role, number, value = word >> 30, word >> 19 & 2047, (word + 2**18) % 2**19 - 2**18
        game = f"game {self._batch.first_game + row}"
        if number == _RAISED_EARLIER:
            return RuntimeError(f"{game} was stopped by an earlier error in its rules; reset it to go on")
        kind, message, site = self._faults[role + member][number]
        shown = f"{value} or beyond" if abs(value) == _LARGEST_VALUE else str(value)
        text = f"{message.replace('{}', shown) or 'raised'}, in {game}, at {site}\n    {site.text.strip()}"
        error = kind.__new__(kind)  # its own arguments may be any
        error.args = (_Message(text),)
        return error
