"""How a game's methods meet the engine: the C++ signature of each, what it is given, and what it returns."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import comparing, iteration
from vecsim.translator.interfaces import spaces, state
from vecsim.translator.interfaces.declarations import Declarations
from vecsim.translator.ir import Scalar, Variable
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.values import arrays, constants, indexing, merging, scalars
from vecsim.translator.values.facts import Facts
from vecsim.translator.values.flow import Flow, literal
from vecsim.translator.values.kinds import Dict, called, is_sequence

_MOST_MEASURES = 16
_RANDOM = Random()


class Signature(NamedTuple):
    cpp: str
    arguments: Callable[[Flow], tuple[Any, ...]]
    finish: Callable[[Flow, Any], None]  # takes what a `return` gives
    failure: str = ""  # what the C++ returns after a fault


class Signatures:
    def __init__(self, declared: Declarations, facts: Facts) -> None:
        self.measures: tuple[str, ...] = ()
        self._declared, self._facts = declared, facts

    def of(self, method: str) -> Signature:
        """As far as the facts go by now."""
        declared, (kind, shape) = self._declared, self._reward()
        player = (Variable(ir.INT, "player", (), 0, declared.players - 1, is_external=True),)
        several, at_once = declared.players > 1, declared.simultaneous
        played = (
            "const Tensor<Action, players>&" if at_once else "i32" if declared.actions else "const Action&"
        )
        reward = spaces.tensor(kind, shape) if shape else kind.cpp
        return {
            "reset": Signature(
                "void reset(State& state, Random& random)", lambda _: (_RANDOM,), _finish_reset
            ),
            "step": Signature(
                f"Result<{reward}> step(State& state, {played} action, Random& random)",
                lambda flow: (self._actions(flow), _RANDOM),
                self._finish_step,
                "py::Failed{}",
            ),
            "observe": Signature(
                f"void draw(const State& state, {'int player, ' * several}Board& board)",
                lambda _: player * several,
                self._finish_observe,
            ),
            "legal": Signature(
                f"void legal(const State& state, {'int player, ' * at_once}Bits<actions>& legal)",
                lambda _: player * at_once,
                self._finish_legal,
            ),
            "mover": Signature("int mover(const State& state)", lambda _: (), self._finish_mover, "0"),
            "measures": Signature(
                f"Tensor<float, {len(self.measures)}> measure(const State& state)",
                lambda _: (),
                self._finish_measures,
                "py::Failed{}",
            ),
        }[method]

    def _actions(self, flow: Flow) -> Any:
        declared, action = self._declared, self._declared.action
        kind, movers = scalars.type_for(action.dtype), (declared.players,) * declared.simultaneous
        low, high = (None, None) if action.is_box else (min(action.lows), max(action.highs))
        if not movers + action.shape:
            return Variable(ir.INT, "action", (), low, high, is_external=True)

        def value(index: arrays.Index) -> Scalar:
            player, own = index[: len(movers)], index[len(movers) :]
            if not own:
                return Scalar(kind, "i32(action[{}])", (literal(player[0], ir.INT),), low, high)
            places = (*player, arrays.address(flow, spaces.external("", kind, action.shape), own))
            return Scalar(
                kind,
                "action" + "[{}]" * len(places),
                tuple(literal(each, ir.INT) for each in places),
                low,
                high,
            )

        return arrays.tabulate(flow, movers + action.shape, value)

    def _reward(self) -> tuple[ir.Type, tuple[int, ...]]:
        declared, facts = self._declared, self._facts
        is_each = "a reward each" in facts or declared.simultaneous or declared.players > 2
        return ir.FLOAT32 if "float rewards" in facts else ir.INT32, (declared.players,) * is_each

    def _finish_step(self, flow: Flow, value: Any) -> None:
        if not isinstance(pair := arrays.contents(flow, value), tuple) or len(pair) != 2:
            raise Refusal(
                f"`step` must return a reward and whether the episode is over, not {called(pair)}; "
                "the observation comes from `observe`, and `max_turns` truncates"
            )
        reward, form = spaces.numbers(flow, pair[0], "the reward")
        if form.type and form.type.kind == "f":
            flow.facts.add("float rewards")
        if is_sequence(reward) and self._declared.players > 1:
            flow.facts.add("a reward each")
        kind, shape = self._reward()
        rewards = arrays.allocate(flow, kind, shape)
        spaces.deliver(flow, reward, rewards, "the rewards, one for each player," if shape else "the reward")
        each = (
            [arrays.load_at(flow, rewards, place) for place in range(math.prod(shape))] if shape else [reward]
        )
        # They may read the state, which is about to be written.
        results = [_held(flow, scalars.operand(number, kind), "reward") for number in each]
        is_over = _held(flow, literal(comparing.truth(flow, pair[1]), ir.BOOL), "is_over")
        state.leave(flow)
        _return(flow, _braced(_braced(*["{}"] * len(each)) if shape else "{}", "{}"), *results, is_over)

    def _finish_observe(self, flow: Flow, value: Any) -> None:
        board = self._declared.board
        name = "board.values" if board.shape else "(&board.value)"
        spaces.deliver(
            flow, value, spaces.external(name, scalars.type_for(board.dtype), board.shape), "an observation"
        )
        _return(flow)

    def _finish_legal(self, flow: Flow, value: Any) -> None:
        count, (mask, form) = self._declared.actions, spaces.numbers(flow, value, "what `legal` returns")
        lists_actions = isinstance(mask, tuple) and any(isinstance(each, int) and each > 1 for each in mask)
        if form.shape != (count,) or lists_actions:
            found = "a list of actions" if lists_actions else called(mask)
            raise Refusal(
                f"`legal` must return a mask, with a bool for each of the {count} actions, not {found}"
            )
        items = iteration.indexed(flow, mask)

        def add(action: Any) -> None:
            is_legal = literal(comparing.truth(flow, items.item(action)), ir.BOOL)
            flow.emit(
                ir.Effect(Scalar(ir.BOOL, "py::add_if(legal, {}, {})", (literal(action, ir.INT), is_legal)))
            )

        if items.unrolls:
            for action in range(count):
                add(action)
        else:
            with flow.repeat((count,)) as (index,):
                add(index)
        _return(flow)

    def _finish_mover(self, flow: Flow, value: Any) -> None:
        player = flow.keep(indexing.integer(flow, merging.as_number(flow, value), "what `mover` returns"))
        last = self._declared.players - 1
        is_outside = scalars.either(scalars.compare("<", player, 0), scalars.compare(">", player, last))
        flow.check(is_outside, ValueError, f"`mover` must return a player from 0 to {last}, not {{}}", player)
        _return(flow, "{}", scalars.operand(player, ir.INT))

    def _finish_measures(self, flow: Flow, value: Any) -> None:
        entries = constants.entries(flow, value) if isinstance(value, Dict | dict) else {}
        if not 0 < len(entries) <= _MOST_MEASURES or not all(str(name).isidentifier() for name in entries):
            raise Refusal(
                f"`measures` must return a dict of 1 to {_MOST_MEASURES} numbers with plain names, "
                'such as {"solved": 1}'
            )
        self.measures = self.measures or tuple(entries)
        if set(entries) != set(self.measures):
            raise Refusal(f"`measures` must return the same names on every path: {', '.join(self.measures)}")
        if taken := [name for name in entries if re.fullmatch(r"score(_\d+)?", name)]:
            raise Refusal(f"a measure cannot be called {taken[0]!r}, which is kept for the players' scores")
        numbers = [literal(flow.call(float, entries[name]), ir.FLOAT) for name in self.measures]
        _return(flow, _braced(_braced(*["{}"] * len(numbers))), *numbers)


def _finish_reset(flow: Flow, value: Any) -> None:
    state.leave(flow)
    _return(flow)


def _held(flow: Flow, value: Scalar, name: str) -> Any:
    is_variable = next(ir.leaves([value]), None) is not None
    return flow.keep(Scalar(value.type, "{}", (value,)), name) if is_variable else value


def _braced(*forms: str) -> str:
    return "{{" + ", ".join(forms) + "}}"


def _return(flow: Flow, form: str = "", *operands: Scalar) -> None:
    flow.emit(ir.Effect(Scalar(ir.BOOL, f"return {form}".strip(), operands), is_jump=True))
