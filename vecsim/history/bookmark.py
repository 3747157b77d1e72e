"""Remembers where a history stood, without waiting for its device, so that it can be read later."""

import weakref
from collections.abc import Callable

from vecsim.history.buffer import SPARE_ROWS, HistoryBuffer
from vecsim.history.rows import Excerpt, History
from vecsim.kernels import abi


class Bookmark:
    """Keeps a copy of the history's head on the device, and calls `before_restart` ahead of any restart."""

    def __init__(self, history: History, buffer: HistoryBuffer, before_restart: Callable[[], None]) -> None:
        self._history, self._buffer, self._backend = history, buffer, buffer.backend
        self._head = buffer.backend.zeros_like(buffer.head_words)
        self._copy_head = buffer.backend.copier(self._head, buffer.head_words)
        buffer.before_restart = [
            *filter(lambda each: each(), buffer.before_restart),
            weakref.WeakMethod(before_restart),
        ]
        self._restarts = -1
        self._read_steps = self._read_launched = self._launched = 0
        self._launches_tell = False  # They do not if a graph makes steps, or on a CPU, where looking is free.
        self._put_off = 0

    @property
    def steps(self) -> int:
        """The step at the bookmark. This waits for the device."""
        return int(self._backend.to_host(self._head[:1])[0])

    def move(self) -> bool:
        """Moves it to the latest step, and says whether the rows up to there may be read later.

        They may while the ring's spare rows have room for them, whatever is played before the next move.
        """
        self._copy_head()
        before, self._launched = self._launched, self._backend.steps_launched
        if self._restarts != self._buffer.restarts:
            return False
        if self._launches_tell and self._launched > before:
            unread = self._launched - self._read_launched
        else:
            unread = self.steps - self._read_steps
        if may_wait := unread <= min(SPARE_ROWS, self._buffer.rows):
            self._put_off = unread
        return may_wait

    def since(self, step: int) -> Excerpt:
        """Gives the rows from that step to the bookmark, as far as the ring has them."""
        buffer, history = self._buffer, self._history
        steps, now = self.steps, int(self._backend.to_host(buffer.head_words[:1])[0])
        oldest = now - buffer.held_rows
        if max(steps - max(self._backend.launch_steps, abi.MAX_HORIZON + 1), 0) < oldest:
            self.move()  # The rows that complete the copy of the head are gone, so the present must do.
            steps = now
        start = min(max(step, oldest, steps - buffer.rows - self._put_off), steps)
        self._launches_tell = 0 < steps - self._read_steps <= self._launched - self._read_launched
        self._restarts, self._read_steps, self._read_launched = buffer.restarts, steps, self._launched
        self._put_off = 0
        rows, head = buffer.read(start, steps), buffer.head(self._head)
        return Excerpt(rows, head, history.num_games, history.first_game, buffer.restarts)
