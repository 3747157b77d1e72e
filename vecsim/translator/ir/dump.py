"""The IR as text, for those who work on the translator."""

from collections.abc import Iterator
from typing import Any

from vecsim.translator.ir import code
from vecsim.translator.ir.expressions import Scalar, Storage, Variable
from vecsim.translator.ir.operations import Op
from vecsim.translator.types.numbers import HUGE


def dump(entries: list[code.Function]) -> str:
    dumper = _Dumper()
    return "".join(
        f"{line}\n"
        for function in code.functions(entries)
        for line in (f"def {dumper.name(function)}:", *dumper.lines(function.body, "  "))
    )


class _Dumper:
    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}

    def name(self, named: Any) -> str:
        if getattr(named, "is_external", False):
            return str(named.name)
        return f"{getattr(named, 'name', '')}%{self._numbers.setdefault(named, len(self._numbers))}"

    def text(self, value: Scalar | Storage) -> str:
        if isinstance(value, Variable | Storage):
            return self.name(value)
        if value.op is Op.CONSTANT:
            return str(value.detail)
        name = value.detail if value.op in (Op.MATH, Op.DRAW) else value.op.value
        name = value.detail.name if value.op is Op.ARENA else name
        return f"({name}.{value.type} {' '.join(map(self.text, value.operands))})"

    def lines(self, body: code.Body, indent: str) -> Iterator[str]:
        for statement in body:
            words = [type(statement).__name__.lower()]
            if target := [each for each in (getattr(statement, "target", None),) if each is not None]:
                words += [f"{self.name(target[0])}:", _described(target[0])]
            for part in ("label", "function"):
                words += [self.name(named)] if (named := getattr(statement, part, None)) else []
            words += map(self.text, statement.reads)
            words += [fault.kind.__name__] if (fault := getattr(statement, "fault", None)) else []
            yield indent + " ".join(words)
            for place, inner in enumerate(statement.bodies):
                yield from [f"{indent}{'else' if isinstance(statement, code.If) else 'giving'}"] * bool(
                    place and inner
                )
                yield from self.lines(inner, indent + "  ")


def _described(leaf: Variable | Storage) -> str:
    low, high = ("" if abs(end) >= HUGE else end for end in leaf.ends)
    return f"{leaf.type}{f'[{low}..{high}]' * (leaf.ends != leaf.type.range)}"
