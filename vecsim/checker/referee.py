"""Tells a fault from rounding, where a game is allowed some.

Rounding adds up, so after a while the twin says little about one move. The referee plays that move again on
an instance of its own, from the compiled state, and from floats that are off by a few roundings.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vecsim.checker.likeness import Difference, Outcome, Tolerance, differences, with_floats
from vecsim.checker.outcomes import Move, Nudge, PlainPlayer
from vecsim.engine.plain.playing import State
from vecsim.translator.source.copying import true_copy

_TRIALS = 48
_LARGEST_NUDGED = 4096  # values of a parameter
_OF_OUTPUTS = Tolerance(2**-22, 2**-30)  # which are rounded to float32, or summed by the history


class Precision(NamedTuple):
    tolerance: Tolerance  # what the roundings of one move may add up to
    ulp: float

    def explains(self, difference: Difference) -> bool:
        is_output = not difference.name.startswith("self.")
        return difference.is_within(self.tolerance) or (is_output and difference.is_within(_OF_OUTPUTS))


SINGLE, DOUBLE = Precision(Tolerance(1e-4, 1e-5), 2**-23), Precision(Tolerance(1e-11, 1e-12), 2**-52)


class Referee:
    def __init__(self, player: PlainPlayer, precision: Precision) -> None:
        self._player, self._precision, instance = player, precision, player.game.instance
        given = {name: getattr(instance, name) for name in instance.parameters}
        self._parameters = {  # A whole number was not rounded, and may well be a switch.
            name: each
            for name, each in given.items()
            if np.size(each) <= _LARGEST_NUDGED and np.any(np.asarray(each, float) % 1)
        }

    def replay(self, state: State, move: Move, nudge: Nudge = float) -> Outcome:
        def nudged(value: Any) -> Any:
            return value if nudge is float else with_floats(value, nudge)

        game, draws = self._player.game, self._player.draws
        game.write({path: nudged(value) for path, value in true_copy(state, {id(draws): draws}).items()})
        for name, value in self._parameters.items():
            setattr(game.instance, name, nudged(value))
        return self._player.play(move, nudge)

    def faults(self, state: State, move: Move, compiled: Outcome) -> list[Difference]:
        """Gives the differences that no rounding explains."""
        trials = [self.replay(state, move)]
        found = differences(trials[0], compiled)
        for nudge in self._nudges():
            if not (found := [each for each in found if not self._is_among(each, trials)]):
                break
            trials.append(self.replay(state, move, nudge))
        return found

    def _nudges(self) -> Iterator[Nudge]:
        """Yields float32 itself, then the decimal that was rounded to it, such as 0.1, and then noise."""
        if self._precision is SINGLE:
            yield np.float32
            yield lambda number: float(str(np.float32(number)))
        noise = np.random.default_rng(0)
        for trial in range(_TRIALS):
            yield functools.partial(_shaken, noise, self._precision.ulp * 2 ** (1 + trial % 4))

    def _is_among(self, difference: Difference, trials: Sequence[Outcome]) -> bool:
        """Says whether the compiled value is one that Python gives from nearly the same start."""
        name, compiled = difference.name, difference.compiled
        found = [trial[name] for trial in trials if name in trial]
        for place in difference.at:
            found = [each[place] for each in found if isinstance(each, list) and place < len(each)]
        if any(
            all(map(self._precision.explains, differences({name: each}, {name: compiled}))) for each in found
        ):
            return True
        floats = [each for each in found if isinstance(each, float)]
        return bool(floats) and isinstance(compiled, float) and min(floats) <= compiled <= max(floats)


def _shaken(noise: np.random.Generator, size: float, number: float) -> float:
    return number * (1 + noise.uniform(-size, size))
