"""Plays a game of turns in plain Python, from any position and with draws that can be replayed."""

import enum
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from random import Random as Choices
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain import graphs
from vecsim.engine.plain.chance import Chance
from vecsim.engine.plain.playing import PlainGame, State, fields_of
from vecsim.engine.plain.private import PrivateRules
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.source.copying import GENERATORS

_MOVES = 400  # that a budget should allow
_WORK_OF_A_MOVE = 40  # beside that of the rules. A unit of work takes about a microsecond.
_DEPTH = 4  # to which the objects in a set are compared
_RELATIVE, ABSOLUTE = 1e-4, 1e-6  # floats that are this near may differ by rounding alone


class Move(NamedTuple):
    action: int | None  # None for `reset`, or in a plan for any
    scores: list[float]  # of its draws. The list grows as more are drawn.


class Position(NamedTuple):
    state: State
    episode: int = 0  # since a seeded reset, if that matters
    turn: int = -1
    move: Move = Move(None, [])  # that led here
    continuous: Sequence[int] = ()  # the places of that move's draws of floats
    reward: Any = 0
    is_over: bool = False
    mover: int = 0
    board: NDArray[Any] = np.zeros(0)  # before it is rounded to its array's type
    legal: NDArray[np.bool_] = np.zeros(0, bool)
    view: Hashable = None
    recall: tuple[Hashable, ...] = ()  # for each player, a hash of all that they have seen and done


class _Tape(Random):
    """Makes each draw from a standard normal score, so that a draw of any kind can be replayed or changed."""

    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self.start([])

    def start(self, scores: list[float]) -> None:
        self.scores, self.drawn, self.continuous = scores, 0, list[int]()

    def draw_normal(self) -> float:
        self.continuous.append(self.drawn)
        return self._score()

    def draw_uniform(self) -> float:
        return _share_below(self.draw_normal())

    def draw_exponential(self) -> float:
        return -math.log(_share_below(-self.draw_normal()))

    def draw_integer(self, low: int, high: int) -> int:
        return int(low) + int(_share_below(self._score()) * (int(high) - int(low)))

    def draw_below(self, count: int) -> int:
        return self.draw_integer(0, count or 2**64)

    def draw_poisson(self, mean: float) -> int:
        return int(self._generator().poisson(mean))

    def draw_binomial(self, n: int, p: float) -> int:
        return int(self._generator().binomial(n, p))

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self.draw_below(2**53))

    def _score(self) -> float:
        if self.drawn == len(self.scores):
            self.scores.append(self._choices.gauss())
        self.drawn += 1
        return self.scores[self.drawn - 1]


def _share_below(score: float) -> float:
    return math.erfc(-score / math.sqrt(2)) / 2


class Table:
    """With `recalls`, two positions look the same to a player only if all that led to them did too."""

    def __init__(
        self, game: PythonGame, parameters: Mapping[str, NDArray[Any]], recalls: bool = False
    ) -> None:
        self._recalls = recalls
        rules = PrivateRules(most_work=2**20, chance=Chance(is_total=True))
        self.game, self.choices = PlainGame(game, parameters, rules), Choices(0)
        self.actions, self._moves = int(game.translation.action.highs[0]) + 1, 0
        self._tape, self._board, self._first = (
            _Tape(self.choices),
            game.translation.board,
            game.translation.action.first,
        )
        self._action_type = np.int64 if game.translation.env else int
        self._held: State | None = None  # by the instance
        self.slack: dict[str, float] = {}  # how far an attribute's floats may differ, and count as equal

    @property
    def work(self) -> int:
        return self.game.rules.work + _WORK_OF_A_MOVE * self._moves

    def budget(self, work: int) -> Iterator[None]:
        """Yields until that work is done. A game whose moves take much work gets up to five times that."""
        start, moves = self.work, self._moves + _MOVES
        while self.work - start < work * (5 if self._moves < moves else 1):
            yield

    def differing(self, one: State, other: State) -> tuple[str, ...]:
        return tuple(
            path for path in one if not are_alike(one[path], other[path], self.slack.get(path, ABSOLUTE))
        )

    def play(self, before: Position, move: Move) -> Position | None:
        """Gives None if the rules raise, as that is for a real game to report."""
        game, turn, self._moves = self.game, before.turn + 1, self._moves + 1
        if before.state is not self._held:
            game.write(before.state)
        self._held, reward, ends = None, 0, list[Any]()
        self._tape.start([*move.scores])
        try:
            if move.action is None:
                game.call("reset", self._tape)
            else:
                reward, *ends = game.call("step", self._action_type(move.action + self._first), self._tape)
            is_over = any(ends) or turn == game.instance.max_turns
            move, self._held = Move(move.action, self._tape.scores[: self._tape.drawn]), game.read()
            position = Position(
                self._held, before.episode, turn, move, self._tape.continuous, np.array(reward), is_over
            )
            return position if is_over else self._recalling(before, self._seen(position))
        except Exception:
            return None

    def resampled(self, position: Position) -> Position:
        """Has the rules redraw what the mover cannot know. They may raise."""
        self.game.write(position.state)
        self._held = None
        self._tape.start([])
        self.game.call("resample", position.mover, self._tape)
        return self._seen(position._replace(state=self.game.read()))

    def altered(self, position: Position, changes: State) -> Position | None:
        """Gives None if the mover could see the changes."""
        self._held = position.state | changes
        self.game.write(self._held)
        try:
            other = self._seen(position._replace(state=self._held))
        except Exception:
            return None
        return other if other.view == position.view else None

    def action(self, position: Position, wanted: int | None = None) -> int:
        """Gives that action if it is legal, and otherwise any that is."""
        if wanted is not None and 0 <= wanted < self.actions and position.legal[wanted]:
            return wanted
        legal = np.flatnonzero(position.legal)
        return int(legal[self.choices.randrange(len(legal))])

    def _seen(self, position: Position) -> Position:
        mover, legal = self.game.mover(), self.game.legal()
        legal = np.ones(self.actions, bool) if legal is None else legal
        board, shown = self._shown_to(mover)
        view = mover, shown, legal.tobytes()
        return position._replace(is_over=not legal.any(), mover=mover, board=board, legal=legal, view=view)

    def _recalling(self, before: Position, position: Position) -> Position:
        if not self._recalls:
            return position
        players = range(self.game.instance.players)
        earlier = before.recall or [None for _ in players]
        moves = [position.move.action if player == before.mover else None for player in players]
        return position._replace(
            recall=tuple(
                hash((earlier[player], moves[player], self._shown_to(player)[1])) for player in players
            )
        )

    def _shown_to(self, player: int) -> tuple[NDArray[Any], Hashable]:
        seen, parts = (
            self.game.observe(player),
            self._board.parts or (packing.Part((), self._board.dtype, (), 0),),
        )
        arrays = [np.ravel(packing.at(seen, part.path, "an observation")) for part in parts]
        # -0.0 looks like 0.0.
        shown = ((array.astype(part.dtype) + 0).tobytes() for array, part in zip(arrays, parts, strict=True))
        return np.concatenate(arrays), tuple(shown)


class Player:
    """Plays the planned moves first. Then it may keep to an action while that has an effect, to get far."""

    def __init__(self, table: Table, plan: Iterable[Move] = ()) -> None:
        self._table, self._plan, self._habit = (
            table,
            iter(plan),
            table.choices.choice((0, 0, 0.8, 0.99, 0.99)),
        )
        self._view: Hashable = None

    def move(self, position: Position) -> Move:
        keeps_on = position.view != self._view and self._table.choices.random() < self._habit
        action, scores = next(self._plan, Move(position.move.action if keeps_on else None, []))
        self._view = position.view
        return Move(self._table.action(position, action), scores)


def are_alike(one: Any, other: Any, slack: float = ABSOLUTE) -> bool:
    if one is other:
        return True
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray) and one.shape == other.shape:
        if one.dtype == other.dtype and one.tobytes() == other.tobytes():
            return True
        if "f" in (one.dtype.kind, other.dtype.kind):
            return are_alike(one.tolist(), other.tolist(), slack)
        return bool((one == other).all())
    one, other = (
        each.tolist() if isinstance(each, np.ndarray | np.generic) else each for each in (one, other)
    )
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(are_alike, one, other, itertools.repeat(slack)))
    if isinstance(one, int | float) and isinstance(other, int | float):
        if isinstance(one, int) and isinstance(other, int):
            return one == other
        return math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=slack) or (one != one and other != other)
    if isinstance(one, dict) and isinstance(other, dict):
        return are_alike([*one.items()], [*other.items()], slack)
    if isinstance(one, GENERATORS):  # A generator's own state is no secret.
        return True
    if type(one) is type(other) and (fields := fields_of(one)):
        return all(are_alike(value, getattr(other, name), slack) for name, value in fields.items())
    if type(one) is type(other) and not isinstance(one, str | enum.Enum | type | None) and not callable(one):
        return bool(graphs.copied(one, _plain, _DEPTH) == graphs.copied(other, _plain, _DEPTH))
    return isinstance(one, str) and isinstance(other, str) and one == other


def _plain(value: Any) -> Any:
    return (
        value.tolist()
        if isinstance(value, np.ndarray)
        else type(value)
        if callable(value) or isinstance(value, GENERATORS)
        else value
    )
