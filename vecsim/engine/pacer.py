"""How many steps to play at a time."""

import time

_SECONDS = 0.05  # short enough for Ctrl-C and a bar to respond, and far longer than a look at the history
_FASTEST_GROWTH = 8


class Pacer:
    """Sizes stints of play from how long the last one took.

    Args:
        first: steps in the first stint.
        most: in any. By default far fewer than the history's ring holds.
        multiple: longer stints are a multiple of this.
    """

    MOST_STEPS = 1024

    def __init__(self, first: int = 1, most: int = MOST_STEPS, multiple: int = 1) -> None:
        self.steps, self._most, self._multiple = first, most, multiple
        self._started: float | None = None

    def next_steps(self) -> int:
        """For a loop that does nothing but play: ends the last stint and starts the next."""
        self.stop()
        self.start()
        return self.steps

    def start(self) -> None:
        self._started = time.perf_counter()

    def stop(self) -> None:
        """Call it once the device has played `steps` steps."""
        if self._started is not None:
            growth = _SECONDS / max(time.perf_counter() - self._started, _SECONDS / _FASTEST_GROWTH)
            steps = max(1, min(round(self.steps * growth), self._most))
            self.steps, self._started = steps - steps % self._multiple or steps, None
