"""A private copy of a game's rules, whose calls can be answered by other functions with nothing patched.

Each of the user's functions is compiled again from its source when it is first called, with `f(x)` written as
`rules.function_for(f)(x)`. The copy has the original's globals, closure and line numbers.
"""

import __future__

import ast
import copy
import functools
import logging
import operator
import types
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from vecsim.engine.plain.chance import Chance, Function
from vecsim.translator.errors import Refusal
from vecsim.translator.interfaces.envs import adapter
from vecsim.translator.library.prelude import directives, random
from vecsim.translator.source import parsing
from vecsim.translator.source.copying import is_library

_RULES = "_private_rules_"  # the variable through which a copy finds its PrivateRules
_REPORTERS = (
    print,
    warnings.warn,
    warnings.filterwarnings,
    warnings.simplefilter,
    gymnasium.logger.warn,
    logging.debug,
    logging.info,
    logging.warning,
)
_BOUND = (types.MethodType, types.BuiltinMethodType)
_OPERATORS = {ast.Pow: "pow", ast.MatMult: "matmul"}  # those that may be inexact

_copies: weakref.WeakSet[types.CodeType] = weakref.WeakSet()


class Endless(RuntimeError):
    """One call of the rules has done more work than it may."""


class PrivateRules:
    """Like compiled rules, they print, warn and log nothing.

    Attributes:
        work: counts calls and rounds of loops. It stands in for time where results must be repeatable.
    """

    operator = operator

    def __init__(
        self,
        substitutes: Mapping[Function, Function] | None = None,
        most_work: int = 2**26,
        chance: Chance | None = None,
    ) -> None:
        self.work, self._limit, self._most_work = 0, 0, most_work
        self.chance = chance or Chance()
        given = dict.fromkeys(_REPORTERS, _nothing) | self.chance.substitutes() | dict(substitutes or {})
        # By identity, as a callee may be unhashable. Each is kept, so that its id stays its own.
        self._known: dict[int, tuple[object, Function]] = {id(old): (old, new) for old, new in given.items()}

    def run(self, method: Function, *arguments: object) -> Any:
        self._limit = self.work + self._most_work
        self.chance.random = next(
            (each for each in arguments if isinstance(each, random.Random)), self.chance.random
        )
        token = directives.PLAIN.set(self.chance)
        try:
            return self.function_for(method)(*arguments)
        finally:
            directives.PLAIN.reset(token)

    def function_for(self, callee: Any) -> Any:
        self.work += 1
        if known := self._known.get(id(callee)):
            return known[1]
        if type(callee) in _BOUND and (own := self.chance.method_for(callee)):
            return self.function_for(own)
        if type(callee) is types.MethodType:
            if isinstance(callee.__self__, logging.Logger):
                return _nothing
            return types.MethodType(self.function_for(callee.__func__), callee.__self__)
        if type(callee) is not types.FunctionType or callee.__code__ in _copies:
            return self._array_method(callee) if type(callee) is types.BuiltinMethodType else callee
        self._known[id(callee)] = callee, self._copy(callee) if is_rules(callee.__module__) else callee
        return self._known[id(callee)][1]

    def goes_on(self, condition: object) -> object:
        self.work += 1
        if self.work > self._limit:
            raise Endless("a loop does not end")
        return condition

    def each(self, items: Iterable[Any]) -> Iterator[Any]:
        return map(self.goes_on, items)

    def _array_method(self, callee: types.BuiltinMethodType) -> Function:
        is_arrays = isinstance(callee.__self__, np.ndarray)
        known = is_arrays and self._known.get(id(getattr(np.ndarray, callee.__name__, None)))
        return functools.partial(known[1], callee.__self__) if known else callee

    def _copy(self, function: types.FunctionType) -> Function:
        try:
            code = _rewritten(parsing.parse(function)[0], function.__code__)
        except Refusal:  # it has no source, as a dataclass's methods have not
            return function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        cells[_RULES] = types.CellType(self)
        closure = tuple(cells[name] for name in code.co_freevars)
        made = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
        made.__kwdefaults__ = function.__kwdefaults__
        return made


def is_private(code: types.CodeType) -> bool:
    return code in _copies


def is_rules(module: str | None) -> bool:
    """The methods of `random` and of an Env's adapter count, as they are compiled with the rules."""
    return module in (random.__name__, adapter.__name__) or not is_library(
        types.SimpleNamespace(__module__=module)
    )


def _nothing(*_arguments: object, **_keywords: object) -> None:
    pass


@functools.lru_cache(1024)
def _rewritten(definition: ast.FunctionDef, original: types.CodeType) -> types.CodeType:
    """A function around it declares its free variables, and a class mangles its private names."""
    *scopes, _ = original.co_qualname.split(".")
    pairs = zip(scopes, [*scopes[1:], ""], strict=False)
    owner = ["", *(name for name, inner in pairs if "<locals>" not in (name, inner))][-1]
    free = ", ".join({_RULES, *original.co_freevars} - {"__class__"})
    frame: Any = ast.parse(f"def outer({free}):\n  class ___{owner}: pass")
    frame.body[0].body[0].body = [_Rewriter().visit(copy.deepcopy(definition))]
    flags = __future__.annotations.compiler_flag
    code: types.CodeType = compile(
        ast.fix_missing_locations(frame), original.co_filename, "exec", flags, True
    )
    while code.co_name != definition.name or not code.co_qualname.startswith("outer.<locals>.___"):
        code = _inner(code)[-1]
    family = [code]
    for each in family:
        family += _inner(each)
    _copies.update(family)
    return code


def _inner(code: types.CodeType) -> list[types.CodeType]:
    return [each for each in code.co_consts if isinstance(each, types.CodeType)]


def _member(*names: str) -> ast.expr:
    node: ast.expr = ast.Name(_RULES, ast.Load())
    for name in names:
        node = ast.Attribute(node, name, ast.Load())
    return node


def _through(name: str, node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_member(name), [node], []), node)


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        match self.generic_visit(node):
            case ast.Call() as call:
                call.func = _through("function_for", call.func)
            case ast.While() as loop:
                loop.test = _through("goes_on", loop.test)
            case ast.For() | ast.comprehension() as loop:
                loop.iter = _through("each", loop.iter)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                function = _through("function_for", _member("operator", _OPERATORS[type(op)]))
                return ast.copy_location(ast.Call(function, [left, right], []), node)
        return node
