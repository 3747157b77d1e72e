"""Looks for evidence that a game hides something from the player to move.

The evidence is two positions that play can reach on the same turn, that look the same to the mover, and that
lead to other rewards or views under the same actions and draws. A counter of turns is equal in both, a cache
follows from the view, and a total for the measures changes nothing, so none of those is evidence.

Independent episodes of a large game seldom look the same. So each episode is played again with a few of its
draws or actions changed, as a fuzzer would.
"""

import enum
import itertools
import math
from collections import Counter, defaultdict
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

_WORK, _MOVES = 150_000, 400  # a unit of work takes about a microsecond
_WORK_OF_A_MOVE = 40  # beside that of the rules
_LENGTHS = (4, 32, 4, 32, 4, 600)  # at which the episodes are cut off in turn
_SHORT_TRIAL, _LONGEST_TRIAL = 8, 2000
_VARIATIONS = 16  # of each episode
_EXTREME = 6.0  # the largest score
_MOST_UNKNOWNS = 64  # draws that are solved for at once
_RELATIVE, _ABSOLUTE = 1e-4, 1e-6  # floats that are this near may differ by rounding alone


def find(game: PythonGame, parameters: Mapping[str, NDArray[Any]]) -> tuple[str, ...]:
    """Gives the attributes that hold a secret, if it finds one. Players take turns at Discrete actions."""
    with np.errstate(all="ignore"):
        table = _Table(game, parameters)
        return _Trials(table, _Explorer(table).lookalikes()).secret()


class _Move(NamedTuple):
    action: int | None  # None for `reset`, or in a plan for any
    scores: list[float]  # of its draws. The list grows as more are drawn.


class _Position(NamedTuple):
    state: State
    episode: int = 0  # since a seeded reset, if that matters
    turn: int = -1
    move: _Move = _Move(None, [])  # that led here
    continuous: Sequence[int] = ()  # the places of that move's draws of floats
    reward: Any = 0
    is_over: bool = False
    mover: int = 0
    board: NDArray[Any] = np.zeros(0)  # before it is rounded to its array's type
    legal: NDArray[np.bool_] = np.zeros(0, bool)
    view: Hashable = None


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


class _Table:
    """Plays a move from any position."""

    def __init__(self, game: PythonGame, parameters: Mapping[str, NDArray[Any]]) -> None:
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
            path for path in one if not _are_alike(one[path], other[path], self.slack.get(path, _ABSOLUTE))
        )

    def play(self, before: _Position, move: _Move) -> _Position | None:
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
            move, self._held = _Move(move.action, self._tape.scores[: self._tape.drawn]), game.read()
            position = _Position(
                self._held, before.episode, turn, move, self._tape.continuous, np.array(reward), is_over
            )
            return position if is_over else self._seen(position)
        except Exception:
            return None

    def altered(self, position: _Position, changes: State) -> _Position | None:
        """Gives None if the mover could see the changes."""
        self._held = position.state | changes
        self.game.write(self._held)
        try:
            other = self._seen(position._replace(state=self._held))
        except Exception:
            return None
        return other if other.view == position.view else None

    def action(self, position: _Position, wanted: int | None = None) -> int:
        """Gives that action if it is legal, and otherwise any that is."""
        if wanted is not None and 0 <= wanted < self.actions and position.legal[wanted]:
            return wanted
        legal = np.flatnonzero(position.legal)
        return int(legal[self.choices.randrange(len(legal))])

    def _seen(self, position: _Position) -> _Position:
        mover, legal = self.game.mover(), self.game.legal()
        legal = np.ones(self.actions, bool) if legal is None else legal
        seen, parts = (
            self.game.observe(mover),
            self._board.parts or (packing.Part((), self._board.dtype, (), 0),),
        )
        arrays = [np.ravel(packing.at(seen, part.path, "an observation")) for part in parts]
        # -0.0 looks like 0.0.
        shown = ((array.astype(part.dtype) + 0).tobytes() for array, part in zip(arrays, parts, strict=True))
        board, view = np.concatenate(arrays), (mover, *shown, legal.tobytes())
        return position._replace(is_over=not legal.any(), mover=mover, board=board, legal=legal, view=view)


class _Player:
    """Plays the planned moves first. Then it may keep to an action while that has an effect, to get far."""

    def __init__(self, table: _Table, plan: Iterable[_Move] = ()) -> None:
        self._table, self._plan, self._habit = (
            table,
            iter(plan),
            table.choices.choice((0, 0, 0.8, 0.99, 0.99)),
        )
        self._view: Hashable = None

    def move(self, position: _Position) -> _Move:
        keeps_on = position.view != self._view and self._table.choices.random() < self._habit
        action, scores = next(self._plan, _Move(position.move.action if keeps_on else None, []))
        self._view = position.view
        return _Move(self._table.action(position, action), scores)


_Pair = tuple[_Position, _Position]
_Pairs = dict[tuple[str, ...], list[_Pair]]  # by the attributes in which they differ


class _Explorer:
    """Looks for positions that look the same, and are not."""

    def __init__(self, table: _Table) -> None:
        self._table, self._choices = table, table.choices
        self._latest: dict[Hashable, _Position] = {}
        self._pairs: list[_Pair] = []

    def lookalikes(self) -> _Pairs:
        game, budget = self._table.game, self._table.budget(_WORK)
        start = first = _Position(game.first)
        for length, _ in zip(itertools.cycle(_LENGTHS), budget):
            episode = self._episode(start, length)
            for _ in itertools.islice(budget, _VARIATIONS * (len(episode) > 1)):
                self._vary(episode)
            last, start = episode[-1], first
            if game.persistent and last.is_over and self._choices.random() < 0.75:
                start = _Position(first.state | {path: last.state[path] for path in game.persistent})
                start = start._replace(episode=last.episode + 1)
        self._set_slack()
        found = defaultdict(list)
        for one, other in self._pairs:
            if paths := self._table.differing(one.state, other.state):
                found[paths].append((one, other))
        return found

    def _set_slack(self) -> None:
        """A view of float32s blurs what it shows. That hides nothing, if it is little beside the spread."""
        positions = self._choices.sample([*self._latest.values()], min(32, len(self._latest)))
        for path in self._table.game.first:
            columns = zip(
                *filter(None, (_numbers(each.state[path], float) for each in positions)), strict=False
            )
            if spreads := [
                spread for column in columns if 0 < (spread := max(column) - min(column)) < math.inf
            ]:
                self._table.slack[path] = max(_ABSOLUTE, 1e-3 * float(np.median(spreads)))

    def _episode(self, start: _Position, length: int) -> list[_Position]:
        episode, player, move = [start], _Player(self._table), _Move(None, [])
        while position := self._visit(episode[-1], move):
            episode.append(position)
            if position.is_over or position.turn == length:
                break
            move = player.move(position)
        return episode

    def _visit(self, before: _Position, move: _Move) -> _Position | None:
        position = self._table.play(before, move)
        if position and not position.is_over:
            key = position.episode, position.turn, position.view
            other, self._latest[key] = self._latest.get(key, position), position
            if other is not position:
                self._pairs.append((other, position))
        return position

    def _vary(self, episode: list[_Position]) -> None:
        """Changes a move. What that shows may be concealed again later, so some variations go on for long."""
        choices = self._choices
        drawing = [place for place, position in enumerate(episode) if position.move.scores]
        place = choices.choice(choices.choice([drawing[:1], drawing, []]) or range(1, len(episode)))
        position: _Position | None = episode[place - 1]
        for model in episode[place : place + int(1 / (1 - choices.random()))]:
            if not position or (position.is_over and position.turn >= 0):
                return
            before, move = position, model.move
            if before is episode[place - 1] or choices.random() < 0.1:
                move = self._changed(move)
            if move.action is not None:
                move = move._replace(action=self._table.action(before, move.action))
            position = self._visit(before, move)
            if position and position.continuous and choices.random() < 0.25:
                position = self._disguised(before, position, model)

    def _changed(self, move: _Move) -> _Move:
        choices, scores = self._choices, [*move.scores]
        if move.action is not None and (not scores or choices.random() < 0.3):
            return move._replace(action=choices.randrange(self._table.actions))
        count = min(len(scores), choices.choice((1, 1, 1, 2, 2, 4, 16)))
        first, shift = choices.randint(0, len(scores) - count), choices.randint(1, count or 1)
        places = choices.choice([range(first, first + count), choices.sample(range(len(scores)), count)])
        special, way = choices.choice((-_EXTREME, 0.0, _EXTREME)), choices.random()
        for place in places:
            if way < 0.55:
                score = choices.gauss()
            elif way < 0.7:  # one draw may hold both what is shown and what is not
                score = scores[place] + choices.gauss() * 10 ** -choices.uniform(0.5, 4)
            elif way < 0.85:  # rare events lie at the ends
                score = special
            else:  # which may put a goal beside the player
                score = move.scores[place - shift] + 0.02 * choices.gauss()
            scores[place] = max(-_EXTREME, min(score, _EXTREME))
        return move._replace(scores=scores)

    def _disguised(self, before: _Position, position: _Position, model: _Position) -> _Position:
        """Solves by Newton's method for noise that makes it look like the model, as chance never would."""
        given, known, step = position.move.scores, model.move.scores, 1e-3
        free = [
            place for place in position.continuous if given[place : place + 1] == known[place : place + 1]
        ]
        if model.is_over or model.board.dtype.kind != "f" or not 0 < len(free) <= _MOST_UNKNOWNS:
            return position

        def moved(change: NDArray[Any]) -> _Position:
            scores = np.array(position.move.scores + given[len(position.move.scores) :])
            scores[free] = np.clip(scores[free] + change, -_EXTREME, _EXTREME)
            found = self._visit(before, position.move._replace(scores=scores.tolist()))
            return found if found and not found.is_over else position

        for _ in range(6):
            if position.is_over or position.view == model.view:
                break
            gap = np.ravel(model.board - position.board)
            slopes = [
                np.ravel(moved(each).board - position.board) / step for each in np.eye(len(free)) * step
            ]
            if not np.isfinite([gap, *slopes]).all():
                break
            change = np.linalg.lstsq(np.transpose(slopes).astype(float), gap.astype(float))[0]
            if np.linalg.norm(gap - change @ slopes) > 0.01 * np.linalg.norm(gap):  # no noise explains it
                break
            position = moved(change)
        return position


class _Trials:
    """Plays on from positions that look the same, to see whether what differs between them matters."""

    def __init__(self, table: _Table, pairs: _Pairs) -> None:
        self._table, self._choices, self._pairs = table, table.choices, pairs
        self._reached: dict[Hashable, _Pair] = {}  # by view, the earliest pair that a trial has come to
        self._visits: Counter[Hashable] = Counter()

    def secret(self) -> tuple[str, ...]:
        """Each set of attributes gets the same work, or a harmless one that always differs would take all.

        So do short trials from the rarest view so far, which find their way through a maze.
        """
        spent = dict.fromkeys([*self._pairs, ()], 0)
        for _ in self._table.budget(2 * _WORK) if self._pairs else ():
            paths, start = min(spent, key=spent.__getitem__), self._table.work
            if paths or not self._reached:
                pairs = self._pairs[paths or next(iter(self._pairs))]
                some = self._choices.choices(pairs, k=self._choices.randint(1, 2))
                (one, other), length = min(some, key=lambda pair: pair[0].turn), _LONGEST_TRIAL
            else:
                view = min(reversed(self._reached), key=self._visits.__getitem__)
                (one, other), length = self._reached[view], _SHORT_TRIAL
                self._visits[view] += 1
            changes = {path: other.state[path] for path in self._table.differing(one.state, other.state)}
            if moves := self._parting(one, changes, self._plan(one, changes), length):
                for path in reversed([*changes]):  # so that the innocent are not named
                    rest = {name: value for name, value in changes.items() if name != path}
                    changes = rest if rest and self._parting(one, rest, moves, len(moves)) else changes
                return tuple(changes)
            spent[paths] += self._table.work - start
        return ()

    def _plan(self, position: _Position, changes: State) -> list[_Move]:
        """Random play would seldom guess a number, so a plan may spell a value, or try where it differs."""
        choices, path = self._choices, self._choices.choice([*changes])
        ours, theirs = _numbers(position.state[path], int), _numbers(changes[path], int)
        places = [place for place, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
        actions = choices.choice(
            [[], [], [], ours[position.turn :] or ours, choices.sample(places, len(places))]
        )
        return [_Move(action, []) for action in actions]

    def _parting(
        self, position: _Position, changes: State, plan: list[_Move], length: int
    ) -> list[_Move] | None:
        """Gives the moves after which the changes show, if they do."""
        table, player, moves = self._table, _Player(self._table, plan), []
        one: _Position | None = position
        other = table.altered(position, changes)
        for _ in range(length):
            assert one
            one = table.play(one, player.move(one))
            if not (one and other and (other := table.play(other, one.move))):
                break
            moves.append(one.move)
            if not _are_alike(_outcome(one), _outcome(other)):
                return moves
            if one.is_over or not table.differing(one.state, other.state):
                break
            self._visits[one.view] += 1
            if one.turn <= self._reached.get(one.view, (one,))[0].turn:
                self._reached[one.view] = one, other
        return None


def _outcome(position: _Position) -> tuple[Any, ...]:
    return position.reward, position.is_over, position.mover, position.board, position.legal


def _are_alike(one: Any, other: Any, slack: float = _ABSOLUTE) -> bool:
    if one is other:
        return True
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray) and one.shape == other.shape:
        if one.dtype == other.dtype and one.tobytes() == other.tobytes():
            return True
        if "f" in (one.dtype.kind, other.dtype.kind):
            return _are_alike(one.tolist(), other.tolist(), slack)
        return bool((one == other).all())
    one, other = (
        each.tolist() if isinstance(each, np.ndarray | np.generic) else each for each in (one, other)
    )
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_are_alike, one, other, itertools.repeat(slack)))
    if isinstance(one, int | float) and isinstance(other, int | float):
        if isinstance(one, int) and isinstance(other, int):
            return one == other
        return math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=slack) or (one != one and other != other)
    if isinstance(one, dict) and isinstance(other, dict):
        return _are_alike([*one.items()], [*other.items()], slack)
    if isinstance(one, GENERATORS):  # A generator's own state is no secret.
        return True
    if type(one) is type(other) and (fields := fields_of(one)):
        return all(_are_alike(value, getattr(other, name), slack) for name, value in fields.items())
    if type(one) is type(other) and not isinstance(one, str | enum.Enum | type | None) and not callable(one):
        return bool(graphs.copied(one, _plain) == graphs.copied(other, _plain))
    return isinstance(one, str) and isinstance(other, str) and one == other


def _plain(value: Any) -> Any:
    return (
        value.tolist()
        if isinstance(value, np.ndarray)
        else type(value)
        if callable(value) or isinstance(value, GENERATORS)
        else value
    )


def _numbers(value: Any, kind: type) -> list[Any]:
    """Lists the numbers of that kind in it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [number for item in value for number in _numbers(item, kind)]
    return [kind(value)] if isinstance(value, kind) else []
