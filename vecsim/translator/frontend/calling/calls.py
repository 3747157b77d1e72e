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
from vecsim.translator.frontend.arena import closures, dispatch, instances, moving, texts
from vecsim.translator.frontend.arena import lists as arena_lists
from vecsim.translator.frontend.calling import functions, probing, registry, routines
from vecsim.translator.frontend.calling.passing import Unfit
from vecsim.translator.frontend.objects import bases, caches, enums, protocols, proxies, records
from vecsim.translator.frontend.syntax import exceptions, statements
from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source import parsing
from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values import constants, control, escaping
from vecsim.translator.values.arena import fields, pinning
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import class_of, own_method
from vecsim.translator.values.kinds import (
    UNBOUND,
    Choice,
    Closure,
    Dict,
    Generator,
    List,
    Method,
    Ref,
    Text,
    Unusable,
    Variant,
    called,
    is_constant,
)
from vecsim.translator.values.numeric import arrays, scalars, unions
from vecsim.translator.values.species import MODELS

_DEEPEST = 8  # calls of a function within itself, which end if a constant says so
_PURE_MODULES = {"math", "operator", "_operator", "itertools", "numpy", "statistics"}
_MAKE_TEXT = (str, repr, ascii, format, bin, hex)
_PURE_BUILTINS = {*_MAKE_TEXT, ord, chr, slice, issubclass, callable}
_OF_NUMBERS = (abs, round, pow, divmod)
_IMMUTABLE = (str, bytes, tuple, frozenset, range, int, float, np.generic, np.dtype)
_CHANGING = {"put", "place", "putmask", "put_along_axis", "at", "resize", "partition", "setflags"}
_WITH_EFFECTS = ("save", "load", "set", "tofile", "fromfile", "genfromtxt", "dump")


_OF_STRINGS = Unusable("NumPy's functions are not compiled for arrays of strings; make a list of this one")


def connect(flow: Flow) -> None:
    """Gives the lower rooms what they need of the interpreter."""
    flow.call, flow.connect = functools.partial(call, flow), connect
    if flow.has_arena:
        flow.read, flow.publish = (
            functools.partial(pinning.read, flow),
            functools.partial(fields.publish, flow),
        )
        flow.current = functools.partial(moving.current, flow)
        flow.numbers = functools.partial(arena_lists.as_numbers, flow)


def call(flow: Flow, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if isinstance(callee := arrays.present(flow, callee), registry.Intrinsic):
        return _run(flow, callee, None, arguments, keywords)
    if isinstance(callee, Variant | Ref) and (variant := dispatch.split(flow, callee)):
        arguments = flow.keep(arguments)
        return control.each(flow, variant, lambda option: call(flow, option, *arguments, **keywords))
    if isinstance(callee, Choice):
        return control.distribute(flow, callee, lambda option: call(flow, option, *arguments, **keywords))
    if isinstance(callee, Method):
        model = functools.partial(call, flow, callee.function)
        if callee.real:
            if (
                flow.has_arena
                and (answer := _for_numpy(flow, callee, arguments, keywords)) is not NotImplemented
            ):
                return answer
            return probing.corrected(flow, callee.real, model, callee.receiver, *arguments, **keywords)
        if not (flow.has_arena and isinstance(callee.receiver, List | Dict)):
            return model(callee.receiver, *arguments, **keywords)
        with escaping.if_refused(flow, callee.receiver):
            return model(callee.receiver, *arguments, **keywords)
    if isinstance(callee, functools.partial):
        for argument in (*callee.args, *callee.keywords.values()):
            constants.require_current(flow, argument)
        named = {name: flow.current(each) for name, each in callee.keywords.items()}
        return call(flow, callee.func, *map(flow.current, callee.args), *arguments, **named | keywords)
    if isinstance(owner := getattr(callee, "__self__", None), logging.Logger):
        return None
    constants.require_current(flow, owner)
    if flow.has_arena and isinstance(owner, escaping.CONTAINERS) and not isinstance(callee, types.MethodType):
        escaping.move_in(flow, owner) if callee.__name__ in attributes.CHANGING else None
        if (own := flow.current(owner)) is not owner:  # `__init__` has kept a method of what has moved since.
            return call(flow, attributes.get(flow, own, callee.__name__), *arguments, **keywords)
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
    if (
        flow.has_arena
        and (answer := _with_arena(flow, callee, known, arguments, keywords)) is not NotImplemented
    ):
        return answer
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


def _with_arena(
    flow: Flow, callee: Any, known: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Gives NotImplemented if the call of a library's function is as it would be without one."""
    if (own := registry.WITH_ARENA.get(callee) if isinstance(callee, Hashable) else None) is not None:
        return call(flow, own, *arguments, **keywords)
    owner = getattr(callee, "__self__", None)
    if _module_of(callee) == "numpy" or isinstance(owner, np.ndarray | np.ufunc):
        return _for_numpy(flow, callee, arguments, keywords)
    if isinstance(owner, set | frozenset) and not is_constant(arguments):
        return call(
            flow,
            attributes.get(flow, call(flow, MODELS[set].of_constant, owner), callee.__name__),
            *arguments,
        )
    is_text = callee in _MAKE_TEXT or isinstance(owner, str)
    if is_text and texts.are_many(flow, "", *_flat(arguments), *keywords.values()):
        given = (owner, callee.__name__) if isinstance(owner, str) else (None, callee.__name__)
        return texts.built(flow, "call", *given, *arguments, **keywords)
    if (
        (isinstance(callee, type) and not known)
        or isinstance(known, types.FunctionType)
        or getattr(known, "function", None) in registry.TAKE_ANY
    ):
        return NotImplemented
    return dispatch.over(flow, functools.partial(call, flow, callee), arguments, keywords)


def _for_numpy(flow: Flow, callee: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if (
        answer := dispatch.over(flow, functools.partial(call, flow, callee), arguments, keywords)
    ) is not NotImplemented:
        return answer
    first = arguments[0] if arguments else None
    if (answer := arena_lists.joined(flow, callee, first, arguments[1:], keywords)) is not NotImplemented:
        return answer
    parts = flow.environment[first] if isinstance(first, List) else first
    if isinstance(parts, tuple) and any(isinstance(each, Variant) for each in parts):
        rest = flow.keep(arguments[1:])
        return dispatch.over(flow, lambda *own: call(flow, callee, own, *rest, **keywords), (*parts,), {})
    values = (*arguments, *keywords.values())
    held = (
        part for each in values for part in (flow.environment[each] if isinstance(each, List) else (each,))
    )
    if any(each is _OF_STRINGS or class_of(each) is MODELS["labels"] for each in held):
        return _OF_STRINGS
    if (own := flow.numbers(values)) is values:
        return NotImplemented
    return call(
        flow, callee, *own[: len(arguments)], **dict(zip(keywords, own[len(arguments) :], strict=True))
    )


def _flat(arguments: tuple[Any, ...]) -> list[Any]:
    return [part for each in arguments for part in (each if type(each) is tuple else (each,))]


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
    unknown = [part for part in _flat(arguments) if not is_constant(part)]
    if (
        not unknown
        or (unknown[1:] and not flow.has_arena)
        or not all(isinstance(each, Choice) for each in unknown)
    ):
        return UNBOUND
    choice = unknown[0]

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
    if issubclass(kind, BaseException):
        return exceptions.make(flow, kind, arguments, keywords)
    if is_foreign(kind) and not issubclass(kind, tuple) and kind not in instances.BARE:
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
    frame, defaults = _frame_for(flow, callee)
    node, is_generator = frame.node, frame.scope.is_generator
    given = _match(frame, defaults, flow.keep(arguments) if is_generator else arguments, keywords)
    if finish and is_generator:
        raise Refusal(f"`{node.name}` must `return` its result, not `yield`; keep its progress in attributes")

    def generate(visit: Callable[[Any], object]) -> Any:
        def hand_over(item: Any) -> None:
            with exceptions.within(flow, catchers):  # The loop's body is not within the generator's `try`.
                visit(item)

        frame.on_yield, catchers = hand_over, flow.catchers
        return _run_body(frame, given)

    if is_generator:
        return Generator(generate)
    if finish or not flow.has_arena:
        is_in_place = finish or isinstance(callee, Closure)
        run = functools.partial(_run_body, frame, finish=finish)
        return run(given) if is_in_place else functions.call(flow, callee, given, run)
    with contextlib.suppress(Unfit):
        return routines.call(flow, callee, frame, given, _run_apart)
    start, result = flow.emitted, _run_body(frame, given)
    routines.note_cost(flow, node, flow.emitted - start)
    return result


def _frame_for(flow: Flow, callee: Any) -> tuple[Frame, dict[str, Any]]:
    """Also gives its defaults."""
    if isinstance(callee, Closure):
        parent = callee.frame
        return Frame(flow, callee.node, parent.source, parent.function, parent), callee.defaults
    node, source = parsing.parse(callee)
    names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
    defaults = dict(zip(reversed(names), reversed(callee.__defaults__ or ()), strict=False))
    return Frame(flow, node, source, callee), defaults | (callee.__kwdefaults__ or {})


def _run_apart(flow: Flow, callee: Any, values: dict[str, Any], finish: Callable[[Any], object]) -> None:
    _run_body(_frame_for(flow, callee)[0], values, finish)


def _run_body(frame: Frame, values: dict[str, Any], finish: Callable[[Any], object] | None = None) -> Any:
    flow, node = frame.flow, frame.node

    def body(end: control.Join) -> None:
        frame.on_return = finish or end.jump
        if flow.has_arena:
            closures.open_scope(frame)
        for name, value in values.items():
            frame.bind(name, value)
        statements.run(frame, node.body)
        if finish:
            frame.at(node.body[-1], finish, None)
            raise Halt

    own = routines.identity_of(node, values)
    if frame.is_shown and flow.path.count(own) > _DEEPEST:
        what = "a generator" if flow.has_arena else "a policy's function"
        raise Refusal(f"`{node.name}` calls itself, which {what} cannot; use a loop, with a list for a stack")
    with flow.further(own, flow.site, flow.node):
        result = control.region(flow, body)
    frame.forget()
    return result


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
        make = constants.new_dict if frame.is_shown else constants.followed_dict
        given[node.args.kwarg.arg] = make(flow, given.get(node.args.kwarg.arg, {}))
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
