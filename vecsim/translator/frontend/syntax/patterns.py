"""The patterns of `match`. A path on which one does not fit jumps to `miss`."""

import ast
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes, comparing, subscripts
from vecsim.translator.frontend.arena import dispatch
from vecsim.translator.frontend.syntax.expressions import evaluate
from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source import scopes
from vecsim.translator.values import constants, control
from vecsim.translator.values.control import Join
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Choice, Maybe
from vecsim.translator.values.numeric import scalars

Captures = dict[str, Any]
_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


def require(flow: Flow, holds: Any, miss: Join) -> None:
    control.branch(flow, scalars.negation(holds), miss.jump, lambda: None)


def is_test(pattern: ast.pattern) -> bool:
    """Whether it only compares the subject with values."""
    if isinstance(pattern, ast.MatchOr):
        return all(map(is_test, pattern.patterns))
    is_wildcard = isinstance(pattern, ast.MatchAs) and pattern.name is None
    return is_wildcard or isinstance(pattern, ast.MatchValue | ast.MatchSingleton)


def test(frame: Frame, subject: Any, pattern: ast.pattern) -> Any:
    flow = frame.flow
    match pattern:
        case ast.MatchValue(value):
            return comparing.truth(flow, comparing.compare(flow, "==", subject, evaluate(frame, value)))
        case ast.MatchSingleton(value):
            return comparing.identical(flow, subject, value)
        case ast.MatchOr(options):
            return functools.reduce(scalars.either, [test(frame, subject, option) for option in options])
    return True


def fit(frame: Frame, subject: Any, pattern: ast.pattern, miss: Join) -> Captures:
    """The names are bound only once the whole pattern has fitted, so this gives their values."""
    flow, names = frame.flow, sorted(scopes.bound_names([pattern]))

    def values(subject: Any, pattern: ast.pattern = pattern, miss: Join = miss) -> tuple[Any, ...]:
        return tuple(map(fit(frame, subject, pattern, miss).get, names))

    def first_of(options: list[ast.pattern], end: Join) -> tuple[Any, ...]:
        for option in options[:-1]:
            control.region(flow, lambda other: end.jump(values(subject, option, other)))  # noqa: B023
        return values(subject, options[-1])

    if is_test(pattern):
        require(flow, test(frame, subject, pattern), miss)
        return {}
    match pattern:
        case ast.MatchAs(inner, str(name)):
            return (fit(frame, subject, inner, miss) if inner else {}) | {name: subject}
        case ast.MatchOr(options):
            found = control.region(flow, functools.partial(first_of, options))
        case _ if isinstance(subject, Maybe):
            found = control.branch(
                flow, subject.is_there, lambda: values(subject.value), lambda: values(None)
            )
        case _ if variant := dispatch.split(flow, subject):
            found = control.each(flow, variant, values)
        case _ if isinstance(subject, Choice):
            found = control.distribute(flow, subject, values)
        case ast.MatchSequence(parts):
            return _of_sequence(frame, subject, parts, miss)
        case ast.MatchMapping():
            return _of_mapping(frame, subject, pattern, miss)
        case ast.MatchClass():
            return _of_class(frame, subject, pattern, miss)
    return dict(zip(names, found, strict=True))


def _of_sequence(frame: Frame, subject: Any, parts: list[ast.pattern], miss: Join) -> Captures:
    flow, captures = frame.flow, Captures()
    require(flow, flow.call(isinstance, subject, Sequence), miss)
    require(flow, not isinstance(subject, str | bytes | bytearray), miss)
    star = next((place for place, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
    symbol, count = ("==", len(parts)) if star is None else (">=", len(parts) - 1)
    require(flow, scalars.compare(symbol, flow.call(len, subject), count), miss)
    for place, part in enumerate(parts):
        if not isinstance(part, ast.MatchStar):
            index = place if star is None or place < star else place - len(parts)
            captures |= fit(frame, flow.keep(subscripts.get(flow, subject, index)), part, miss)
        elif part.name:
            rest = subscripts.get(flow, subject, slice(place, place - count or None))
            captures[part.name] = flow.call(list, rest)
    return captures


def _of_mapping(frame: Frame, subject: Any, pattern: ast.MatchMapping, miss: Join) -> Captures:
    flow, captures = frame.flow, Captures()
    require(flow, flow.call(isinstance, subject, Mapping), miss)
    keys = [evaluate(frame, key) for key in pattern.keys]
    for key, part in zip(keys, pattern.patterns, strict=True):
        require(flow, comparing.contains(flow, subject, key), miss)
        captures |= fit(frame, flow.call(attributes.get(flow, subject, "get"), key), part, miss)
    if pattern.rest:
        entries = constants.entries(flow, flow.call(dict, subject))
        rest = {key: value for key, value in entries.items() if key not in keys}
        captures[pattern.rest] = constants.new_dict(flow, rest)
    return captures


def _of_class(frame: Frame, subject: Any, pattern: ast.MatchClass, miss: Join) -> Captures:
    flow, kind, captures = frame.flow, evaluate(frame, pattern.cls), Captures()
    require(flow, flow.call(isinstance, subject, kind), miss)
    names = getattr(kind, "__match_args__", (None,) * issubclass(kind, _MATCH_THEMSELVES))
    if len(pattern.patterns) > len(names):
        raise Refusal(f"{kind.__name__} takes {len(names)} patterns by position; name the attributes")
    parts = zip(
        (*names[: len(pattern.patterns)], *pattern.kwd_attrs),
        (*pattern.patterns, *pattern.kwd_patterns),
        strict=True,
    )
    for name, part in parts:
        value = subject if name is None else attributes.find(flow, subject, name)
        require(flow, value is not UNBOUND, miss)
        captures |= fit(frame, value, part, miss)
    return captures
