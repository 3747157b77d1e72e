"""All that one move leads to, compiled or in plain Python, under the same names."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vecsim import packing
from vecsim.building import PACKAGE
from vecsim.checker.draws import Draws
from vecsim.checker.likeness import Outcome, plain, whole, with_floats
from vecsim.compiler.headers import PythonGame
from vecsim.engine.plain.playing import Objects, PlainGame, State
from vecsim.engine.positions import instances
from vecsim.engine.simulator import Simulator
from vecsim.spec import Values
from vecsim.translator.interfaces.values import value_of

RAISED, REWARD, IS_OVER, MOVER, LEGAL = (
    *("the exception", "the reward", "whether the episode is over"),
    *("mover()", "legal()"),
)
Nudge = Callable[[Any], Any]


class Move(NamedTuple):
    key: Sequence[int]  # of the episode
    turn: int = 0  # which is 0 for `reset`
    action: Any = None
    is_last: bool = False  # a limit ends the episode here


def compiled_state(game: PythonGame, sim: Simulator) -> State:
    """It lacks the attributes that take no room."""
    layout = game.translation.layout
    members = {
        name: values[0] for name, values in layout.values(sim.batch.games.states(np.arange(1))).items()
    }
    own = {path: each.layout for path, each in layout.attributes.items() if each.layout and not each.is_apart}
    if not (layout.proxies or layout.schema):
        return {path: value_of(each, members) for path, each in own.items()}
    instance = instances.Instance(game, {})
    instance.load(members)
    if layout.schema:
        return Objects({path: instance.at(layout.attributes[path].route) for path in own})
    return {path: instance.value_of(each, members) for path, each in own.items()}


def of_first(arrays: Any) -> Any:
    return plain(packing.row(arrays, 0))


def of_state(state: State) -> Outcome:
    return {
        f"self.{path}": (whole if isinstance(state, Objects) else plain)(value)
        for path, value in state.items()
    }


def compiled(sim: Simulator, state: State, move: Move) -> Outcome:
    """The measures are left out, as only the history has them."""
    outcome: Outcome = {RAISED: None} | of_state(state)
    has_ended = move.is_last
    if move.turn:
        outcome |= {REWARD: plain(sim.rewards[0]), IS_OVER: bool(sim.terminated[0])}
        has_ended |= bool(sim.terminated[0])
    if sim.num_players == 1:
        outcome["observe()"] = of_first(sim.final_boards if has_ended else sim.boards)
    else:
        outcome |= {f"observe({player})": of_first(sim.observe(player)) for player in range(sim.num_players)}
    if not has_ended:
        outcome |= {MOVER: int(sim.players[0]), LEGAL: None if sim.legal is None else plain(sim.legal[0])}
    return outcome


class PlainPlayer:
    """Rewards and observations are rounded to the types of the simulator's arrays.

    Attributes:
        reward: the latest, as the rules gave it.
    """

    def __init__(self, header: PythonGame, game: PlainGame, draws: Draws) -> None:
        self.game, self.draws, self.reward = game, draws, np.zeros(())
        self._board, self._action = header.translation.board, header.translation.action

    def play(self, move: Move, nudge: Nudge = float) -> Outcome:
        """The floats of the action and of the draws go through `nudge`."""
        self.draws.start(move.key, move.turn, nudge)
        try:
            outcome = self._step(move.action, nudge) if move.turn else self._reset()
            state = of_state(self.game.read())
            return {RAISED: None} | state | outcome | dict(self._shown(move.is_last or outcome.get(IS_OVER)))
        except Exception as error:
            return {RAISED: described(error)}

    def _reset(self) -> Outcome:
        self.game.call("reset", self.draws)
        return {}

    def _step(self, action: Any, nudge: Nudge) -> Outcome:
        if isinstance(action, list):
            action = np.array(action, self._action.dtype if self._action.is_box else np.int64)
            action = action if nudge is float else with_floats(action, nudge)
        if self._action.parts:
            each = [
                packing.mapped(lambda part: part[()], self._action.as_actions(row))
                for row in np.atleast_2d(action)
            ]
            action = tuple(each) if action.ndim > 1 else each[0]
        reward, is_over = self.game.call("step", action, self.draws)
        self.reward = np.array(reward, float)
        return {REWARD: plain(self.reward.astype(np.float32)), IS_OVER: bool(is_over)}

    def _shown(self, has_ended: object) -> Iterator[tuple[str, Any]]:
        game, players = self.game, self.game.instance.players
        for player in range(players):
            yield (
                f"observe({player if players > 1 else ''})",
                plain(as_shown(self._board, game.observe(player))),
            )
        if has_ended:
            for name, value in game.call("measures").items() if hasattr(game.instance, "measures") else ():
                yield measure(name), float(value)
            return
        if players > 1 and not game.instance.simultaneous:
            yield MOVER, game.mover()
        if (legal := game.legal()) is not None:
            yield LEGAL, plain(legal)


def as_shown(board: Values, seen: Any) -> Any:
    """Gives an observation in the types of the simulator's arrays."""
    if not board.parts:
        return np.array(seen).astype(board.dtype).reshape(board.shape)
    assert board.stated is not None
    given = ((part, packing.at(seen, part.path, "an observation")) for part in board.parts)
    return packing.nested(
        board.stated,
        (
            each if part.is_text else np.array(each).astype(part.dtype).reshape(part.shape)
            for part, each in given
        ),
    )


def measure(name: str) -> str:
    return f"measures()[{name!r}]"


def described(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = tuple(str(PACKAGE / room) for room in ("checker", "engine", "translator"))
    own = [
        each for each in frames if not each.filename.startswith(ours) and "site-packages" not in each.filename
    ]
    last = (own or frames)[-1]
    return f"{type(error).__name__}: {error}, at {last.filename}:{last.lineno}\n    {last.line}"
