"""Tells when two integers differ by a constant, as the ends of `row - 1 : row + 2` do."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from vecsim.translator.ir import Op, Scalar, Storage, Variable


def distance(start: Any, stop: Any) -> int | None:
    terms: Counter[Hashable] = Counter()
    waiting = [(stop, 1), (start, -1)]
    for _ in range(256):  # A chain of sums that share their terms would take exponential time.
        if not waiting:
            constant = terms.pop(None, 0)
            return None if any(terms.values()) else constant
        number, factor = waiting.pop()
        if not isinstance(number, Scalar) or number.low == number.high:
            terms[None] += factor * int(getattr(number, "low", number))
            continue
        definition = number.definition if isinstance(number, Variable) else None
        inner = _terms_of(number if definition is None else definition)
        waiting += [(part, factor * weight) for part, weight in inner]
        if not inner:
            terms[_meaning(number)] += factor
    return None


def _meaning(number: Scalar | Storage, depth: int = 6) -> Hashable:
    """Numbers with equal meanings are equal, as where `self.head[0]` is written twice."""
    if isinstance(number, Storage) or not depth:
        return number
    if isinstance(number, Variable):
        if number.definition is None:
            return number
        meaning = _meaning(number.definition, depth)
        return meaning if number.moment is None else (number.moment, meaning)
    detail = number.detail if number.op in (Op.CONSTANT, Op.MATH) else None
    return number.type, number.op, detail, *(_meaning(part, depth - 1) for part in number.operands)


def _terms_of(number: Scalar) -> list[tuple[Any, int]]:
    """A type of 32 bits or more is taken not to wrap, since no window lies that far out."""
    op, parts = number.op, number.operands
    if op is Op.LOAD or number.type.bits < 32 or any(part.type.kind == "f" for part in parts):
        return []
    if op is Op.MULTIPLY:
        return [(one, other.low) for one, other in (parts, parts[::-1]) if other.low == other.high][:1]
    if op in (Op.ADD, Op.SUBTRACT):
        return [(parts[0], 1), (parts[1], 1 if op is Op.ADD else -1)]
    return [(parts[0], 1)] if op in (Op.COPY, Op.CONVERT, Op.STORE) else []
