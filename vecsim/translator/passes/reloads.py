"""Loads a field of an object only once, for as long as nothing stores that field.

A C++ compiler cannot do this, since it takes any store into the arena to overwrite any field.
"""

from typing import Any

from vecsim.translator import ir
from vecsim.translator.ir import Body, Home, Op, Scalar, Storage, Variable
from vecsim.translator.stack import deep
from vecsim.translator.types.numbers import UINT32

# The variable or constant that has each, by a field and an object's word, or by None and a state's member.
Known = dict[tuple[Storage | None, Variable], Scalar]
_ALL = "everything"  # among what is changed


def remove(entry: ir.Function, length: Storage) -> None:
    for function in ir.functions([entry]):
        _Reloads(length).visit(function.body, {})


class _Reloads:
    def __init__(self, length: Storage) -> None:
        self._length, self._copied = length, dict[Scalar, Scalar]()

    @deep
    def visit(self, body: Body, known: Known) -> None:
        done: Body = []
        for statement in body:
            statement.rewrite(lambda value: self._reused(value, known, done, statement))  # noqa: B023
            changed = self._changed_by(statement)
            if isinstance(statement, ir.Loop):
                _forget(known, changed)
                self._hoist(statement, changed, known, done)
            for inner in () if isinstance(statement, ir.Call) else statement.bodies:
                self.visit(inner, dict(known))
            _forget(known, changed)
            self._learn(statement, known)
            done.append(statement)
        body[:] = done

    def _changed_by(self, statement: ir.Statement) -> set[Any]:
        changed: set[Any] = set()
        for each in ir.statements([statement]):
            service = (
                each.value.detail.name if isinstance(each, ir.Assign) and each.value.op is Op.ARENA else ""
            )
            changed.add(getattr(each, "target", None))
            changed |= {_ALL} if isinstance(each, ir.Call) or service in ("clear", "collect_all") else set()
            changed |= {self._length} if service == "grow" else set()
        return changed - {None}

    def _word(self, value: Scalar) -> Scalar:
        value = ir.bare(value)
        return self._copied.get(value, value)

    def _reused(self, value: Any, known: Known, before: Body, model: ir.Statement) -> Any:
        if not value.depth:
            return value
        value = value.but(tuple(self._reused(each, known, before, model) for each in value.operands))
        if not _is_of_field(value) or not isinstance(word := self._word(value.operands[1]), Variable):
            return value
        if (key := (value.operands[0], word)) not in known:
            known[key] = loaded = Variable(value.type, "", value.ends)
            loaded.definition = value.but((key[0], word))
            before.append(ir.Assign(loaded, loaded.definition, site=model.site))
        return known[key]

    def _hoist(self, loop: ir.Loop, changed: set[Any], known: Known, before: Body) -> None:
        """A load is harmless even where the loop would not have reached it."""
        for statement in () if _ALL in changed else ir.statements(loop.body):
            for part in filter(_is_of_field, ir.parts(statement.reads)):
                field, word = part.operands[0], self._word(part.operands[1])
                if isinstance(word, Variable) and field not in changed and word not in changed:
                    self._reused(part, known, before, loop)
            if isinstance(statement, ir.Assign) and statement.target.definition is not None:
                source = self._word(statement.value)
                if _is_of_field(source):
                    key: Any = source.operands[0], self._word(source.operands[1])
                    source = known.get(key, source)
                if (
                    _is_fixed(source)
                    and source.type == statement.target.type == UINT32
                    and source not in changed
                ):
                    self._copied[statement.target] = source

    def _learn(self, statement: ir.Statement, known: Known) -> None:
        if isinstance(statement, ir.Store) and statement.target.home is Home.ARENA and statement.item is None:
            word, value = self._word(statement.index), self._word(statement.value)
            if isinstance(word, Variable) and _is_fixed(value) and value.type == statement.target.type.plain:
                known[statement.target, word] = value
        elif isinstance(statement, ir.Assign) and statement.target.definition is not None:
            source = self._word(statement.value)
            if isinstance(source, Variable) and source.type == statement.target.type == UINT32:
                self._copied[statement.target] = (
                    source if _is_fixed(source) else known.setdefault((None, source), statement.target)
                )


def _is_of_field(value: Scalar) -> bool:
    return value.op is Op.LOAD and value.operands[0].home is Home.ARENA and len(value.operands) == 2


def _is_fixed(value: Scalar) -> bool:
    return value.op is Op.CONSTANT or (isinstance(value, Variable) and value.definition is not None)


def _forget(known: Known, changed: set[Any]) -> None:
    for key in [key for key in known if _ALL in changed or not changed.isdisjoint(key)]:
        del known[key]
