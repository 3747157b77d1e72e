"""Looks for evidence that a game hides something from the player to move.

The evidence is two positions that play can reach on the same turn, that look the same to the mover, and that
lead to other rewards or views under the same actions and draws. A counter of turns is equal in both, a cache
follows from the view, and a total for the measures changes nothing, so none of those is evidence.

Independent episodes of a large game seldom look the same. So each episode is played again with a few of its
draws or actions changed, as a fuzzer would.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain.playing import State
from vecsim.engine.plain.table import ABSOLUTE, Move, Player, Position, Table, are_alike

_WORK = 150_000
_LENGTHS = (4, 32, 4, 32, 4, 600)  # at which the episodes are cut off in turn
_SHORT_TRIAL, _LONGEST_TRIAL = 8, 2000
_VARIATIONS = 16  # of each episode
_REDRAWS = 200  # before an attribute counts as left alone
_EXTREME = 6.0  # the largest score
_MOST_UNKNOWNS = 64  # draws that are solved for at once


def find(game: PythonGame, parameters: Mapping[str, NDArray[Any]]) -> tuple[str, ...]:
    """Gives the attributes that hold a secret, if it finds one. Players take turns at Discrete actions."""
    with np.errstate(all="ignore"):
        table = Table(game, parameters)
        return _Trials(table, _Explorer(table).lookalikes()).secret()


def find_kept(table: Table, redrawn: Collection[str]) -> tuple[str, ...]:
    """Does the same among the attributes that `resample` leaves alone. It is known to change some already."""
    pairs, changed = _Explorer(table).lookalikes(), set(redrawn)
    for paths, some in pairs.items():
        for (one, _), _ in zip(itertools.cycle(some), range(_REDRAWS * (not changed.issuperset(paths)))):
            changed.update(table.differing(one.state, table.resampled(one).state))
    kept = {paths: some for paths, some in pairs.items() if not changed.issuperset(paths)}
    return _Trials(table, kept, changed).secret()


_Pair = tuple[Position, Position]
_Pairs = dict[tuple[str, ...], list[_Pair]]  # by the attributes in which they differ


class _Explorer:
    """Looks for positions that look the same, and are not."""

    def __init__(self, table: Table) -> None:
        self._table, self._choices = table, table.choices
        self._latest: dict[Hashable, Position] = {}
        self._pairs: list[_Pair] = []

    def lookalikes(self) -> _Pairs:
        game, budget = self._table.game, self._table.budget(_WORK)
        start = first = Position(game.first)
        for length, _ in zip(itertools.cycle(_LENGTHS), budget):
            episode = self._episode(start, length)
            for _ in itertools.islice(budget, _VARIATIONS * (len(episode) > 1)):
                self._vary(episode)
            last, start = episode[-1], first
            if game.persistent and last.is_over and self._choices.random() < 0.75:
                start = Position(first.state | {path: last.state[path] for path in game.persistent})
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
                self._table.slack[path] = max(ABSOLUTE, 1e-3 * float(np.median(spreads)))

    def _episode(self, start: Position, length: int) -> list[Position]:
        episode, player, move = [start], Player(self._table), Move(None, [])
        while position := self._visit(episode[-1], move):
            episode.append(position)
            if position.is_over or position.turn == length:
                break
            move = player.move(position)
        return episode

    def _visit(self, before: Position, move: Move) -> Position | None:
        position = self._table.play(before, move)
        if position and not position.is_over:
            key = position.episode, position.turn, position.view, position.recall[position.mover :][:1]
            other, self._latest[key] = self._latest.get(key, position), position
            if other is not position:
                self._pairs.append((other, position))
        return position

    def _vary(self, episode: list[Position]) -> None:
        """Changes a move. What that shows may be concealed again later, so some variations go on for long."""
        choices = self._choices
        drawing = [place for place, position in enumerate(episode) if position.move.scores]
        place = choices.choice(choices.choice([drawing[:1], drawing, []]) or range(1, len(episode)))
        position: Position | None = episode[place - 1]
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

    def _changed(self, move: Move) -> Move:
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

    def _disguised(self, before: Position, position: Position, model: Position) -> Position:
        """Solves by Newton's method for noise that makes it look like the model, as chance never would."""
        given, known, step = position.move.scores, model.move.scores, 1e-3
        free = [
            place for place in position.continuous if given[place : place + 1] == known[place : place + 1]
        ]
        if model.is_over or model.board.dtype.kind != "f" or not 0 < len(free) <= _MOST_UNKNOWNS:
            return position

        def moved(change: NDArray[Any]) -> Position:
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

    def __init__(self, table: Table, pairs: _Pairs, ignored: Collection[str] = ()) -> None:
        self._table, self._choices, self._pairs, self._ignored = table, table.choices, pairs, ignored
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
            changes = {path: other.state[path] for path in self._differing(one, other)}
            if moves := self._parting(one, changes, self._plan(one, changes), length):
                for path in reversed([*changes]):  # so that the innocent are not named
                    rest = {name: value for name, value in changes.items() if name != path}
                    changes = rest if rest and self._parting(one, rest, moves, len(moves)) else changes
                return tuple(changes)
            spent[paths] += self._table.work - start
        return ()

    def _differing(self, one: Position, other: Position) -> list[str]:
        return [path for path in self._table.differing(one.state, other.state) if path not in self._ignored]

    def _plan(self, position: Position, changes: State) -> list[Move]:
        """Random play would seldom guess a number, so a plan may spell a value, or try where it differs."""
        choices, path = self._choices, self._choices.choice([*changes])
        ours, theirs = _numbers(position.state[path], int), _numbers(changes[path], int)
        places = [place for place, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
        actions = choices.choice(
            [[], [], [], ours[position.turn :] or ours, choices.sample(places, len(places))]
        )
        return [Move(action, []) for action in actions]

    def _parting(
        self, position: Position, changes: State, plan: list[Move], length: int
    ) -> list[Move] | None:
        """Gives the moves after which the changes show, if they do."""
        table, player, moves = self._table, Player(self._table, plan), []
        one: Position | None = position
        other = table.altered(position, changes)
        for _ in range(length):
            assert one
            one = table.play(one, player.move(one))
            if not (one and other and (other := table.play(other, one.move))):
                break
            moves.append(one.move)
            if not are_alike(_outcome(one), _outcome(other)):
                return moves
            if one.is_over or not self._differing(one, other):
                break
            self._visits[one.view] += 1
            if one.turn <= self._reached.get(one.view, (one,))[0].turn:
                self._reached[one.view] = one, other
        return None


def _outcome(position: Position) -> tuple[Any, ...]:
    return position.reward, position.is_over, position.mover, position.board, position.legal


def _numbers(value: Any, kind: type) -> list[Any]:
    """Lists the numbers of that kind in it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [number for item in value for number in _numbers(item, kind)]
    return [kind(value)] if isinstance(value, kind) else []
