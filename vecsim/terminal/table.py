"""A game in progress: where it began, and every move since."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi
from vecsim.rendering.style import Style
from vecsim.terminal.moves import Action, Moves, guessed_coordinates

_MOST_REPLIES = 1000  # in a row, as in kernels/turn/opponent.h


class Move(NamedTuple):
    player: int
    action: Action
    text: str
    is_exact: bool  # whether the text reads back as this action


Step = list[Move]  # one move, or where all move at once, one for each player


class Table:
    """The simulator has no opponent, so that every move passes through here.

    A seed and the moves decide a game, so a move is taken back by playing the others again.
    """

    def __init__(self, sim: Simulator, seed: int, parameters: ParameterValues, max_turns: int | None) -> None:
        self.sim, self.seed, self.parameters = sim, seed, parameters
        self.style = Style(sim)
        self.coordinates = guessed_coordinates(sim, self.style)
        self.steps: list[Step] = []
        self.seat = 0
        self.position: Mapping[str, Any] | None = None  # each field without a dimension for the games
        self.first_fields: dict[str, NDArray[Any]] = {}  # that position, as the game gives it back
        self.moves = Moves(sim, self.coordinates)
        sim.batch.actions.checks_range = False  # An opponent's wrong action loses, as it does elsewhere.
        # The limit counts the person's turns, which the simulator can only do if every turn is one.
        self.max_turns = (
            None if max_turns is None else checks.whole_number("max_turns", max_turns, 1, abi.MAX_TURNS)
        )
        if sim.num_players == 1 or sim.spec.simultaneous:
            sim.set_max_turns(self.max_turns)

    def begin_at(self, position: Mapping[str, Any]) -> None:
        self.position = position
        self.rewind(0)
        self.first_fields = self.sim.positions()

    @property
    def mover(self) -> int:
        return int(self.sim.players[0])

    @property
    def movers(self) -> list[int]:
        return list(range(self.sim.num_players)) if self.sim.spec.simultaneous else [self.mover]

    @property
    def own_turns(self) -> list[int]:
        """The numbers of the steps in which the person moved."""
        return [turn for turn, step in enumerate(self.steps) if any(own.player == self.seat for own in step)]

    @property
    def is_over(self) -> bool:
        if self.sim.terminated[0] or self.sim.truncated[0]:
            return True
        if self.seat in self.movers:
            return self.max_turns is not None and len(self.own_turns) >= self.max_turns
        return len(self.steps) - 1 - max(self.own_turns, default=-1) >= _MOST_REPLIES

    @property
    def is_zero_sum(self) -> bool:
        return self.sim.num_players == 2 and not self.sim.spec.has_reward_each

    def score_of(self, player: int) -> float:
        scores: list[float] = np.ravel(self.sim.scores[0]).tolist()
        return 0 - scores[0] if self.is_zero_sum and player else scores[player]

    def play(self, actions: Mapping[int, Action]) -> Step:
        """Takes an action for each of the movers."""
        step = [
            Move(player, actions[player], *self.moves.written(actions[player], player))
            for player in self.movers
        ]
        self._step(step)
        self.steps.append(step)
        return step

    @contextlib.contextmanager
    def trying(self, actions: Mapping[int, Action]) -> Iterator[None]:
        """The game stands after those actions, and then goes back."""
        before, moves = self.sim.snapshot(), self.moves
        try:
            self._step([Move(player, actions[player], "", False) for player in self.movers])
            yield
        finally:
            self.sim.restore(before)
            self.moves = moves

    def rewind(self, count: int) -> None:
        """Keeps that many steps."""
        self.steps = self.steps[:count]
        self.sim.reset(seed=self.seed)
        if self.position is not None:
            self.sim.set_positions({name: [value] for name, value in self.position.items()})
        self.moves = Moves(self.sim, self.coordinates)
        for step in self.steps:
            self._step(step)

    def _step(self, step: Step) -> None:
        spec = self.sim.spec
        actions: NDArray[Any] = np.reshape(
            [move.action for move in step], (1, *spec.views, *spec.action.shape)
        )
        self.sim.step(spec.action.as_actions(actions))
        self.moves = Moves(self.sim, self.coordinates)
