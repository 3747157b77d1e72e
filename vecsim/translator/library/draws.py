"""The single draws of prelude/random.py, as calls of the kit."""

import functools
import random
from typing import Any

import numpy as np

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.calling.registry import ON_MISSING, intrinsic
from vecsim.translator.ir import Op, Type, Variable
from vecsim.translator.library import proxies
from vecsim.translator.library.prelude.generators import shared
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.numeric import arithmetic, scalars


def _draw(
    name: str, kind: Type, given: tuple[Type, ...], flow: Flow, _random: Random, *arguments: Any
) -> Variable:
    if not flow.may_change_state:
        raise Refusal("only `reset` and `step` may draw; keep what they drew in an attribute")
    operands = [scalars.operand(argument, own) for argument, own in zip(arguments, given, strict=True)]
    draw = ir.apply(Op.DRAW, kind, *operands, detail=name)
    if name == "poisson":
        draw.low, draw.high = 0, (ir.INT32 if flow.is_single else ir.INT64).range[1]
    elif name == "binomial":
        draw.low, draw.high = 0, max(0, operands[0].high)
    return flow.keep(draw)  # type: ignore[no-any-return]


for _name, _kind, *_given in (
    ("uniform", ir.FLOAT),
    ("normal", ir.FLOAT),
    ("exponential", ir.FLOAT),
    ("integer", ir.INT, ir.INT, ir.INT),
    ("below", ir.INT, ir.INT),
    ("poisson", ir.INT, ir.FLOAT),
    ("binomial", ir.INT, ir.INT, ir.FLOAT),
):
    intrinsic(getattr(Random, f"draw_{_name}"), folds=False)(
        functools.partial(_draw, _name, _kind, tuple(_given))
    )


@intrinsic(Random.below_end, folds=False)
def _below_end(flow: Flow, _random: Random, value: Any, high: Any) -> Any:
    return arithmetic.call(scalars.type_of(value).plain, "below_end", value, high)


def _lacking(own: type, real: type, name: str) -> str:
    known = ", ".join(each for each in dir(own) if each[0] != "_" and hasattr(real, each))
    return f"`random.{name}` is not compiled; these methods of {real.__name__} are: {known}"


_STREAMS: dict[type, type] = {shared.NumpyStream: np.random.RandomState, shared.PythonStream: random.Random}
for _own, _real in {Random: np.random.Generator, **proxies.GENERATORS, **_STREAMS}.items():
    ON_MISSING[_own] = functools.partial(_lacking, _own, _real)
