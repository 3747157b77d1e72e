"""Recognises the loops that go evenly through a whole array."""

from vecsim.translator import ir
from vecsim.translator.ir import Home, Op, Scalar, Statement, Storage, Variable
from vecsim.translator.types.numbers import INT, INT32

FEW = 16  # values of an array, which are as well off in registers

Linear = dict[Variable | None, int]  # the factor of each variable, and the constant under None


def linear(value: Scalar) -> Linear | None:
    if (value := _unconverted(value)).op is Op.CONSTANT:
        return {None: value.detail}
    if isinstance(value, Variable):
        return {value: 1}
    if value.op not in (Op.ADD, Op.MULTIPLY) or value.type not in (INT, INT32):
        return None
    one, other = map(linear, value.operands)
    if one is None or other is None:
        return None
    if value.op is Op.ADD:
        return {key: one.get(key, 0) + other.get(key, 0) for key in one | other}
    terms, factor = (one, other) if [*other] == [None] else (other, one)
    return {key: each * factor[None] for key, each in terms.items()} if [*factor] == [None] else None


def whole(statement: Statement) -> tuple[Storage, Storage | Scalar] | None:
    """If it fills all of a long array, gives that, and the constant or the like array that it takes."""
    match statement:
        case ir.Loop(counter, Scalar(op=Op.CONSTANT, detail=count), [ir.Store(target, index, value)]):
            if _unconverted(index) is not counter or not FEW < count == target.size or not _is_plain(target):
                return None
            if (value := _unconverted(value)).op is Op.CONSTANT:
                return target, value
            if value.op is Op.LOAD and _unconverted(value.operands[-1]) is counter:
                source: Storage = value.operands[0]
                is_alike = (source.type.dtype, source.size) == (target.type.dtype, count)
                return (target, source) if is_alike and source is not target and _is_plain(source) else None
    return None


def channel(statement: Statement) -> tuple[int, int] | None:
    """If it fills one of 2, 4 or 8 channels of a picture of bytes, gives which, and how many there are."""
    match statement:
        case ir.Loop(counter, Scalar(op=Op.CONSTANT, detail=count), [ir.Store(target, index, value)]):
            terms = linear(index) or {}
            first, step = terms.pop(None, 0), terms.pop(counter, 0)
            is_even = (
                not terms and step in (2, 4, 8) and 0 <= first < step and FEW < count == target.size // step
            )
            if is_even and target.type.bits <= 8 and _is_plain(target) and target not in ir.leaves([value]):
                return first, step
    return None


def _is_plain(array: Storage) -> bool:
    """Says whether the C++ has it as an array, and not as an object with `[]`."""
    return array.home not in (Home.ARGUMENT, Home.PARAMETER, Home.MASK) and not array.name.startswith("py::")


def _unconverted(value: Scalar) -> Scalar:
    """Strips all that leaves its value as it is."""
    while value.op in (Op.COPY, Op.CONVERT):
        source = value.operands[0]
        is_kept = value.type.kind != "f" and source.type.kind != "f" and value.type.holds(*source.ends)
        if value.op is Op.CONVERT and not (is_kept or value.type.dtype == source.type.dtype):
            break
        value = source
    return value
