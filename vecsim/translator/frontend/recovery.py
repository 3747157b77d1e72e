"""Goes on after a refusal, to find the others, and tells those that may only follow from it.

What is learnt after a refusal may be wrong, so this is done only in rules that are known to fail.
"""

import ast
import dis
import types
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import logs
from vecsim.translator.source import scopes
from vecsim.translator.values import constants, merging
from vecsim.translator.values.arena import pinning
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Dict, Earlier, List, Place, Record, Unusable
from vecsim.translator.values.numeric import scalars

HAS_FAILED = "has failed"  # a fact
LOST = Unusable("a statement that is refused would have set this")
WITHHELD = "withheld"  # a fact of a route
_DOUBT = "doubt"  # in the journal: the rules have read an attribute that a refusal may have left unset
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)


def goes_on(flow: Flow, statement: ast.stmt, refusal: Refusal) -> bool:
    """Says whether the statements after this one can be translated, and if so notes the refusal."""
    if HAS_FAILED not in flow.facts:
        return False
    nodes = list(scopes.own_nodes([statement]))
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            flow.facts.add(("lost", node.attr))
    # A loop around it may be about to be unrolled, and after a jump the next statement may never run.
    if (refusal.needs_constant and flow.loops) or any(isinstance(node, _JUMPS) for node in nodes):
        return False
    flow.journal.append(refusal)
    return True


def may_grow(value: Any) -> bool:
    return isinstance(value, List | Dict) or (
        isinstance(value, Record) and any(map(may_grow, value.fields.values()))
    )


def read(flow: Flow, owner: Any, name: str, place: Place) -> Any:
    """What the attribute holds now."""
    if ("lost", name) in flow.facts:
        return LOST
    flow.see(place)
    flow.heap.read.add(place)
    logs.note_read(flow, place)
    if isinstance(value := pinning.read(flow, place), Earlier):
        flow.facts.add(("outlasts", value.place))
        value = place.initial
    if (WITHHELD, place.route) in flow.facts.known:
        return _if_assigned(flow, name, value)
    is_blank = value is None or value is UNBOUND or (type(value) in (list, tuple, dict) and not value)
    if is_blank and not merging.leaves(flow.facts.state.get(place)) and _is_assigned(type(owner), name):
        flow.journal.append(_DOUBT)
    return value


def _if_assigned(flow: Flow, name: str, value: Any) -> Any:
    message = (
        f"this reads the `{name}` that `__init__` has drawn, and compiled games cannot each have their own; "
        "draw it in `reset`, or give one instance, whose draw all games then share"
    )
    if value is UNBOUND:
        raise Refusal(message)
    if not constants.is_sometimes_unbound(value):
        return value
    flow.limit(scalars.negation(value.is_there), RuntimeError, message)
    return value.value


def _is_assigned(kind: type, name: str) -> bool:
    """Whether some method but `__init__` assigns an attribute of that name."""
    return any(
        instruction.opname == "STORE_ATTR" and instruction.argval == name
        for base in kind.__mro__
        for method in vars(base).values()
        if isinstance(method, types.FunctionType) and method.__name__ != "__init__"
        if name in method.__code__.co_names
        for instruction in dis.get_instructions(method)
    )


def may_follow(flow: Flow, refusal: Refusal) -> bool:
    return LOST.reason in refusal.message or any(entry is _DOUBT for entry in flow.journal)
