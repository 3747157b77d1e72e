"""Statements as C++ that a person can read, with `#line` marks that lead back to the Python."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from vecsim.compiler.python import ir
from vecsim.compiler.python.errors import Fault, Refusal, Site
from vecsim.compiler.python.flow import literal
from vecsim.compiler.python.ir import Body, Label, Scalar, Storage, Variable
from vecsim.compiler.python.passes import jumps, loops, pruning, scopes

_MOST_FAULTS = 2**11 - 1  # games/kit/alarm.h has the room for their numbers

_RESERVED = frozenset(
    [
        "alignas",
        "alignof",
        "and_eq",
        "asm",
        "auto",
        "bitand",
        "bitor",
        "bool",
        "case",
        "catch",
        "char",
        "char16_t",
        "char32_t",
        "compl",
        "const",
        "constexpr",
        "const_cast",
        "decltype",
        "default",
        "delete",
        "do",
        "double",
        "dynamic_cast",
        "enum",
        "explicit",
        "export",
        "extern",
        "false",
        "float",
        "friend",
        "goto",
        "inline",
        "int",
        "long",
        "mutable",
        "namespace",
        "new",
        "noexcept",
        "not_eq",
        "nullptr",
        "operator",
        "or_eq",
        "private",
        "protected",
        "public",
        "register",
        "reinterpret_cast",
        "short",
        "signed",
        "sizeof",
        "static",
        "static_assert",
        "static_cast",
        "struct",
        "switch",
        "template",
        "this",
        "thread_local",
        "throw",
        "true",
        "typedef",
        "typeid",
        "typename",
        "typeof",
        "union",
        "unsigned",
        "using",
        "virtual",
        "void",
        "volatile",
        "wchar_t",
        "xor",
        "xor_eq",
        "and",
        "or",
        "not",
        "if",
        "else",
        "for",
        "while",
        "try",
        "class",
        "return",
        "break",
        "continue",
        "linux",
        "unix",
        "offsetof",
        "assert",
        "i8",
        "u8",
        "i16",
        "u16",
        "i32",
        "u32",
        "i64",
        "u64",
        "math",
        "py",
        "vecsim",
        "smaller",
        "larger",
        "uniform",
        "normal",
        "exponential",
        "integer",
        "poisson",
        "state",
        "random",
        "alarm",
    ]
)
_RANKS = {
    "*": 3,
    "/": 3,
    "%": 3,
    "+": 4,
    "-": 4,
    "<<": 5,
    ">>": 5,
    "&": 7,
    "^": 7,
    "|": 7,
    "&&": 8,
    "||": 9,
    "?": 10,
}


class Names:
    """Gives out C++ names, each as near to the wish as is free."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_RESERVED, *taken}

    def take(self, wish: str) -> str:
        plain = re.sub("[^A-Za-z0-9]+", "_", unicodedata.normalize("NFKD", wish)).strip("_").lower()
        stem = name = plain if plain[:1].isalpha() else f"t{plain}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def numbers(values: Iterable[object], kind: ir.Type, indent: str = "") -> str:
    text = ", ".join(literal(value, kind).form for value in values)
    return (
        text
        if len(text) < 70
        else "\n"
        + textwrap.fill(text, 110, initial_indent=indent + "    ", subsequent_indent=indent + "    ")
    )


class Printer:
    """Of one header's functions. `faults` lists what they may raise, by the number that they report."""

    def __init__(self) -> None:
        self.faults: dict[Fault, int] = {}
        self.bodies: list[Body] = []

    def function(self, signature: str, body: Body, failure: str, taken: Iterable[str] = ()) -> str:
        """`failure` is what it returns after a fault."""
        pruning.prune(body)
        body = jumps.structure(body)
        pruning.prune(body)
        pruning.tidy(body)
        loops.unroll(body)
        loops.bound(body)
        scopes.declare(body)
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
        rank, texts = _rank(value), []
        for place, operand in enumerate(value.operands):
            inner, text = _rank(operand), self._text(operand)
            is_chain = (
                inner == rank
                and place == 0
                and (rank in (3, 4) or (rank in (7, 8, 9) and _bare(operand).form == value.form))
            )  # type: ignore[union-attr]
            is_unclear = (rank in (5, 7) and inner >= 3) or (rank, inner) == (9, 8)
            is_enclosed = rank and value.form != "{}" and (inner >= rank or is_unclear) and not is_chain
            texts.append(f"({text})" if is_enclosed else text)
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
            case ir.Declare(Storage(values=None) as array):
                yield f"{array.type.cpp} {text(array)}[{max(1, array.size)}];"
            case ir.Declare(Storage(values=values) as array):
                yield f"static const {array.type.cpp} {text(array)}[{max(1, array.size)}] = {{{numbers(values, array.type, indent)}}};"  # type: ignore[arg-type]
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
                leave = f"return alarm.raise({', '.join(given)}){self._failure and ', '}{self._failure};  // {fault.kind.__name__}"
                yield leave if condition.low else f"if ({text(condition)}) {leave}"
            case ir.Loop(index, count, body, is_unrolled):
                index.form = index.form or "i"
                name = "" if count is None else text(index)
                head = (
                    "while (true)"
                    if count is None
                    else f"for (i32 {name} = 0; {name} < {text(Scalar(ir.INT, '+{}', (count,)))[1:]}; ++{name})"
                )
                yield from (f"{'UNROLL ' * is_unrolled}{head} {{", *self._body(body, deeper), f"{indent}}}")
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


def _bare(value: Scalar | Storage) -> Scalar | Storage:
    while isinstance(value, Scalar) and value.form == "{}" and value.operands:
        value = value.operands[0]
    return value


def _rank(value: Scalar | Storage) -> int:
    """How loosely it binds: 0 for a name or a call."""
    if isinstance(value := _bare(value), Variable | Storage):
        return 0
    if value.form.startswith("{} "):
        return _RANKS.get(value.form.split()[1], 6)
    return int(value.form[0] in "-+!~")
