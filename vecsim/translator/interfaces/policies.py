"""Translates a function `choose(board, legal, weights, random)` into a policy's header, for one game."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from vecsim.spec import Values
from vecsim.translator import ir
from vecsim.translator.cpp import printing
from vecsim.translator.errors import Fault, Refusal
from vecsim.translator.interfaces import spaces
from vecsim.translator.interfaces.rounds import Rounds
from vecsim.translator.ir import Scalar
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.values import arrays, scalars
from vecsim.translator.values.flow import Flow, literal
from vecsim.translator.values.kinds import Origin

_HEADER = """\
// A policy, translated from Python.
#pragma once
#include "translator/cpp/runtime/policy.h"

struct Policy : vecsim::py::PolicyBase<Policy> {{
  static constexpr u64 parameter_count = {count}, effort = {effort};

{function}
}};
"""
_SIGNATURE = (
    "static void play(const {board}* board, const Legal& legal, const float* weights, Random& random, "
    "const vecsim::Alarm& alarm, {action}* action)"
)
_STATEMENTS_PER_MOVE = 100


class Translation(NamedTuple):
    text: str
    faults: tuple[Fault, ...]


def translate(choose: Callable[..., Any], board: Values, action: Values, weight_count: int) -> Translation:
    rounds, random = Rounds(), Random()
    board_type, action_type = scalars.type_for(board.dtype), scalars.type_for(action.dtype)

    def arguments(flow: Flow) -> tuple[Any, ...]:
        seen: Any = spaces.external("board", board_type, board.shape, origin=Origin(is_constant=True))
        seen = arrays.copy(flow, seen) if board.shape else scalars.cast(arrays.load(flow, seen, ()), ir.INT)
        legal = None
        if not action.shape:
            count = int(action.highs[0]) + 1
            legal = arrays.tabulate(
                flow, (count,), lambda index: Scalar(ir.BOOL_, "legal.has({})", (literal(index[0], ir.INT),))
            )
        weights = spaces.external("weights", ir.FLOAT32, (weight_count,), origin=Origin(is_constant=True))
        return seen, legal, weights, random

    def finish(flow: Flow, value: Any) -> None:
        # First in 64 bits, so that no wrong action wraps into a right one.
        wide = arrays.allocate(flow, action_type if action.is_box else ir.INT64, action.shape)
        spaces.deliver(flow, value, wide, "an action")
        if not action.is_box:
            lows, highs = (
                arrays.reader(flow, arrays.number_or_array(flow, end)) for end in (action.low, action.high)
            )
            with flow.repeat(action.shape) as index:
                chosen = arrays.load(flow, wide, index)
                is_outside = scalars.either(
                    scalars.compare("<", chosen, lows(index)), scalars.compare(">", chosen, highs(index))
                )
                flow.check(is_outside, ValueError, f"the action {{}} is not in {action.space}", chosen)
        target = spaces.external("action", action_type, action.shape)
        with flow.repeat(action.shape) as index:
            arrays.store(flow, target, index, arrays.load(flow, wide, index))
        flow.emit(ir.Effect(Scalar(ir.BOOL, "return"), is_jump=True))

    def once() -> ir.Body:
        flow = rounds.flow(choose, may_change_state=True)
        rounds.translate(flow, choose, arguments, finish)
        return flow.body

    try:
        body, printer = rounds.settle([once])[0], printing.Printer()
    except Refusal as refusal:
        raise refusal.error() from None
    signature = _SIGNATURE.format(board=board_type.cpp, action=action_type.cpp)
    first, _, rest = printer.function(signature, body, "").partition("\n")
    effort = 1 + (weight_count + math.prod(board.shape)) // _STATEMENTS_PER_MOVE
    text = _HEADER.format(
        count=weight_count, effort=effort, function=f"{first}\n    using namespace vecsim;\n{rest}"
    )
    return Translation(text, tuple(printer.faults))
