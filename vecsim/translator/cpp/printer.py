"""Functions as C++ that a person can read, with `#line` marks that lead back to the Python."""

import dataclasses
import functools
import itertools
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.translator import ir
from vecsim.translator.analysis import frames, sweeps, uses
from vecsim.translator.analysis.growth import MOST_WORK
from vecsim.translator.cpp.expressions import Expressions, can_raise, constant, type_name
from vecsim.translator.cpp.names import OWN_MEMORY, Names
from vecsim.translator.cpp.objects import Spot
from vecsim.translator.errors import Fault, Refusal, Site
from vecsim.translator.ir import Body, Storage
from vecsim.translator.ir.arena import MOST_CALLS, NO_ROOM
from vecsim.translator.stack import deep
from vecsim.translator.types.machine import LONG, size_of

_MOST_FAULTS = 2**11 - 1  # kernels/rules/errors.h has the room for their numbers
_LONGEST_IN_SOURCE = 4096  # values of a constant array
_MOST_WRITTEN_OUT = 64  # rounds of a loop in bulk, on a CPU
_TOO_DEEP = f"compiled rules allow {MOST_CALLS:,} recursive calls, one within another"
_RUN_TIME = "translator/cpp/runtime"
_TAKEN = ("f64", "work", "begin", "value", "arena", "window", OWN_MEMORY)


class Signature(NamedTuple):
    """How the engine calls an entry."""

    name: str
    parameters: Mapping[str, str]  # their types, by name
    result: str = "void"
    returned: str = ""  # with a `{}` for each value of a Return
    failure: str = ""  # what it returns after a fault
    is_static: bool = False

    def head(self, *more: str) -> str:
        listed = ", ".join([*(f"{kind} {name}" for name, kind in self.parameters.items()), *more])
        plain = f"{self.result} {self.name}({listed})"
        return f"static {plain}" if self.is_static else f"{plain} const"


def numbers(values: Iterable[Any], kind: ir.Type, indent: str = "") -> str:
    spelled = functools.cache(lambda value, _: constant(value, kind))  # with the sign, for -0.0
    text, deeper = ", ".join(spelled(value, math.copysign(1, value)) for value in values), indent + "    "
    if len(text) < 70:
        return text
    lines = re.findall(rf"(.{{1,{max(1, 110 - len(deeper))}}}|\S+)(?: |$)", text)
    return "".join(f"\n{deeper}{line}" for line in lines)


class Objects(NamedTuple):
    """What the printer must know of an arena."""

    spots: Mapping[Storage, Spot]
    handles: Collection[Storage]
    lasting: Collection[Storage]  # those of them that are in objects which may outlast a call
    most_roots: int


class Printer:
    """Prints one header's functions. With `has_data`, the engine loads long constant arrays.

    With `in_bulk`, arrays of bytes are filled and copied by the word.
    """

    def __init__(
        self,
        taken: Iterable[str],
        is_single: bool,
        has_data: bool,
        in_bulk: bool = False,
        objects: Objects | None = None,
    ) -> None:
        self.faults: dict[Fault, int] = {}  # by the number that they report
        self.data: dict[str, NDArray[Any]] = {}  # by member
        self._data_names: dict[bytes, str] = {}
        self._members, self._has_data = Names([*taken, *_TAKEN]), has_data
        self._taken, self._in_bulk = [*taken, *_TAKEN], in_bulk
        self.expressions = Expressions(self._name, self._number, is_single)
        self._objects = objects
        if objects:
            self.expressions.spots = objects.spots
            self.expressions.needs.add("arena.h")

    @property
    def includes(self) -> list[str]:
        return [f'#include "{_RUN_TIME}/{name}"' for name in ("python.h", *sorted(self.expressions.needs))]

    def entry(self, entry: ir.Function, signature: Signature) -> list[str]:
        """Gives its text, after that of the functions that it calls."""
        functions, everything = ir.functions([entry]), ir.everything([entry])
        self._entry, self._counts = signature, any(isinstance(each, ir.Spend) for each in everything)
        self._callees = {each: self._member(f"{signature.name}_{each.name}") for each in functions[:-1]}
        self._calls = {each.function: each for each in everything if isinstance(each, ir.Call)}
        declared = (each.target for each in everything if isinstance(each, ir.Declare))
        self._as_data = {each: self._as_member(each) for each in declared if self._is_data(each)}
        self.expressions.never_chosen = uses.never_chosen(entry)
        self._may_fail: dict[ir.Function, bool] = {}
        self._cycles = ir.recursions([entry])
        self._arena = self._arena_type(entry, everything)
        called = {
            each.function
            for caller in functions
            for each in ir.statements(caller.body)
            if isinstance(each, ir.Call) and each.function not in self._cycles.get(caller, ())
        }
        self._heads = [each for each in functions if each in called and each in self._cycles]
        self._wholes: dict[ir.Function, str] = {}  # by each member of a cycle: the function that has them all
        texts = []
        for each in (each for each in functions if each in called or each is entry):
            if each in self._cycles and each not in self._wholes:
                self._wholes |= dict.fromkeys(
                    self._cycles[each], self._member(f"{self._callees[each]}_cycle")
                )
                texts.append(self._function(each, False, is_whole=True))
            texts.append(self._function(each, each is entry))
        return texts

    def _arena_type(self, entry: ir.Function, everything: list[ir.Statement]) -> str:
        """It is empty if the entry has no use for one. What `reset` makes is meant to last."""
        values = ir.parts(value for each in everything for value in each.reads)
        services = {each.detail.name for each in values if each.op is ir.Op.ARENA}
        is_used = services or any(each.home is ir.Home.ARENA for each in uses.leaves_in([entry]))
        if not (self._objects and (is_used or self._cycles)):
            return ""
        is_step, makes = self._entry.name not in ("begin", "reset"), bool(services & {"make", "clone"})
        return f"py::Arena<Species, {self._objects.most_roots}, {f'{is_step}, {makes}'.lower()}>"

    def _member(self, wish: str) -> str:
        self._taken.append(name := self._members.take(wish))
        return name

    def _is_data(self, leaf: ir.Leaf) -> bool:
        is_long = isinstance(leaf, Storage) and leaf.values is not None and leaf.size > _LONGEST_IN_SOURCE
        return is_long and self._has_data and leaf.type is not LONG

    def _as_member(self, array: Any) -> str:
        with np.errstate(over="ignore"):
            values = array.values.astype(array.type.dtype)
        if (key := values.dtype.str.encode() + values.tobytes()) not in self._data_names:
            self._data_names[key] = name = self._member("constants")
            self.data[name] = values
        return f"{self._data_names[key]}.rows"

    def _function(self, function: ir.Function, is_entry: bool, is_whole: bool = False) -> str:
        signature = self._entry
        self._names: dict[Any, str] = dict(self._as_data)
        self._free = Names([*self._taken, *signature.parameters])
        self._marked: tuple[str, int] | None = None
        self._ways_out: list[ir.Label] = []  # of the long statements around
        self._failure, self._raises, self._uses_memory = signature.failure * is_entry, False, False
        if is_entry:
            head = "NOINLINE " * function.is_long + signature.head()
        else:
            own = self._heads_with(function) if is_whole else [function]
            name = self._wholes[function] if is_whole else self._callees[function]
            is_long = is_whole or function not in self._cycles
            head = "NOINLINE " * is_long + signature._replace(name=name, result="void").head(
                *["i32& work"] * self._counts,
                *[f"{self._arena}& arena"] * bool(self._arena),
                *["int First"] * is_whole,
                *(self._declared(leaf) for each in own for leaf in self._parameters(each)),
                *(self._declared(leaf, "&") for each in own for leaf in each.results),
                *(self._declared(each, "*") for each in function.arrays),
            )
        body = function.body
        if body and isinstance(body[-1], ir.Return) and not body[-1].values:
            body = body[:-1]
        start = ["    using namespace vecsim;"] * signature.is_static + ["    i32 work = 0;"] * (
            self._counts and is_entry
        )
        self._frames: dict[ir.Call, list[ir.Leaf]] = {}
        if function in self._cycles:
            lines, self._raises = self._cycle(function) if is_whole else self._way_into_cycle(function), True
        else:
            lines = self._body(body, "    ")
        if is_entry and self._arena:
            start += [
                f"    if ({OWN_MEMORY}.arena.status != py::Home::sound) {f'return {self._failure}'.strip()};"
            ] * signature.parameters["state"].startswith("const")
            start += (
                f"    {self._arena}::Window window({OWN_MEMORY}.arena);",
                f"    {self._arena} arena(window);",
            )
            self._uses_memory = True
        if self._uses_memory:  # It is found once, since any store of a byte might change the pointer.
            start.insert(
                signature.is_static + (self._counts and is_entry),
                f"    Memory& {OWN_MEMORY} = py::aligned<Memory>(memory);",
            )
        text = "\n".join([f"  {head} {{", *start, *lines, "  }"])
        self._may_fail[function] = self._raises
        return text

    def _cycle(self, head: ir.Function) -> list[str]:
        """Functions that call each other become one, whose calls are jumps. A GPU's stack is not for this."""
        members, heads = self._cycles[head], self._heads_with(head)
        own: dict[ir.Leaf, None] = {}
        for each in members:
            parameters = self._parameters(each)
            live = frames.live_across_calls(each, parameters)
            self._frames |= {call: kept for call, kept in live.items() if call.function in members}
            inner = (getattr(statement, "target", None) for statement in ir.statements(each.body))
            own |= dict.fromkeys([*parameters, *each.results, *(leaf for leaf in inner if leaf is not None)])
        given = {leaf for each in heads for leaf in (*self._parameters(each), *each.results)}
        lines = ["    const u32 Given = arena.calls();"]
        for leaf in (each for each in own if each.home is ir.Home.LOCAL and each not in given):
            size = f"[{max(1, leaf.size)}] ALIGNED" if isinstance(leaf, Storage) else "{}"
            lines.append(f"    {self._declared(leaf)}{size};")
        lines += (f"    if (First == {place}) goto {self._name(each)};" for place, each in enumerate(heads))
        for each in members:
            lines += (f"    {self._name(each)}: {{", *self._body(each.body, "      "), "    } goto Leave;")
        lines += ("    Leave: if (arena.calls() == Given) return;", "    switch (arena.way_back()) {")
        return [*lines, *(f"      case {way}: goto Back{way};" for way in range(len(self._frames))), "    }"]

    def _heads_with(self, function: ir.Function) -> list[ir.Function]:
        """Gives those of its cycle that are called from outside."""
        return [each for each in self._heads if each in self._cycles[function]]

    def _way_into_cycle(self, function: ir.Function) -> list[str]:
        heads = self._heads_with(function)
        leaves = [
            *(leaf for each in heads for leaf in self._parameters(each)),
            *(leaf for each in heads for leaf in each.results),
        ]
        idle = (leaf for leaf in leaves if leaf not in (*self._parameters(function), *function.results))
        given = [*self._context, str(heads.index(function)), *map(self._name, leaves)]
        return [
            *(f"    {self._declared(leaf)}{{}};" for leaf in idle),
            f"    {self._wholes[function]}({', '.join(given)});",
        ]

    @property
    def _context(self) -> list[str]:
        """Gives what every function is passed first."""
        return [*self._entry.parameters, *["work"] * self._counts, *["arena"] * bool(self._arena)]

    def _parameters(self, function: ir.Function) -> list[ir.Leaf]:
        return [each.target for each in self._calls[function].arguments]  # type: ignore[attr-defined]

    def _jump(self, call: ir.Call, indent: str) -> Iterator[str]:
        assert call.site
        way, kept = [*self._frames].index(call), self._frames[call]
        sizes = (
            size_of(each.type) * (max(1, each.size) if isinstance(each, Storage) else 1) for each in kept
        )
        *starts, end = itertools.accumulate((size + -size % 4 for size in sizes), initial=4)
        frame, size = (
            [f"({at}, {self._name(leaf)});" for at, leaf in zip(starts, kept, strict=True)],
            end + end % 8,
        )
        too_deep = Fault(RecursionError, _TOO_DEEP, call.site)
        too_large = Fault(MemoryError, NO_ROOM.format("this call"), call.site)
        yield f"if (arena.calls() >= {MOST_CALLS}) {self._raising(too_deep)}"
        yield f"{indent}if (!arena.push({size}, {way})) {self._raising(too_large)}"
        yield indent + " ".join(f"arena.save{each}" for each in frame)
        values = (self.expressions.text(value) for each in call.arguments for value in each.reads)
        taken = [f"const auto Next{place} = {value};" for place, value in enumerate(values)]
        given = [
            f"{self._name(leaf)} = Next{place};" for place, leaf in enumerate(self._parameters(call.function))
        ]
        yield f"{indent}{{ {' '.join([*taken, *given])} }}"
        yield f"{indent}goto {self._name(call.function)};"
        yield f"{indent}Back{way}: {''.join(f'arena.restore{each} ' for each in frame)}arena.pop({size});"
        yield from self._body(call.results, indent)

    def _declared(self, leaf: ir.Leaf, mark: str = "") -> str:
        return f"{self.expressions.type_name(leaf.type)}{mark} {self._name(leaf)}"

    def _name(self, named: Any) -> str:
        if getattr(named, "is_external", False):
            self._uses_memory |= named.name.startswith(f"{OWN_MEMORY}.")
            return str(named.name)
        if named not in self._names:
            wish = (
                "done" if isinstance(named, ir.Label) else named.name or "array" * isinstance(named, Storage)
            )
            self._names[named] = self._free.take(wish)
        return self._names[named]

    def _number(self, fault: Fault) -> int:
        self._raises = True
        fault = fault._replace(site=fault.site._replace(start=0, stop=0))
        if fault not in self.faults and len(self.faults) >= _MOST_FAULTS:
            raise Refusal("these rules have too many places that may raise an exception", site=fault.site)
        return self.faults.setdefault(fault, len(self.faults))

    def _mark(self, site: Site | None) -> Iterator[str]:
        if site and (site.file, site.line) != self._marked:
            is_same_file = self._marked and self._marked[0] == site.file
            file = "" if is_same_file else " " + json.dumps(site.file, ensure_ascii=False)
            self._marked = site.file, site.line
            yield f"#line {site.line}{file}"

    @deep
    def _body(self, body: Body, indent: str) -> list[str]:
        lines: list[str] = []
        declared = ""
        for statement, following in zip(body, [*body[1:], None], strict=False):
            target = statement.target if isinstance(statement, ir.Declare) else None
            if target in self._as_data:
                continue
            if self._frames and target is not None and target.home is ir.Home.LOCAL:  # It has been hoisted.
                lines += [f"{indent}{self._name(target)} = {{}};"] * isinstance(target, ir.Variable)
                continue
            lines += self._mark(statement.site)
            if (
                isinstance(following, ir.Assign)
                and following.target is target
                and target not in ir.leaves(following.reads)
            ):
                declared = f"{self.expressions.type_name(following.target.type)} "
            else:
                first, *others = (self._enclosed if self._is_long(statement) else self._statement)(
                    statement, indent
                )
                lines += (indent + declared + first, *others)
                declared = ""
        return lines

    def _is_long(self, statement: ir.Statement) -> bool:
        is_compound = isinstance(statement, ir.If | ir.Loop | ir.Block) and self._arena and not self._frames
        inner = ir.statements([statement] if is_compound else [])
        return any(isinstance(each, ir.Loop | ir.Call) for each in inner)

    def _enclosed(self, statement: ir.Statement, indent: str) -> list[str]:
        """A fault leaves it at its end. runtime/arena.h says why."""
        self._ways_out.append(way := ir.Label())
        lines = [*self._statement(statement, indent)]
        self._ways_out.pop()
        if way in self._names:
            lines.append(f"{indent}{self._name(way)}: if (py::has_failed(reporter.fault)) {self._way_out};")
        return lines

    def _statement(self, statement: ir.Statement, indent: str) -> Iterator[str]:
        """Its first line has no indent."""
        text, deeper = self.expressions.text, indent + "  "
        match statement:
            case ir.Declare(Storage(values=values) as array):
                head = f"{self._declared(array)}[{max(1, array.size)}]"
                listed = "" if values is None else numbers(values.tolist(), array.type, indent)
                if self._in_bulk and array.type.bits <= 8 and array.size > sweeps.FEW:
                    head += " ALIGNED"
                yield f"{head};" if values is None else f"static const {head} = {{{listed}}};"
            case ir.Declare(variable):
                yield f"{self._declared(variable)}{{}};"
            case ir.Assign(target, value):
                if target.definition is not None and self.expressions.is_rising(value):
                    self.expressions.rising.add(target)
                yield self._writing(text(target), value, target.is_external)
            case ir.Store(target, index, value, item):
                place = self.expressions.item(target, index, *([] if item is None else [item]))
                if not self._objects or target not in self._objects.handles or value.op is ir.Op.CONSTANT:
                    yield self._writing(place, value, target.is_external)
                elif target in self._objects.lasting:
                    yield f"arena.link({place}, {text(index)}, {text(value)});"
                else:
                    yield f"{place} = arena.held({text(value)});"
            case ir.Return(values):
                yield f"return {self._entry.returned.format(*map(text, values))}".strip() + ";"
            case ir.Break() | ir.Continue():
                yield f"{type(statement).__name__.lower()};"
            case ir.Exit(label):
                yield f"goto {self._name(label)};"
            case ir.Block(body, label):
                yield from ("{", *self._body(body, deeper), f"{indent}}} {self._name(label)}:;")
            case ir.Check(condition, fault, detail):
                test = "" if condition.low else f"if ({text(condition)}) "
                yield test + self._raising(fault, *([] if detail is None else [text(detail)]))
            case ir.Spend(cost, fault):
                yield f"if (reporter.is_spent(work += {cost}, {cost}, {MOST_WORK})) {self._raising(fault)}"
            case ir.Call() if statement in self._frames:
                yield from self._jump(statement, indent)
            case ir.Call():
                yield from self._call(statement, indent)
            case ir.Loop() if (
                self._in_bulk and (found := sweeps.whole(statement)) and found[0].type.bits <= 8
            ):
                target, source = found
                is_copy = isinstance(source, Storage)
                given = f"{self._name(target)}, {self._name(source) if is_copy else text(source)}"
                alignments = [str(each.alignment) for each in found if isinstance(each, Storage)]
                yield f"py::{'copy' if is_copy else 'fill'}<{target.size}, {', '.join(alignments)}>({given});"
            case ir.Loop(index, ir.Scalar() as count, [ir.Spend(cost, fault), *rest]) if self._arena and (
                uses.is_plain_sweep(statement) and cost * count.high < 2**30
            ):
                spent = f"{cost} * larger<i32>({text(count)}, 0)"  # all at once, which leaves the loop simple
                yield f"if (reporter.is_spent(work += {spent}, {spent}, {MOST_WORK})) {self._raising(fault)}"
                first, *others = self._statement(dataclasses.replace(statement, body=rest), indent)
                yield from (indent + first, *others)
            case ir.Loop(_, None, body):
                yield from ("while (true) {", *self._body(body, deeper), f"{indent}}}")
            case ir.Loop(index, ir.Scalar() as count, body):
                index.name, is_new = index.name or "i", index not in self._names
                self.expressions.rising.add(index)
                name, goes_on = text(index), text(ir.Scalar(ir.BOOL_, ir.Op.LESS, (index, count)))
                hint = self._hint(statement, count.high)
                yield f"{hint} for ({'i32 ' * is_new}{name} = 0; {goes_on}; ++{name}) {{"
                yield from (*(self._channel(statement, deeper) or self._body(body, deeper)), f"{indent}}}")
            case ir.If(condition, then, otherwise):
                yield from (f"if ({text(condition)}) {{", *self._body(then, deeper))
                while len(otherwise) == 1 and isinstance(inner := otherwise[0], ir.If):
                    yield from (*self._mark(inner.site), f"{indent}}} else if ({text(inner.condition)}) {{")
                    yield from self._body(inner.then, deeper)
                    otherwise = inner.otherwise
                yield from (f"{indent}}} else {{", *self._body(otherwise, deeper)) if otherwise else ()
                yield f"{indent}}}"

    def _hint(self, loop: ir.Loop, count: int) -> str:
        """A CPU does better to vectorise a long loop over an array than to write it out."""
        if loop.is_unrolled:
            return f"ROLLED({count})" if self._in_bulk and count > _MOST_WRITTEN_OUT else "UNROLL"
        is_small = len(loop.body) <= 8 and not any(
            isinstance(each, ir.Loop) for each in ir.statements(loop.body)
        )
        if self._arena and uses.uses_arena(loop):
            return f"ROLLED({2 if is_small else 1})"
        return f"ROLLED({(20 if self._in_bulk else 4) if is_small else 1})"

    def _channel(self, loop: ir.Loop, indent: str) -> list[str]:
        found, store = self._in_bulk and sweeps.channel(loop), loop.body[:1]
        if not found or not isinstance(store[0], ir.Store) or any(map(can_raise, ir.parts([store[0].value]))):
            return []
        given = self._name(store[0].target), *map(self.expressions.text, (loop.target, store[0].value))
        return [f"{indent}py::set_channel<{found[0]}, {found[1]}>({', '.join(given)});"]

    def _writing(self, place: str, value: ir.Scalar, is_external: bool) -> str:
        """An int that is too large raises within its expression, and the state must then stay as it is."""
        text = self.expressions.text(value)
        if not any(can_raise(part) for part in ir.parts([value])):
            return f"{place} = {text};"
        if is_external:
            return f"{{ auto value = {text}; {self._leaving} {place} = value; }}"
        return f"{place} = {text}; {self._leaving}"

    @property
    def _way_out(self) -> str:
        return (
            f"goto {self._name(self._ways_out[-1])}" if self._ways_out else f"return {self._failure}".strip()
        )

    @property
    def _leaving(self) -> str:
        return f"if (reporter.fault) {self._way_out};"

    def _raising(self, fault: Fault, *detail: str) -> str:
        raised = f"reporter.raise({', '.join([str(self._number(fault)), *detail])})"
        if self._ways_out:
            return f"{{ {raised}; {self._way_out}; }}  // {fault.kind.__name__}"
        return f"return {', '.join(filter(None, (raised, self._failure)))};  // {fault.kind.__name__}"

    def _call(self, call: ir.Call, indent: str) -> Iterator[str]:
        arguments = (value for each in call.arguments for value in each.reads)
        given = [
            *map(self.expressions.text, arguments),
            *map(self._name, (*call.function.results, *call.function.arrays)),
        ]
        yield f"{self._callees[call.function]}({', '.join([*self._context, *given])});"
        if self._may_fail.get(call.function, True):
            self._raises = True
            yield indent + self._leaving
        yield from self._body(call.results, indent)


def members(data: Mapping[str, NDArray[Any]]) -> list[str]:
    return [f"  vecsim::Table<{type_name(ir.Type(values.dtype))}> {name};" for name, values in data.items()]
