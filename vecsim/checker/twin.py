"""Runs a game in Python both ways, as it is written and compiled, on the same actions and draws.

The twin is one plain instance that plays episode after episode. No compiled value ever enters it, so a
difference that grows over many steps shows too.
"""

import ctypes
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.checker import draws, mathematics, outcomes, referee
from vecsim.checker.likeness import Difference, Outcome, Tolerance, differences, plain
from vecsim.checker.outcomes import IS_OVER, LEGAL, MOVER, RAISED, Move, PlainPlayer
from vecsim.checker.verdict import Verdict, listed
from vecsim.compiler.headers import PythonGame
from vecsim.engine.memory.parameters import Parameters, ParameterValues
from vecsim.engine.plain.playing import PlainGame, State
from vecsim.engine.plain.private import PrivateRules
from vecsim.engine.simulator import Simulator
from vecsim.history import overflow

_MOST_GAMES = 4  # plain Python is slow
_MOST_PROBES = 8  # restarts that are tried without restoring. A later one is if it has something new.
_MOST_EXTRA_TURNS = 1000  # that Python plays after the compiled episode has ended
_TOGETHER = Tolerance(1e-3, 1e-3)  # beyond this, two episodes have parted
_OF_SINGLES = "It has doubles where `float_type` asks for float32, so rounding was forgiven."


class BrokenPromise(Exception):
    """Its text is the first difference that cannot be forgiven, or the first exception."""


def compare(
    game: PythonGame,
    given: ParameterValues,
    parameters: Parameters,
    games: int,
    steps: int,
    seed: int,
    max_turns: int | None,
) -> Verdict:
    """`parameters` holds those that were given, as compiled rules have them."""
    library, verdict = draws.load_library(), Verdict(min(games, _MOST_GAMES))
    values = {
        name: _unrounded(game, name, given[name], each)
        for name, each in parameters.read().items()
        if name in given
    }
    twins = []
    for index in range(verdict.games):
        own = {
            name: each[index, ...] if parameters.is_per_game(name) else each for name, each in values.items()
        }
        setup = {"seed": seed, "first_game": index, "max_turns": max_turns}
        twins.append(_Twin(game, own, setup, library, verdict))
    with np.errstate(all="ignore"):
        for _ in bars.over(range(steps + 1), "comparing"):
            for twin in twins:
                twin.advance()
        for twin in twins:
            twin.finish()
    return verdict


def _unrounded(game: PythonGame, name: str, given: Any, compiled: NDArray[Any]) -> NDArray[Any]:
    """Plain Python keeps a double that a game of float32s would round."""
    is_rounded = (
        compiled.dtype.kind == "f" and np.asarray(getattr(game.instance, name)).dtype != compiled.dtype
    )
    return np.broadcast_to(np.asarray(given, float), compiled.shape) if is_rounded else compiled


class _Twin:
    """Holds one game twice, in a simulator of its own and in an instance."""

    def __init__(
        self,
        game: PythonGame,
        parameters: Mapping[str, NDArray[Any]],
        setup: dict[str, Any],
        library: ctypes.CDLL,
        verdict: Verdict,
    ) -> None:
        self._game, self._parameters, self._setup, self._verdict = game, parameters, setup, verdict
        self._is_single, self._maths = game.instance.float_type is not None, mathematics.Mathematics(library)
        rules = PrivateRules({} if self._is_single else self._maths.substitutes())
        self._python = PlainPlayer(
            game, PlainGame(game, parameters, rules), draws.Draws(library, self._is_single)
        )
        self._sim: Simulator  # made by the first reset, which may raise
        self._move, self._steps = Move(()), -1
        self._probes, self._probed = 0, set[str]()
        self._state: State = {}  # of the compiled game
        self._excuse = _OF_SINGLES if self._is_single else ""  # for differences, once there is one
        # These are of Python's episode.
        self._latest: Outcome = {}
        self._score: Any = 0.0
        self._length: int | None = None  # once it has ended
        self._is_exact, self._has_parted = True, False

    def advance(self) -> None:
        """Starts the first episode, or plays a move and restarts if that ends one."""
        self._steps += 1
        if self._steps:
            self._sim.random_actions()
            action = plain(self._sim.batch.chosen[0])
            self._move = Move(self._move.key, self._move.turn + 1, action)
            self._both(self._step)
            if not (self._sim.terminated[0] or self._sim.truncated[0]):
                return
            self._end_episode()
        self._move, self._score, self._length, self._has_parted = Move(()), 0.0, None, False
        self._verdict.episodes += 1
        self._python.game.restore()
        self._both(self._reset)

    def finish(self) -> None:
        self._probe_reset()
        self._verdict.substituted |= self._maths.changed

    @property
    def _where(self) -> str:
        turn, action = self._move.turn, self._move.action
        moment = f"on turn {turn} with the action {action}" if turn else "in `reset`"
        return f"in game {self._setup['first_game']} after {self._steps} steps, {moment}"

    def _broken(self, problem: str) -> BrokenPromise:
        return BrokenPromise(f"{problem}\nThat is {self._where}.")

    def _reset(self) -> Outcome:
        if self._steps:
            self._sim.reset()
        else:
            fixed: dict[str, Any] = {"device": "cpu", "autoreset": "disabled", "history_rows": 1}
            self._sim = Simulator(self._game, 1, parameters=self._parameters, **fixed, **self._setup)
        self._move = Move(self._sim.batch.games.read()["key"][0].tolist())
        return {}

    def _step(self) -> Outcome:
        """Gives the measures, if the episode has ended."""
        sim, names = self._sim, self._game.measures
        before = sim.history.totals if names else None
        sim.step(sim.spec.action.as_actions(np.array([self._move.action])))
        self._move = self._move._replace(is_last=bool(sim.truncated[0]))
        if before is None or not (sim.terminated[0] or sim.truncated[0]):
            return {}
        now = sim.history.totals
        is_excluded = now.excluded > before.excluded and bool(np.isfinite(sim.final_scores).all())
        if is_excluded or any(overflow.or_none(now.measures.get, name) is None for name in names):
            raise self._broken("a measure is NaN, infinite, or not within ±2^31")
        sums = {
            name: (before.measures[name], now.measures[name]) for name in names * (now.count > before.count)
        }
        return {outcomes.measure(name): _Summand(new - old, new) for name, (old, new) in sums.items()}

    def _both(self, play_compiled: Callable[[], Outcome]) -> None:
        own, before = self._python.game.read(), self._state
        try:
            measures = play_compiled()
            self._state = outcomes.compiled_state(self._game, self._sim)
            compiled = outcomes.compiled(self._sim, self._state, self._move) | measures
        except tuple(fault.kind for fault in self._game.faults) as error:
            raise self._broken(
                f"the compiled rules raise {type(error).__name__}: {error}{self._as_python(error)}"
            ) from None
        if self._has_parted:
            self._play_alone()
            self._judge(None, self._start(own, before), compiled)
            return
        found = self._follow(own, compiled)
        if found:
            start = self._start(own, before)
            self._excuse = self._excuse or self._excuse_for(start)
            if not self._excuse:
                raise self._broken(_fault(found[0]))
            self._judge(found, start, compiled)
            self._forgive(found)
        self._is_exact = not found

    def _follow(self, start: State, compiled: Outcome) -> list[Difference]:
        """Plays the same move in Python, from its own state."""
        python, mover = self._python, self._latest.get(MOVER, 0)
        tries: list[tuple[Outcome, State, Any]] = []
        for _ in self._maths.guesses():
            if tries:
                python.game.write(start)
            tries.append((python.play(self._move), python.game.read(), python.reward))
            if not (found := differences(tries[-1][0], compiled)) or not self._is_exact:
                break
        if found and len(tries) > 1:
            python.game.write(tries[0][1])
            found = differences(tries[0][0], compiled)
        outcome, _, reward = tries[0 if found else -1]
        self._note(outcome, self._move)
        if self._move.turn:  # The score of a zero-sum game is the first player's.
            self._score = self._score + (-reward if mover and not reward.ndim else reward)
        return found

    def _play_alone(self, turn: int | None = None) -> None:
        """Once they have parted, Python takes the same action if it may, or else the first legal one."""
        if self._length is None:
            move = self._move._replace(turn=turn or self._move.turn)
            move = move._replace(is_last=move.turn == self._sim.batch.argument.max_turns)
            if (legal := self._latest.get(LEGAL)) is not None:
                first = self._sim.spec.action.first
                is_legal = np.take_along_axis(np.array(legal), np.expand_dims(move.action, -1) - first, -1)[
                    ..., 0
                ]
                move = move._replace(
                    action=np.where(is_legal, move.action, np.argmax(legal, -1) + first).tolist()
                )
            self._note(self._python.play(move), move)

    def _note(self, outcome: Outcome, move: Move) -> None:
        self._latest, is_stuck = outcome, not np.any(outcome.get(LEGAL, [True]), -1).all()
        if outcome[RAISED] or outcome.get(IS_OVER) or move.is_last or is_stuck:
            self._length = move.turn

    def _excuse_for(self, start: State) -> str:
        """Says why this move may differ from plain Python's, if it may."""
        names = mathematics.named_in(lambda: self._referee.replay(start, self._move))
        return (
            f"The last bit of {listed(names)} was forgiven, with all that follows from it." if names else ""
        )

    @functools.cached_property
    def _precision(self) -> referee.Precision:
        fields = self._game.translation.layout.fields.values()
        has_singles = self._maths.has_singles or any(each.type.dtype == np.float32 for each in fields)
        return referee.SINGLE if self._is_single or has_singles else referee.DOUBLE

    @functools.cached_property
    def _referee(self) -> referee.Referee:
        game = PlainGame(self._game, self._parameters, self._python.game.rules)
        return referee.Referee(PlainPlayer(self._game, game, self._python.draws), self._precision)

    def _start(self, own: State, compiled: State) -> State:
        """Gives the compiled state before the move. Where Python's is equal, it has Python's own types."""
        lasting = compiled if self._move.turn else self._python.game.persistent
        return own | {
            path: value
            for path, value in compiled.items()
            if path in lasting and plain(value) != plain(own[path])
        }

    def _judge(self, found: list[Difference] | None, start: State, compiled: Outcome) -> None:
        """Raises unless rounding explains the move. `found` is None if Python has played another."""
        if found is not None:
            if not (found := [each for each in found if not self._precision.explains(each)]):
                return
            # Only an alias can make the same move from the same values come out otherwise.
            if self._is_exact:
                again = {each[:2] for each in differences(self._referee.replay(start, self._move), compiled)}
                if aliased := [each for each in found if each[:2] not in again]:
                    raise self._broken(_fault(aliased[0]))
        if faults := self._referee.faults(start, self._move, compiled):
            raise self._broken(_fault(faults[0]))

    def _forgive(self, found: list[Difference]) -> None:
        verdict = self._verdict
        verdict.forgive(self._excuse, found, self._where)
        if apart := [each for each in found if not each.is_within(_TOGETHER)]:
            causes = [each for each in found if each.name.startswith("self.") and each is not apart[0]]
            verdict.note_parting([apart[0], *causes[:2]], self._where)
            self._has_parted = True
        else:
            verdict.note_gaps(found, self._where)

    def _end_episode(self) -> None:
        verdict, turns = self._verdict, self._move.turn
        if self._has_parted:
            for turn in range(turns + 1, turns + _MOST_EXTRA_TURNS + 1):
                self._play_alone(turn)
            if self._length != turns and not (verdict.other_length or self._latest[RAISED]):
                verdict.other_length = (
                    f"An episode of game {self._setup['first_game']} has {turns:,} steps compiled, against "
                    f"{self._length or f'more than {turns + _MOST_EXTRA_TURNS}'} in Python."
                )
        elif self._is_single and self._sim.spec.has_float_rewards:  # its score adds up in a float32
            scores = self._score, self._sim.final_scores[0]
            if found := differences(*({"the score": plain(np.float32(score))} for score in scores)):
                verdict.forgive(self._excuse, found, self._where)
                verdict.note_gaps(found, self._where)
        self._probe_reset()

    def _probe_reset(self) -> None:
        """Restarts two copies of the twin as it stands, and restores only one of them first."""
        game, random = self._python.game, self._python.draws
        changed = {each.name for each in differences(*map(outcomes.of_state, (game.first, game.read())))}
        if self._probes >= _MOST_PROBES and changed <= self._probed:
            return
        self._probes, self._probed = self._probes + 1, self._probed | changed
        kept, restored = (game.copy(PrivateRules(most_work=2**20), random) for _ in range(2))
        restored.restore()
        states = [outcomes.of_state(each.read()) for each in (kept, restored)]
        starts = [
            PlainPlayer(self._game, each, random).play(Move(self._move.key)) for each in (kept, restored)
        ]
        if starts[0][RAISED] and not starts[1][RAISED]:  # Any attribute that has changed may be to blame.
            starts, self._probes = states, _MOST_PROBES
        names = (each.name for each in differences(*starts) if each.name in states[0])
        self._verdict.restored |= dict.fromkeys(names)

    def _as_python(self, error: BaseException) -> str:
        """Says what plain Python does where compiled rules raise. A RuntimeError may be an endless loop."""
        if isinstance(error, RuntimeError) or not self._move.turn or self._has_parted:
            return ""
        return f"\nPlain Python raises {self._python.play(self._move)[RAISED] or 'nothing there'}"


class _Summand(float):
    """A measure as the history gives it back: cut to a multiple of 2^-32, and added to a total."""

    total: float

    def __new__(cls, value: float, total: float) -> "_Summand":
        summand = super().__new__(cls, value)
        summand.total = total
        return summand

    def __eq__(self, other: object) -> bool:
        slack = 2**-32 + 2 * math.ulp(abs(self.total) + abs(self))
        return (
            isinstance(other, float)
            and min(abs(each - self) for each in (other, float(np.float32(other)))) <= slack
        )

    __hash__ = float.__hash__


def _fault(difference: Difference) -> str:
    return f"only plain Python raises {difference.python}" if difference.name == RAISED else f"{difference}."
