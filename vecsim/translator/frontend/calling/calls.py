"""Calls, of the user's functions and of the library's."""

import ast
import contextlib
import enum
import functools
import inspect
import logging
import random
import types
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend import advice, attributes
from vecsim.translator.frontend.calling import functions, probing, registry
from vecsim.translator.frontend.objects import bases, caches, enums, protocols, proxies, records
from vecsim.translator.frontend.syntax import statements
from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source import parsing
from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_method
from vecsim.translator.values.kinds import (
    UNBOUND,
    Choice,
    Closure,
    Generator,
    Method,
    Text,
    called,
    is_constant,
)
from vecsim.translator.values.numeric import arrays, scalars, unions

_DEEPEST = 8  # calls of a function within itself, which end if a constant says so
_PURE_MODULES = {"math", "operator", "_operator", "itertools", "numpy", "statistics"}
_MAKE_TEXT = (str, repr, ascii, format, bin, hex)
_PURE_BUILTINS = {*_MAKE_TEXT, ord, chr, slice, issubclass, callable}
_OF_NUMBERS = (abs, round, pow, divmod)
_IMMUTABLE = (str, bytes, tuple, frozenset, range, int, float, np.generic, np.dtype)
_CHANGING = {"put", "place", "putmask", "put_along_axis", "at", "resize", "partition", "setflags"}
_WITH_EFFECTS = ("save", "load", "set", "tofile", "fromfile", "genfromtxt", "dump")


def call(flow: Flow, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if isinstance(callee := arrays.present(flow, callee), registry.Intrinsic):
        return _run(flow, callee, None, arguments, keywords)
    if isinstance(callee, Choice):
        return control.distribute(flow, callee, lambda option: call(flow, option, *arguments, **keywords))
    if isinstance(callee, Method):
        model = functools.partial(call, flow, callee.function)
        if callee.real:
            return probing.corrected(flow, callee.real, model, callee.receiver, *arguments, **keywords)
        return model(callee.receiver, *arguments, **keywords)
    if isinstance(callee, functools.partial):
        for argument in (*callee.args, *callee.keywords.values()):
            constants.require_current(flow, argument)
        return call(flow, callee.func, *callee.args, *arguments, **callee.keywords | keywords)
    if isinstance(owner := getattr(callee, "__self__", None), logging.Logger):
        return None
    constants.require_current(flow, owner)
    if owner is not None and (model := proxies.modelled(flow, owner)) is not owner:
        return call(flow, attributes.get(flow, model, callee.__name__), *arguments, **keywords)
    if isinstance(callee, types.FunctionType):
        if ("skipped", callee) in flow.facts:
            return None
        if arguments and {"dispatch", "registry"} <= vars(callee).keys():  # `singledispatch` made it.
            chosen = vars(callee)["dispatch"](call(flow, type, arguments[0]))
            return call(flow, chosen, *arguments, **keywords)
    if isinstance(callee, types.MethodType) and (
        callee.__func__ in registry.FUNCTIONS or not is_foreign(callee)
    ):
        return call(flow, callee.__func__, callee.__self__, *arguments, **keywords)
    if isinstance(callee, constants.GETTERS):
        return bases.fetched(flow, callee, *arguments)
    if method := own_method(callee, "__call__"):
        return call(flow, method, callee, *arguments, **keywords)
    if is_generated(callee):
        return records.generated(flow, callee, arguments, keywords)
    known = registry.FUNCTIONS.get(callee) if isinstance(callee, Hashable) else None
    if known is None and (
        isinstance(callee, Closure) or (isinstance(callee, types.FunctionType) and not is_foreign(callee))
    ):
        return inline(flow, callee, arguments, keywords)
    if (answer := protocols.answered(flow, callee, arguments, keywords)) is not NotImplemented:
        return answer
    if _module_of(callee) != "numpy" and not isinstance(
        getattr(callee, "__self__", None), np.ndarray | np.ufunc
    ):
        if _module_of(callee) == "math" or callee in _OF_NUMBERS:
            arguments = tuple(probing.as_number(flow, callee, each) for each in arguments)
        return _of_library(flow, callee, known, *arguments, **keywords)
    if keywords.get("out") is not None:
        raise Refusal("`out=` is not compiled; assign the result, as in `array[...] = result`")
    model = functools.partial(_of_library, flow, callee, known)
    return probing.corrected(flow, callee, model, *arguments, **keywords)


def _of_library(flow: Flow, callee: Any, known: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """`known` is what the registry has for it."""
    owner = getattr(callee, "__self__", None)
    if callee not in registry.NEVER_FOLDED if known else _is_pure(callee):
        with contextlib.suppress(constants.NotConstant):
            return constants.evaluate(flow, callee, arguments, keywords, copies=_module_of(callee) == "numpy")
    if not known and _is_pure(callee):
        if (result := _for_each_option(flow, callee, arguments, keywords)) is not UNBOUND:
            return result
        if callee in _MAKE_TEXT or (isinstance(owner, str) and callee.__name__ in ("format", "join")):
            return Text()
    if known and _module_of(callee) == "numpy" and callee not in registry.TAKE_UNIONS:
        values = [unions.as_argument(flow, value) for value in (*arguments, *keywords.values())]
        if any(map(unions.is_union, values)):
            count = len(arguments)
            return unions.distribute(
                flow,
                lambda *own: call(
                    flow, callee, *own[:count], **dict(zip(keywords, own[count:], strict=True))
                ),
                values,
            )
    if isinstance(known, registry.Intrinsic):
        return _run(flow, known, callee, arguments, keywords)
    if known:
        return call(flow, known, *arguments, **keywords)
    if callee is slice:
        return scalars.fold(flow, slice, *flow.keep(arguments), **keywords)
    if isinstance(callee, type):
        return _construct(flow, callee, arguments, keywords)
    if hasattr(callee, "cache_info"):
        return caches.call(flow, callee, arguments, keywords)
    raise _not_compiled(callee)


def _run(
    flow: Flow, intrinsic: registry.Intrinsic, real: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """An exception is ours, unless the call does not fit the signature or the `real` function raises too."""
    try:
        return intrinsic.function(flow, *arguments, **keywords)
    except (TypeError, ValueError, AttributeError, LookupError) as error:
        name = f"`{_name_of(real)}`" if real else "this function"
        try:
            inspect.signature(intrinsic.function).bind(flow, *arguments, **keywords)
        except TypeError as mismatch:
            raise Refusal(
                f"{name} is not compiled with these arguments: {mismatch}; "
                "docs/python-reference.md says what it takes"
            ) from None
        given = [*map(called, arguments), *(f"{key}={called(value)}" for key, value in keywords.items())]
        if _is_pure(real) and (complaint := constants.complaint(flow, real, arguments, keywords)):
            raise Refusal(f"{name} is not compiled for ({', '.join(given)}): {complaint}") from error
        raise


def _for_each_option(flow: Flow, callee: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A call whose arguments are constants but for one choice among some, which may stand in a tuple."""
    flat = [part for each in arguments for part in (each if type(each) is tuple else (each,))]
    unknown = [part for part in flat if not is_constant(part)]
    if len(unknown) != 1 or not isinstance(choice := unknown[0], Choice):
        return UNBOUND

    def filled(value: Any, option: Any) -> Any:
        if type(value) is tuple:
            return tuple(filled(part, option) for part in value)
        return option if value is choice else value

    return control.distribute(
        flow, choice, lambda option: call(flow, callee, *filled(arguments, option), **keywords)
    )


def _module_of(callee: Any) -> str:
    return (
        "numpy"
        if isinstance(callee, np.ufunc)
        else (getattr(callee, "__module__", None) or "").partition(".")[0]
    )


def _name_of(callee: Any) -> str:
    name = getattr(callee, "__qualname__", getattr(callee, "__name__", type(callee).__name__))
    module = (getattr(callee, "__module__", None) or _module_of(callee)).lstrip("_")
    return name if module in ("", "builtins") else f"{module.replace('numpy', 'np')}.{name}"


def _is_random(callee: Any) -> bool:
    sources = np.random.Generator, np.random.RandomState, random.Random
    return isinstance(getattr(callee, "__self__", None), sources) or "random" in (
        getattr(callee, "__module__", None) or ""
    )


def _is_pure(callee: Any) -> bool:
    """Whether it may be called during translation, on constants."""
    if _is_random(callee) or not callable(callee):
        return False
    name = getattr(callee, "__name__", "")
    if name in _CHANGING or (_module_of(callee) == "numpy" and name.startswith(_WITH_EFFECTS)):
        return False
    return (
        isinstance(callee, enum.EnumType)
        or _module_of(callee) in _PURE_MODULES
        or (isinstance(callee, Hashable) and callee in _PURE_BUILTINS)
        or (
            isinstance(owner := getattr(callee, "__self__", None), (*_IMMUTABLE, np.ndarray))
            and is_constant(owner)
        )
    )


def _not_compiled(callee: Any) -> Refusal:
    if not callable(callee):
        return Refusal(f"{called(callee)} cannot be called")
    if _is_random(callee):
        return Refusal(advice.OTHER_RANDOMNESS)
    name = _name_of(callee)
    if _is_pure(callee):
        return Refusal(
            f"`{name}` is compiled only for constants; "
            "write it out with loops, or make a table of it in `__init__`",
            needs_constant=True,
        )
    return Refusal(f"`{name}` is not compiled; {advice.instead_of(callee)}")


def _construct(flow: Flow, kind: type, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if isinstance(kind, enum.EnumType) and len(arguments) == 1:
        return enums.member(flow, kind, arguments[0])
    if is_foreign(kind) and not issubclass(kind, tuple):
        raise _not_compiled(kind)
    return records.make(flow, kind, arguments, keywords)


def inline(
    flow: Flow,
    callee: Any,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    finish: Callable[[Any], object] | None = None,
) -> Any:
    """With `finish`, each `return` calls that, and the paths do not meet again."""
    if isinstance(callee, Closure):
        node, parent = callee.node, callee.frame
        frame, defaults = Frame(flow, node, parent.source, parent.function, parent), callee.defaults
    else:
        node, source = parsing.parse(callee)
        names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        defaults = dict(zip(reversed(names), reversed(callee.__defaults__ or ()), strict=False)) | (
            callee.__kwdefaults__ or {}
        )
        frame = Frame(flow, node, source, callee)
    given = _match(frame, defaults, flow.keep(arguments) if frame.scope.is_generator else arguments, keywords)

    if finish and frame.scope.is_generator:
        raise Refusal(f"`{node.name}` must `return` its result, not `yield`; keep its progress in attributes")

    def body(values: dict[str, Any], end: control.Join) -> None:
        frame.on_return = finish or end.jump
        for name, value in values.items():
            frame.bind(name, value)
        statements.run(frame, node.body)
        if finish:
            frame.at(node.body[-1], finish, None)
            raise Halt

    def run(values: dict[str, Any]) -> Any:
        if frame.is_shown and flow.path.count(node) > _DEEPEST:
            raise Refusal(
                f"`{node.name}` calls itself, which is not compiled; use a loop, with a list for a stack"
            )
        with flow.further(node, flow.site, flow.node):
            result = control.region(flow, functools.partial(body, values))
        frame.forget()
        return result

    def generate(visit: Callable[[Any], object]) -> Any:
        frame.on_yield = visit
        return run(given)

    if frame.scope.is_generator:
        return Generator(generate)
    return run(given) if finish or isinstance(callee, Closure) else functions.call(flow, callee, given, run)


def _match(
    frame: Frame,
    defaults: dict[str, Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> dict[str, Any]:
    """A value for each of the function's parameters."""
    flow, node = frame.flow, frame.node
    names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
    if len(arguments) == len(names) and not (
        keywords or node.args.vararg or node.args.kwonlyargs or node.args.kwarg
    ):
        return defaults | dict(zip(names, arguments, strict=True))
    try:
        bound = _parameters(node, frozenset(defaults)).bind(*arguments, **keywords).arguments
    except TypeError as error:
        name = node.name.strip("_")
        problem = (
            f"wrong arguments for `{name}`"
            if frame.is_shown
            else f"`{name}` is not compiled with these arguments"
        )
        raise Refusal(f"{problem}: {error}") from None
    given = defaults | bound
    if node.args.vararg:
        given.setdefault(node.args.vararg.arg, ())
    if node.args.kwarg:
        given[node.args.kwarg.arg] = constants.new_dict(flow, given.get(node.args.kwarg.arg, {}))
    return given


@functools.lru_cache(4096)
def _parameters(node: ast.FunctionDef, with_defaults: frozenset[str]) -> inspect.Signature:
    given, Parameter = node.args, inspect.Parameter
    groups = (
        (Parameter.POSITIONAL_ONLY, given.posonlyargs),
        (Parameter.POSITIONAL_OR_KEYWORD, given.args),
        (Parameter.VAR_POSITIONAL, [given.vararg] if given.vararg else []),
        (Parameter.KEYWORD_ONLY, given.kwonlyargs),
        (Parameter.VAR_KEYWORD, [given.kwarg] if given.kwarg else []),
    )
    return inspect.Signature(
        [
            Parameter(each.arg, kind, default=None if each.arg in with_defaults else Parameter.empty)
            for kind, group in groups
            for each in group
        ]
    )
