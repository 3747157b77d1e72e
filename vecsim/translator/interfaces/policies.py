"""Translates a function `choose(board, legal, weights, random)` into a policy's header, for one game."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vecsim.spec import Values
from vecsim.translator import ir
from vecsim.translator.cpp import printer
from vecsim.translator.cpp.expressions import type_name
from vecsim.translator.errors import Fault, Refusal
from vecsim.translator.interfaces import delivery
from vecsim.translator.interfaces.rounds import Rounds, own_faults_reported, site_of
from vecsim.translator.ir import Home
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.passes import pipeline
from vecsim.translator.types import numbers
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import Origin, strides_for
from vecsim.translator.values.numeric import arithmetic, arrays, broadcasting, scalars

_HEADER = """\
// A policy, translated from Python.
#pragma once
#include "translator/cpp/runtime/policy.h"

struct Policy : vecsim::py::PolicyBase<Policy> {{
  static constexpr u64 parameter_count = {count}, effort = {effort};

{function}
}};
"""
_STATEMENTS_PER_MOVE = 100


class Translation(NamedTuple):
    text: str
    faults: tuple[Fault, ...]


def translate(choose: Callable[..., Any], board: Values, action: Values, weight_count: int) -> Translation:
    try:
        with own_faults_reported():
            return _translate(choose, board, action, weight_count)
    except Refusal as refusal:
        raise refusal.error() from None


def _translate(choose: Callable[..., Any], board: Values, action: Values, weight_count: int) -> Translation:
    is_single = getattr(choose, "float_type", None) is np.float32
    rounds, random = Rounds(), Random(is_single)
    if is_single:
        rounds.facts.add("single floats")
    board_type, action_type = numbers.type_for(board.dtype), numbers.type_for(action.dtype)

    def arguments(flow: Flow) -> tuple[Any, ...]:
        seen: Any = delivery.external(
            "board", board_type, board.shape, Home.ARGUMENT, origin=Origin(is_constant=True)
        )
        if board.parts:
            seen = delivery.assembled(
                flow,
                board,
                lambda part, index: arrays.load(flow, delivery.in_row("board", part, Home.ARGUMENT), index),
            )
        elif board.shape:
            seen = arrays.copy(flow, seen)
        else:
            seen = scalars.cast(arrays.load(flow, seen, ()), board_type if board.is_box else ir.INT)
        legal = None
        if not action.shape:
            members = delivery.external(
                "py::Members{legal}", ir.BOOL_, (int(action.highs[0]) + 1,), Home.ARGUMENT
            )
            legal = arrays.copy(flow, members)
        weights = delivery.external(
            "weights", ir.FLOAT32, (weight_count,), Home.PARAMETER, origin=Origin(is_constant=True)
        )
        return seen, legal, weights, random

    def finish(flow: Flow, value: Any) -> None:
        # First in 64 bits, so that no wrong action wraps into a right one.
        wide = arrays.allocate(flow, action_type if action.is_box else ir.INT64, action.shape)
        for part, own, name in delivery.parts_in(flow, value, action, "an action"):
            delivery.deliver(
                flow,
                own,
                wide.but(shape=part.shape, strides=strides_for(part.shape), offset=part.start),
                name,
            )
        if not action.parts:
            delivery.deliver(flow, value, wide, "an action")
        if not action.is_box:
            lows, highs = (
                arrays.reader(flow, broadcasting.number_or_array(flow, end))
                for end in (action.low + action.first, action.high + action.first)
            )
            with flow.repeat(action.shape) as index:
                chosen = arrays.load(flow, wide, index)
                is_outside = scalars.either(
                    scalars.compare("<", chosen, lows(index)), scalars.compare(">", chosen, highs(index))
                )
                flow.check(is_outside, ValueError, f"the action {{}} is not in {action.space}", chosen)
        target = delivery.external("action", action_type, action.shape, Home.OUTPUT)
        with flow.repeat(action.shape) as index:
            chosen = arrays.load(flow, wide, index)
            arrays.store(
                flow,
                target,
                index,
                arithmetic.binary(flow, "-", chosen, action.first) if action.first else chosen,
            )
        flow.emit(ir.Return())

    def once() -> ir.Function:
        flow = rounds.flow(site_of(choose), may_change_state=True)
        rounds.translate(flow, choose, arguments, finish)
        return ir.Function("choose", flow.body, flow.site)

    entries, output = (
        rounds.settle([once]),
        printer.Printer(("choose", "learns", "effort"), is_single, has_data=False),
    )
    pipeline.run(entries, pipeline.Settings(is_single))
    parameters = {
        "board": f"const {type_name(board_type)}*",
        "legal": "const Legal&",
        "weights": "const float*",
    }
    parameters |= {
        "random": "Random&",
        "reporter": "const vecsim::ErrorReporter&",
        "action": f"{type_name(action_type)}*",
    }
    functions = output.entry(entries[0], printer.Signature("play", parameters, is_static=True))
    effort = 1 + (weight_count + math.prod(board.shape)) // _STATEMENTS_PER_MOVE
    text = _HEADER.format(count=weight_count, effort=effort, function="\n\n".join(functions))
    return Translation(text, tuple(output.faults))
