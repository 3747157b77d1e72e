"""How a game's methods meet the engine: the C++ signature of each, what it is given, and what it returns."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vecsim import packing
from vecsim.translator import ir
from vecsim.translator.cpp import printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import comparing, iteration, subscripts
from vecsim.translator.interfaces import delivery, spaces, state
from vecsim.translator.interfaces.declarations import Declarations
from vecsim.translator.ir import Home, Op, Variable, literal
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.types import numbers
from vecsim.translator.values import constants
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Dict, called, is_sequence
from vecsim.translator.values.numeric import arithmetic, arrays, broadcasting, indexing, scalars

_MOST_MEASURES = 16


class Signature(NamedTuple):
    cpp: printer.Signature
    arguments: Callable[[Flow], tuple[Any, ...]]
    finish: Callable[[Flow, Any], None]  # takes what a `return` gives


class Signatures:
    measure_type = ir.FLOAT32

    def __init__(self, declared: Declarations) -> None:
        self.measures: tuple[str, ...] = ()
        self._declared, self._facts, self._random = declared, declared.facts, Random(declared.is_single)

    def of(self, method: str) -> Signature:
        """Gives it as far as the facts go by now."""
        declared, (kind, shape), cpp = self._declared, self._reward(), printer.Signature
        player = (Variable(ir.INT, "player", (0, declared.players - 1), Home.ARGUMENT),)
        several, at_once = declared.players > 1, declared.simultaneous
        played = (
            "const Tensor<Action, players>&" if at_once else "i32" if declared.actions else "const Action&"
        )
        reward = spaces.tensor(kind, shape) if shape else type_name(kind)
        writes, reads, random, seat = (
            {"state": "State&"},
            {"state": "const State&"},
            {"random": "Random&"},
            {"player": "int"},
        )
        rewards, measures = (
            _braced(*["{}"] * math.prod(shape)) if shape else "{}",
            ["{}"] * len(self.measures),
        )
        measured = f"Tensor<{type_name(self.measure_type)}, {len(measures)}>"
        return {
            "rekey": Signature(cpp("rekey", writes | random | {"all": "bool"}), lambda _: (), _finish_reset),
            "begin": Signature(cpp("begin", writes), lambda _: (), _finish_reset),
            "reset": Signature(cpp("reset", writes | random), lambda _: (self._random,), _finish_reset),
            "resample": Signature(
                cpp("resample", writes | seat | random), lambda _: (*player, self._random), _finish_resample
            ),
            "step": Signature(
                cpp(
                    "step",
                    writes | {"action": played} | random,
                    f"Result<{reward}>",
                    _braced(rewards, "{}"),
                    f"Result<{reward}>{{{{}}, true}}",
                ),
                lambda flow: (self._actions(flow), self._random),
                self._finish_step,
            ),
            "observe": Signature(
                cpp("draw", reads | (seat if several else {}) | {"board": "Board&"}),
                lambda _: player * several,
                self._finish_observe,
            ),
            "legal": Signature(
                cpp("legal", reads | (seat if at_once else {}) | {"legal": "Bits<actions>&"}),
                lambda _: player * at_once,
                self._finish_legal,
            ),
            "mover": Signature(cpp("mover", reads, "int", "{}", "0"), lambda _: (), self._finish_mover),
            "measures": Signature(
                cpp(
                    "measure",
                    reads,
                    measured,
                    _braced(_braced(*measures)),
                    f"{measured}{{}}",
                ),
                lambda _: (),
                self._finish_measures,
            ),
        }[method]

    def _actions(self, flow: Flow) -> Any:
        declared, action = self._declared, self._declared.action
        kind, movers = numbers.type_for(action.dtype), (declared.players,) * declared.simultaneous
        ends = None if action.is_box else (int(min(action.lows)), int(max(action.highs)))
        if not movers + action.shape:
            number = arithmetic.binary(
                flow, "+", Variable(ir.INT, "action", ends, Home.ARGUMENT), action.first
            )
            return scalars.cast(number, self._action_type(action.dtype)) if declared.is_env else number
        given = delivery.external(
            "action", kind if action.shape else numbers.UINT32, action.shape, Home.ARGUMENT
        )
        given.storage.bounds = ends

        def load(*places: Any) -> Any:
            loaded = ir.apply(Op.LOAD, given.type, given.storage, *(literal(each, ir.INT) for each in places))
            return (
                arithmetic.binary(flow, "+", scalars.cast(loaded, ir.INT), action.first)
                if action.first
                else loaded
            )

        def value(index: arrays.Index) -> Any:
            player, own = index[: len(movers)], index[len(movers) :]
            loaded = load(*player, arrays.address(flow, given, own)) if own else load(*player)
            return scalars.cast(loaded, self._action_type(action.dtype))

        def of_part(player: tuple[int, ...], part: packing.Part, index: arrays.Index) -> Any:
            loaded = flow.keep(load(*player, place := delivery.flat_place(flow, part, index)))
            if part.dtype.kind != "f" and action.is_box:  # The engine has not checked it.
                low, high = (subscripts.get(flow, each, place) for each in (action.low, action.high))
                is_inside = scalars.both(
                    scalars.compare(">=", loaded, low), scalars.compare("<=", loaded, high)
                )
                name = packing.spelled("the action", part.path)
                flow.check(scalars.negation(is_inside), ValueError, f"{name} is outside its space")
            return scalars.cast(loaded, self._action_type(part.dtype))

        if not action.parts:
            return broadcasting.tabulate(flow, movers + action.shape, value)
        each = [
            delivery.assembled(flow, action, functools.partial(of_part, player))
            for player in np.ndindex(movers)
        ]
        return tuple(each) if movers else each[0]

    def _action_type(self, dtype: np.dtype[Any]) -> ir.Type:
        """Gives the type in which the rules get the values that the engine holds in that one."""
        return numbers.type_for(dtype) if dtype.kind == "f" else ir.INT64

    def _reward(self) -> tuple[ir.Type, tuple[int, ...]]:
        """Gives the type in which scores add up, and the shape of one step's rewards."""
        declared, facts = self._declared, self._facts
        is_each = "a reward each" in facts or declared.simultaneous or declared.players > 2
        kind = (
            ir.FLOAT64 if "double rewards" in facts else ir.FLOAT32 if "float rewards" in facts else ir.INT32
        )
        return kind, (declared.players,) * is_each

    def _finish_step(self, flow: Flow, value: Any) -> None:
        if not isinstance(pair := arrays.contents(flow, value), tuple) or len(pair) != 2:
            raise Refusal(
                f"`step` must return a reward and whether the episode is over, not {called(pair)}; "
                "the observation comes from `observe`, and `max_turns` truncates"
            )
        reward, form = delivery.returned(flow, pair[0], "the reward")
        for case in form.type.cases if form.type else ():
            if case.kind == "f":
                flow.facts.add("float rewards" if flow.is_single or case == ir.FLOAT32 else "double rewards")
        if is_sequence(reward) and self._declared.players > 1:
            flow.facts.add("a reward each")
        kind, shape = self._reward()
        rewards, what = (
            arrays.allocate(flow, kind, shape),
            "the rewards, one for each player," if shape else "the reward",
        )
        final = ir.FLOAT32 if kind.kind == "f" else kind
        delivery.deliver(flow, reward, rewards, what, final)
        each = (
            [arrays.load_at(flow, rewards, place) for place in range(math.prod(shape))] if shape else [reward]
        )
        # They may read the state, which is about to be written.
        results = [scalars.held(flow, scalars.cast(number, kind), "reward") for number in each]
        is_over = scalars.held(flow, comparing.truth(flow, pair[1]), "is_over")
        state.leave(flow)
        finish_with(flow, *((number, kind) for number in results), (is_over, ir.BOOL))

    def _finish_observe(self, flow: Flow, value: Any) -> None:
        board, what = self._declared.board, "an observation"
        for part, own, name in delivery.parts_in(flow, value, board, what):
            if part.is_text:
                space = dict(packing.leaves(board.stated))[part.path]  # type: ignore[arg-type]
                self._declared.make_room(part.path, width := delivery.width_of(flow, own, space, name))
                if width > part.size:
                    continue
            deliver = delivery.deliver_text if part.is_text else delivery.deliver
            deliver(flow, own, delivery.in_row("&board", part, Home.OUTPUT), name)
        if not board.parts:
            name = "(&board.value)" if spaces.is_plain_discrete(board) else "board.values"
            delivery.deliver(
                flow,
                value,
                delivery.external(name, numbers.type_for(board.dtype), board.shape, Home.BOARD),
                what,
            )
        finish_with(flow)

    def _finish_legal(self, flow: Flow, value: Any) -> None:
        count, (mask, form) = self._declared.actions, delivery.returned(flow, value, "what `legal` returns")
        lists_actions = isinstance(mask, tuple) and any(isinstance(each, int) and each > 1 for each in mask)
        if form.shape != (count,) or lists_actions:
            found = "a list of actions" if lists_actions else called(mask)
            raise Refusal(
                f"`legal` must return a mask, with a bool for each of the {count} actions, not {found}"
            )
        items = iteration.indexed(flow, mask)

        legal = delivery.external("py::adding(legal)", ir.BOOL_, (count,), Home.MASK)

        def add(action: Any) -> None:
            arrays.store(flow, legal, (action,), comparing.truth(flow, items.item(action)))

        if items.unrolls:
            for action in range(count):
                add(action)
        else:
            with flow.repeat((count,)) as (index,):
                add(index)
        finish_with(flow)

    def _finish_mover(self, flow: Flow, value: Any) -> None:
        player = flow.keep(indexing.integer(flow, arrays.as_number(flow, value), "what `mover` returns"))
        last = self._declared.players - 1
        is_outside = scalars.either(scalars.compare("<", player, 0), scalars.compare(">", player, last))
        flow.check(is_outside, ValueError, f"`mover` must return a player from 0 to {last}, not {{}}", player)
        finish_with(flow, (player, ir.INT32))

    def _finish_measures(self, flow: Flow, value: Any) -> None:
        value = delivery.entries_of(flow, value)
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
        finish_with(flow, *((flow.call(float, entries[name]), ir.FLOAT32) for name in self.measures))


def _finish_reset(flow: Flow, value: Any) -> None:
    state.leave(flow)
    finish_with(flow)


def _finish_resample(flow: Flow, value: Any) -> None:
    if value is not None:
        raise Refusal(f"`resample` must change the game itself, and return nothing, not {called(value)}")
    _finish_reset(flow, value)


def _braced(*forms: str) -> str:
    return "{{" + ", ".join(forms) + "}}"


def finish_with(flow: Flow, *results: tuple[Any, ir.Type]) -> None:
    flow.emit(ir.Return([scalars.operand(*result) for result in results], [kind for _, kind in results]))
