"""States what legal IR is, so that a fault of the translator is found before it becomes a wrong result."""

from collections import Counter

from vecsim.translator.ir import code
from vecsim.translator.ir.expressions import Home, Scalar, Storage, Variable, parts
from vecsim.translator.ir.operations import COMPARISONS, Op
from vecsim.translator.stack import deep

# The kinds of the operands, and then of the result: a truth, an integer or bool, a float, or an array.
_ARITHMETIC, _OF_INTEGERS = {"ii i", "ff f"}, {"ii i"}
_SIGNATURES: dict[Op, set[str]] = {
    **dict.fromkeys((Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.FLOOR_DIVIDE, Op.MODULO), _ARITHMETIC),
    **dict.fromkeys((Op.MINIMUM, Op.MAXIMUM), _ARITHMETIC),
    **dict.fromkeys((Op.POWER, Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Op.FROM_FRONT), _OF_INTEGERS),
    **dict.fromkeys((Op.AND, Op.OR, Op.XOR), _OF_INTEGERS),
    **dict.fromkeys((Op.INVERT, Op.BIT_COUNT, Op.BIT_LENGTH, Op.STORE), frozenset({"i i"})),  # type: ignore[arg-type]
    **{op: {"ii t", "ff t", "if t", "fi t"} for op in COMPARISONS},
    Op.CONSTANT: {" i", " f"},
    Op.VARIABLE: {" i", " f"},
    Op.LOAD: {"ai i", "ai f", "aii i", "aii f"},
    Op.COPY: {"i i", "f f"},
    Op.CONVERT: {"i i", "i f", "f i", "f f"},
    Op.SELECT: {"tii i", "tff f"},
    Op.NEGATE: {"f f"},
    Op.ABSOLUTE: {"i i", "f f"},
    Op.DIVIDE: {"ii f", "ff f"},
    Op.MATH: {"f f", "ff f", "fi f", "f t"},
    Op.DRAW: {" f", "i i", "ii i", "f i", "if i"},
    Op.ARENA: {" i", "i i", "ii i"},
    Op.NOT: {"t t"},
    Op.BOTH: {"tt t"},
    Op.EITHER: {"tt t"},
}


class IllegalIR(Exception):
    """The translator has a fault."""


def verify(entries: list[code.Function], is_whole: bool = True) -> None:
    """Once unreachable code has gone, a variable may be left with readers that are unreachable too."""
    everything = code.everything(entries)
    writes = Counter(each.target for each in everything if isinstance(each, code.Assign | code.Loop))
    legal: set[tuple[Op, str]] = set()
    for statement in everything:
        for part in parts(statement.reads):
            if (key := (part.op, _kinds(part))) not in legal:
                _require(any(_fits(key[1], each) for each in _SIGNATURES[part.op]), f"{key}", statement)
                legal.add(key)
            _require(part.low <= part.high, "an empty range", statement)
            if isinstance(part, Variable) and not part.is_external and is_whole:
                _require(writes[part] > 0, f"`{part.name}` is never assigned", statement)
            is_whole = isinstance(statement, code.Assign) and part is statement.value
            is_pure = part.op not in (Op.DRAW, Op.ARENA)
            _require(is_pure or is_whole, "an effect within an expression", statement)
        if isinstance(statement, code.Assign | code.Store):
            target = statement.target
            _require((target.type.kind == "f") == (statement.value.type.kind == "f"), "no convert", statement)
            is_given = target.home in (Home.CONSTANT, Home.ARGUMENT, Home.PARAMETER)
            _require(not is_given, f"a write to `{target.name}`", statement)
            is_defined = isinstance(target, Variable) and target.definition is not None
            _require(not is_defined or writes[target] == 1, "a second definition", statement)  # type: ignore[index]
        elif isinstance(statement, code.If | code.Check):
            _require(statement.condition.type.kind == "b", "a condition that is no truth", statement)
    for function in code.functions(entries):
        _verify_jumps(function.body, frozenset(), False, function in entries)


@deep
def _verify_jumps(body: code.Body, labels: frozenset[object], is_in_loop: bool, is_entry: bool) -> None:
    for statement in body:
        if isinstance(statement, code.Exit):
            _require(statement.label in labels, "an exit outside its block", statement)
        elif isinstance(statement, code.Return):
            _require(is_entry, "a return outside an entry", statement)
        elif isinstance(statement, code.Jump):
            _require(is_in_loop, "a jump outside a loop", statement)
        for inner in filter(None, statement.bodies):
            own = labels | {statement.label} if isinstance(statement, code.Block) else labels
            _verify_jumps(inner, own, is_in_loop or isinstance(statement, code.Loop), is_entry)


def _kinds(value: Scalar) -> str:
    operands = "".join(["a" if isinstance(each, Storage) else each.type.kind for each in value.operands])
    return f"{operands} {value.type.kind}"


def _fits(kinds: str, signature: str) -> bool:
    allowed = {"t": "b", "i": "biu"}
    pairs = zip(kinds, signature, strict=False)
    return len(kinds) == len(signature) and all(kind in allowed.get(own, own) for kind, own in pairs)


def _require(holds: bool, problem: str, statement: code.Statement) -> None:
    if not holds:
        raise IllegalIR(f"{problem}, in {type(statement).__name__} at {statement.site}")
