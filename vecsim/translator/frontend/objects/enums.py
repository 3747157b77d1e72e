"""The member of an enum that has a value, and the combinations of flags."""

import contextlib
import enum
import functools
import operator
from typing import Any

from vecsim.translator.frontend import comparing, subscripts
from vecsim.translator.frontend.objects import protocols
from vecsim.translator.source.authors import is_foreign
from vecsim.translator.values import control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import member_of
from vecsim.translator.values.kinds import Choice, Maybe
from vecsim.translator.values.numeric import arithmetic, scalars, tables

_MOST_FLAGS = 8  # whose combinations are listed


def member(flow: Flow, kind: Any, value: Any) -> Any:
    protocols.require_modelled(flow, [kind])
    by_value = _by_value(kind)
    message = f"not a valid {kind.__name__}"
    if issubclass(kind, enum.Flag):
        flow.facts.flags.setdefault(kind, False)
        known = "combinations of flags" if _has_few_flags(kind) else "named flags"
        message = f"compiled rules have only the {known} of {kind.__name__}, and this is none of them"
    is_missing = scalars.negation(comparing.contains(flow, by_value, value := flow.keep(value)))

    def missing() -> Any:
        hook = member_of(kind, "_missing_").__get__(None, kind)
        found = None if is_foreign(hook) else flow.call(hook, value)
        is_there = found.is_there if isinstance(found, Maybe) else found is not None
        flow.check(scalars.negation(is_there), ValueError, message)
        return found.value if isinstance(found, Maybe) else found

    return control.branch(flow, is_missing, missing, lambda: subscripts.look_up(flow, by_value, value))


def _bits(kind: Any) -> list[int]:
    mask = functools.reduce(operator.or_, (each.value for each in kind.__members__.values()), 0)
    return [1 << place for place in range(mask.bit_length()) if mask >> place & 1]


def _has_few_flags(kind: type) -> bool:
    return issubclass(kind, enum.Flag) and len(_bits(kind)) <= _MOST_FLAGS


def _by_value(kind: Any) -> dict[Any, Any]:
    if not _has_few_flags(kind):
        return {each.value: each for each in kind.__members__.values()}
    values, members = [0], {}
    for bit in _bits(kind):
        values += [value | bit for value in values]
    for value in values:
        with contextlib.suppress(ValueError):
            members[value] = kind(value)
    return members


def combined(flow: Flow, symbol: str, left: Any, right: Any) -> Any:
    """IntFlags of one class give a flag, and not an int. For other operands this is NotImplemented."""
    if symbol not in ("&", "|", "^") or not any(isinstance(side, Choice) for side in (left, right)):
        return NotImplemented
    sides = [side if isinstance(side, Choice) else Choice(0, (side,)) for side in (left, right)]  # type: ignore[arg-type]
    if not all(isinstance(side.options[0], enum.IntFlag) for side in sides):
        return NotImplemented
    kind, *others = {type(option) for side in sides for option in side.options}
    if others or not _has_few_flags(kind):
        return NotImplemented
    flow.facts.flags[kind] = True
    values = (tables.look_up(flow, side.index, [each.value for each in side.options]) for side in sides)
    return member(flow, kind, arithmetic.binary(flow, symbol, *values))
