"""The single draws of prelude/random.py, as calls of the kit."""

import functools
from typing import Any

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend.registry import intrinsic
from vecsim.translator.ir import Scalar, Type, Variable
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.values import scalars
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import least, most


def _draw(name: str, kind: Type, given: Type, flow: Flow, _random: Random, *arguments: Any) -> Variable:
    if not flow.may_change_state:
        raise Refusal("only `reset` and `step` may draw; keep what they drew in an attribute")
    operands = tuple(scalars.operand(argument, given) for argument in arguments)
    bounds = (least(operands[0]), max(least(operands[0]), most(operands[1]) - 1)) if name == "integer" else ()
    call = Scalar(kind, f"{name}({', '.join(['random', *('{}' for _ in operands)])})", operands)
    flow.emit(ir.Assign(variable := Variable(kind, "", (), *bounds), call, is_draw=True))
    return variable


for _name, _kind, _given in (
    ("uniform", ir.FLOAT, ir.FLOAT),
    ("normal", ir.FLOAT, ir.FLOAT),
    ("exponential", ir.FLOAT, ir.FLOAT),
    ("integer", ir.INT, ir.INT),
    ("poisson", ir.INT, ir.FLOAT),
):
    intrinsic(getattr(Random, f"draw_{_name}"), folds=False)(functools.partial(_draw, _name, _kind, _given))
