"""Statements as C++ that a person can read, with `#line` marks that lead back to the Python."""

import functools
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from vecsim.translator import ir, passes
from vecsim.translator.cpp.names import Names
from vecsim.translator.errors import Fault, Refusal, Site
from vecsim.translator.ir import Body, Label, Scalar, Storage, Variable
from vecsim.translator.passes.pruning import bare
from vecsim.translator.values.flow import literal

_MOST_FAULTS = 2**11 - 1  # kernels/rules/errors.h has the room for their numbers

_LEVELS = (
    "",
    "",
    "",
    "* / %",
    "+ -",
    "<< >>",
    "== != < <= > >=",
    "& ^ |",
    "&&",
    "||",
    "?",
)  # from the tightest
_RANKS = {symbol: rank for rank, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ARITHMETIC, _LOGIC = (_RANKS["*"], _RANKS["+"]), (_RANKS["&"], _RANKS["&&"], _RANKS["||"])


def numbers(values: Iterable[Any], kind: ir.Type, indent: str = "") -> str:
    spelled = functools.cache(lambda value, _: literal(value, kind).form)  # with the sign, for -0.0
    text, deeper = ", ".join(spelled(value, math.copysign(1, value)) for value in values), indent + "    "
    if len(text) < 70:
        return text
    lines = re.findall(rf"(.{{1,{max(1, 110 - len(deeper))}}}|\S+)(?: |$)", text)
    return "".join(f"\n{deeper}{line}" for line in lines)


class Printer:
    """Of one header's functions. `faults` lists what they may raise, by the number that they report."""

    def __init__(self) -> None:
        self.faults: dict[Fault, int] = {}
        self.bodies: list[Body] = []

    def function(self, signature: str, body: Body, failure: str, taken: Iterable[str] = ()) -> str:
        """`failure` is what it returns after a fault."""
        body = passes.run(body)
        self.bodies.append(body)
        self._names: dict[Variable | Storage | Label | None, str] = {}
        self._free, self._failure = Names([*taken, *re.findall(r"\w+", signature)]), failure
        self._marked: tuple[str, int] | None = None
        return "\n".join([f"  {signature} {{", *self._body(body, "    "), "  }"])

    def _name(self, leaf: Variable | Storage) -> str:
        wish = leaf.form if isinstance(leaf, Variable) else leaf.name or "array"
        if not leaf.is_external and leaf not in self._names:
            self._names[leaf] = self._free.take(wish)
        return self._names.get(leaf, wish)

    def _text(self, value: Scalar | Storage) -> str:
        if isinstance(value, Variable | Storage):
            return self._name(value)
        texts = [
            f"({self._text(operand)})" if _needs_brackets(value, operand, place) else self._text(operand)
            for place, operand in enumerate(value.operands)
        ]
        return value.form.format(*texts) if texts else value.form

    def _mark(self, site: Site | None) -> Iterator[str]:
        if site and (site.file, site.line) != self._marked:
            file = (
                ""
                if self._marked and self._marked[0] == site.file
                else " " + json.dumps(site.file, ensure_ascii=False)
            )
            self._marked = site.file, site.line
            yield f"#line {site.line}{file}"

    def _body(self, body: Body, indent: str) -> Iterator[str]:
        declared = ""
        for statement, following in zip(body, [*body[1:], None], strict=False):
            yield from self._mark(statement.site)
            if (
                isinstance(statement, ir.Declare)
                and isinstance(following, ir.Assign)
                and following.target is statement.target
            ):
                declared = f"{statement.target.type.cpp} "
            else:
                first, *others = self._statement(statement, indent)
                yield from (indent + declared + first, *others)
                declared = ""

    def _statement(self, statement: ir.Statement, indent: str) -> Iterator[str]:
        """Its first line has no indent."""
        text, deeper = self._text, indent + "  "
        match statement:
            case ir.Declare(Storage() as array):
                head = f"{array.type.cpp} {text(array)}[{max(1, array.size)}]"
                values = array.values
                yield (
                    f"{head};"
                    if values is None
                    else f"static const {head} = {{{numbers(values, array.type, indent)}}};"
                )
            case ir.Declare(variable):
                yield f"{variable.type.cpp} {text(variable)} = {literal(0, variable.type).form};"
            case ir.Assign(target, value):
                yield f"{text(target)} = {text(value)};"
            case ir.Store(target, index, value):
                yield f"{text(target)}[{text(index)}] = {text(value)};"
            case ir.Effect(code):
                yield f"{text(code)};"
            case ir.Exit(label):
                yield f"goto {self._label(label)};"
            case ir.Block(body, label):
                yield from ("{", *self._body(body, deeper), f"{indent}}} {self._label(label)}:;")
            case ir.Check(condition, fault, detail):
                given = [str(self._number(fault)), *([text(detail)] if detail is not None else [])]
                results = ", ".join(filter(None, (f"alarm.raise({', '.join(given)})", self._failure)))
                test = "" if condition.low else f"if ({text(condition)}) "
                yield f"{test}return {results};  // {fault.kind.__name__}"
            case ir.Loop(_, None, body):
                yield from ("while (true) {", *self._body(body, deeper), f"{indent}}}")
            case ir.Loop(index, Scalar() as count, body, is_unrolled):
                index.form, is_new = index.form or "i", index not in self._names
                name, goes_on = text(index), text(Scalar(ir.BOOL, "{} < {}", (index, count)))
                is_innermost = not any(isinstance(each, ir.Loop) for each in ir.statements(body))
                hint = "UNROLL" if is_unrolled else f"ROLLED({4 if is_innermost and len(body) <= 8 else 1})"
                yield f"{hint} for ({'i32 ' * is_new}{name} = 0; {goes_on}; ++{name}) {{"
                yield from (*self._body(body, deeper), f"{indent}}}")
            case ir.If(condition, then, otherwise):
                yield from (f"if ({text(condition)}) {{", *self._body(then, deeper))
                while len(otherwise) == 1 and isinstance(inner := otherwise[0], ir.If):
                    yield from (*self._mark(inner.site), f"{indent}}} else if ({text(inner.condition)}) {{")
                    yield from self._body(inner.then, deeper)
                    otherwise = inner.otherwise
                yield from (f"{indent}}} else {{", *self._body(otherwise, deeper)) if otherwise else ()
                yield f"{indent}}}"

    def _label(self, label: Label | None) -> str:
        if label not in self._names:
            self._names[label] = self._free.take("done")
        return self._names[label]

    def _number(self, fault: Fault) -> int:
        fault = fault._replace(site=fault.site._replace(start=0, stop=0))
        if len(self.faults) >= _MOST_FAULTS:
            raise Refusal(
                "these rules have too many places that may raise an exception", site=fault.site
            ).error()
        return self.faults.setdefault(fault, len(self.faults))


def _rank(value: Scalar | Storage) -> int:
    """How loosely it binds: 0 for a name or a call, and 1 for a sign."""
    if isinstance(value, Storage) or isinstance(value := bare(value), Variable):
        return 0
    return _RANKS[value.form.split()[1]] if value.form.startswith("{} ") else int(value.form[0] in "-+!~")


def _needs_brackets(value: Scalar, operand: Scalar | Storage, place: int) -> bool:
    """Also where a reader might be unsure, as around the operands of a shift."""
    rank, inner = _rank(value), _rank(operand)
    if value.form == "{}" or not rank or isinstance(operand, Storage):
        return False
    if inner == rank and place == 0:
        return not (rank in _ARITHMETIC or (rank in _LOGIC and bare(operand).form == value.form))
    is_unclear = rank in (_RANKS["<<"], _RANKS["&"]) and inner > 1
    return inner >= rank or is_unclear or (rank, inner) == (_RANKS["||"], _RANKS["&&"])
