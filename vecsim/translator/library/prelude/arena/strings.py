"""A string that the rules have put together is a sequence of code points."""

import math
import operator
import re
import string
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from vecsim.translator.frontend.calling.registry import shared
from vecsim.translator.library.prelude.arena.primitives import (
    at,
    folded,
    for_each,
    growing,
    instead_of,
    model,
    put,
    repeated,
    span,
)
from vecsim.translator.library.prelude.directives import is_known, refuse
from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.values.heap import member_of

_SPACES = (9, 10, 11, 12, 13, 28, 29, 30, 31, 32)
_SPEC = re.compile(r"(?:(.)?([<>^=]))?([-+ ]?)(0?)(\d*)(?:\.(\d+))?([dsf]?)", re.DOTALL)
_PERCENT = re.compile(r"%([-+0]?)(\d*(?:\.\d+)?)(.?)", re.DOTALL)
_NOT_ASCII = "compiled rules know the case and the class only of ASCII's characters"
_MOST_DECIMALS = 15
_IN_FLOATS = tuple(code | 32 for code in b"+-_einfatyn")  # as in `1e-3`, `infinity` and `nan`


def text(value: Any) -> Any:
    """Gives a String for any kind of string. This has a compiled meaning of its own."""
    return value


@model(str)
class String:
    of = staticmethod(text)

    def __len__(self) -> int:
        raise NotImplementedError

    def codes(self) -> Iterator[int]:
        for place in range(len(self)):
            yield at(self, place)

    def __iter__(self) -> Iterator[Any]:
        for place in range(len(self)):
            yield _part(self, place, 1)

    def __reversed__(self) -> Any:
        return iter(self[::-1])

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.sliced(self, key.start, key.stop, key.step)
        if not -len(self) <= (place := operator.index(key)) < len(self):
            raise IndexError("string index out of range")
        return _part(self, place % len(self), 1)

    @staticmethod
    def sliced(whole: Any, start: Any, stop: Any, step: Any) -> Any:
        return _part(text(whole), *span(len(whole), start, stop, step))

    def __eq__(self, other: Any) -> Any:
        return (
            len(self) == len(other) and not _order(self, text(other))
            if isinstance(other, str)
            else NotImplemented
        )

    def __lt__(self, other: Any) -> Any:
        return _order(self, text(other)) < 0 if isinstance(other, str) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return _order(self, text(other)) <= 0 if isinstance(other, str) else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return _order(self, text(other)) > 0 if isinstance(other, str) else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return _order(self, text(other)) >= 0 if isinstance(other, str) else NotImplemented

    def __contains__(self, part: Any) -> bool:
        return self.find(part) >= 0

    def __rmul__(self, count: Any) -> Any:
        return self.repeated(self, count)

    def __int__(self) -> int:
        digits = self.strip()
        first, total = int(digits.startswith(("-", "+"))), 0
        if not digits[first:].replace("_", "").isdigit() or "__" in "_" + digits[first:] + "_":
            raise ValueError("this string is no integer")
        for code in digits[first:].replace("_", "").codes():
            if total >= 2**59:
                raise ValueError("compiled rules read an int of at most 18 digits")
            total = 10 * total + code - 48
        return -total if digits.startswith("-") else total

    def __float__(self) -> float:
        """Both numbers of the quotient are exact, so it is rounded as the decimal would be."""
        whole, _, decimals = self.strip().partition(".")
        first = int(whole.startswith(("-", "+")))
        if not (digits := whole[first:] + decimals).isdigit() or len(digits) > _MOST_DECIMALS:
            if all(48 <= code <= 57 or code | 32 in _IN_FLOATS for code in digits.codes()) and len(digits):
                raise ValueError("compiled rules read a float of at most 15 digits, with no exponent")
            raise ValueError("this string is no float")
        size = int(digits) / 10 ** min(len(decimals), _MOST_DECIMALS)
        return -size if whole.startswith("-") else size  # type: ignore[no-any-return]

    def partition(self, sep: Any, /) -> Any:
        parts = self.split(sep, 1)
        return (parts[0], text(sep), parts[1]) if len(parts) > 1 else (self, text(""), text(""))

    def rsplit(self, sep: Any = None, maxsplit: int = -1) -> Any:
        parts = self[::-1].split(None if sep is None else text(sep)[::-1], maxsplit)
        return [part[::-1] for part in reversed(parts)]

    def removeprefix(self, start: Any, /) -> Any:
        return self[len(start) :] if self.startswith(start) else self

    def removesuffix(self, end: Any, /) -> Any:
        return self[: len(self) - len(end)] if self.endswith(end) else self

    def isupper(self) -> bool:
        return bool(self == self.upper() and self != self.lower())

    def islower(self) -> bool:
        return bool(self == self.lower() and self != self.upper())

    def zfill(self, width: int, /) -> Any:
        first = int(self.startswith(("-", "+")))
        return self[:first] + self[first:].rjust(width - first, "0")

    def find(self, part: Any, start: Any = None, stop: Any = None, /) -> int:
        first, count, _ = span(len(self), start, stop, None)
        return (
            -1 if start is not None and start > len(self) else _found(self, text(part), first, first + count)
        )

    def index(self, part: Any, start: Any = None, stop: Any = None, /) -> int:
        if (place := self.find(part, start, stop)) < 0:
            raise ValueError("substring not found")
        return place

    def count(self, part: Any, /) -> int:
        return len(self.split(part)) - 1 if len(part) else len(self) + 1

    def startswith(self, starts: Any, /) -> bool:
        return any(_found(self, text(each), 0, min(len(each), len(self))) == 0 for each in _several(starts))

    def endswith(self, ends: Any, /) -> bool:
        return any(
            _found(self, text(each), max(len(self) - len(each), 0), len(self)) >= 0 for each in _several(ends)
        )

    def split(self, sep: Any = None, maxsplit: int = -1) -> Any:
        parts, start = growing(), 0
        if sep is None:
            rest = self.lstrip()
            while len(rest):
                while start < len(rest) and (len(parts) == maxsplit or not _is_space(at(rest, start))):
                    start += 1
                parts.append(_part(rest, 0, start))
                rest, start = rest[start:].lstrip(), 0
            return parts
        if not len(sep):
            raise ValueError("empty separator")
        while len(parts) != maxsplit and (place := _found(self, text(sep), start, len(self))) >= 0:
            parts.append(_part(self, start, place - start))
            start = place + len(sep)
        parts.append(_part(self, start, len(self) - start))
        return parts

    def replace(self, old: Any, new: Any, count: int = -1, /) -> Any:
        if not len(old):
            raise ValueError("compiled rules cannot replace an empty string")
        return text(new).join(self.split(old, count))

    def join(self, parts: Any, /) -> Any:
        if isinstance(parts, tuple) and is_known(len(parts)):
            made = text("")
            for place, part in enumerate(parts):
                made = _sum(_sum(made, self) if place else made, text(part))
            return made
        listed = growing()
        for part in parts:
            listed.append(text(part))
        return _joined(self, listed)

    def _stripped(self, marks: Any, is_left: bool, is_right: bool) -> Any:
        def goes(code: int) -> bool:
            return _is_space(code) if marks is None else code in text(marks).codes()

        start, stop = 0, len(self)
        while is_left and start < stop and goes(at(self, start)):
            start += 1
        while is_right and start < stop and goes(at(self, stop - 1)):
            stop -= 1
        return _part(self, start, stop - start)

    def strip(self, marks: Any = None, /) -> Any:
        return self._stripped(marks, True, True)

    def lstrip(self, marks: Any = None, /) -> Any:
        return self._stripped(marks, True, False)

    def rstrip(self, marks: Any = None, /) -> Any:
        return self._stripped(marks, False, True)

    def lower(self) -> Any:
        return _shifted(self, 65, 32)

    def upper(self) -> Any:
        return _shifted(self, 97, -32)

    def capitalize(self) -> Any:
        return self[:1].upper() + self[1:].lower()

    def isdigit(self) -> bool:
        return len(self) > 0 and all(48 <= _ascii(code) <= 57 for code in self.codes())

    def isalpha(self) -> bool:
        return len(self) > 0 and all(97 <= _ascii(code) | 32 <= 122 for code in self.codes())

    def ljust(self, width: int, fill: Any = " ", /) -> Any:
        return self + text(fill) * (width - len(self))

    def rjust(self, width: int, fill: Any = " ", /) -> Any:
        return text(fill) * (width - len(self)) + self

    # The interpreter calls these for the operators and functions that make a string.

    @staticmethod
    def added(left: Any, right: Any) -> Any:
        return _sum(text(left), text(right))

    @staticmethod
    def repeated(part: Any, count: Any) -> Any:
        part = text(part)
        made = repeated(0, len(part) * max(operator.index(count), 0), str)
        for place in range(len(made)):
            put(made, place, at(part, place % len(part)))
        return made

    @staticmethod
    def interpolated(template: Any, values: Any) -> Any:
        return for_each(lambda own: _filled(folded(_percent_fields, own), _several(values), {}), template)

    @staticmethod
    def call(owner: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Of a method, or without an owner, of a builtin."""
        if owner is None:
            return _BUILTINS[name](*arguments)
        if name == "format":
            return for_each(lambda own: _filled(folded(_brace_fields, own), arguments, keywords), owner)
        return getattr(text(owner), name)(*arguments, **keywords)


def _several(value: Any) -> Any:
    return value if isinstance(value, tuple) else (value,)


def _ascii(code: int) -> int:
    if code > 127:
        raise ValueError(_NOT_ASCII)
    return code


def _is_space(code: int) -> bool:
    return _ascii(code) in _SPACES


@shared
def _part(whole: Any, start: int, count: int, step: int = 1) -> Any:
    made = repeated(0, count, str)
    for place in range(len(made)):
        put(made, place, at(whole, start + place * step))
    return made


@shared
def _sum(one: Any, other: Any) -> Any:
    made = repeated(0, len(one) + len(other), str)
    for place in range(len(made)):
        put(made, place, at(one, place) if place < len(one) else at(other, place - len(one)))
    return made


@shared
def _joined(separator: Any, parts: Any) -> Any:
    made, end = (
        repeated(0, max(sum(len(each) + len(separator) for each in parts) - len(separator), 0), str),
        0,
    )
    for number, part in enumerate(parts):
        for piece, count in ((separator, len(separator) if number else 0), (part, len(part))):
            for place in range(count):
                put(made, end, at(piece, place))
                end += 1
    return made


@shared
def _order(one: Any, other: Any) -> int:
    for place in range(min(len(one), len(other))):
        if difference := at(one, place) - at(other, place):
            return difference  # type: ignore[no-any-return]
    return len(one) - len(other)


@shared
def _found(whole: Any, part: Any, start: int, stop: int) -> int:
    for first in range(start, stop - len(part) + 1):
        if all(at(whole, first + place) == at(part, place) for place in range(len(part))):
            return first
    return -1


def _shifted(whole: Any, first: int, by: int) -> Any:
    made = _part(whole, 0, len(whole))
    for place, code in enumerate(whole.codes()):
        put(made, place, code + by if first <= _ascii(code) < first + 26 else code)
    return made


# Formatting


class Spec(NamedTuple):
    fill: str
    align: str
    sign: str
    width: int
    decimals: int | None
    kind: str


def _spec_of(spec: str) -> Spec | None:
    if not (found := _SPEC.fullmatch(spec)):
        return None
    fill, align, sign, zero, width, decimals, kind = found.groups("")
    own = Spec(
        fill or zero or " ",
        align or "=" * bool(zero),
        sign.strip("-"),
        int(width or 0),
        int(decimals) if decimals else 6 if kind == "f" else None,
        kind,
    )
    return own if (own.decimals is None or kind == "f") and (own.decimals or 0) <= _MOST_DECIMALS else None


def _percent_fields(template: str) -> tuple[Any, ...]:
    """Gives each constant part, and each field as its key, its conversion and its format."""
    fields, end, count = list[Any](), 0, 0
    for found in _PERCENT.finditer(template):
        flag, size, kind = found.groups()
        align = "<" if flag == "-" else flag if kind in "dif" and flag else ">"
        spec = align.replace("+", ">+") + size + {"i": "d", "s": "", "r": ""}.get(kind, kind)
        fields += template[end : found.start()], "%" if kind == "%" else (count, kind.replace("i", "d"), spec)
        end, count = found.end(), count + (kind != "%")
    return (*fields, template[end:])


def _brace_fields(template: str) -> tuple[Any, ...]:
    fields, count = list[Any](), 0
    for part, name, spec, conversion in string.Formatter().parse(template):
        fields.append(part)
        if name is not None:
            fields.append((int(name) if name.isdigit() else name or count, conversion or "", spec))
            count += not name
    return tuple(fields)


def _filled(fields: Any, values: Any, named: Any) -> Any:
    made = text("")
    for field in fields:
        if isinstance(field, tuple):
            key, conversion, spec = field
            value = values[key] if isinstance(key, int) else named[key]
            value = str(value) if conversion == "s" else repr(value) if conversion == "r" else value
            made += format(int(value) if conversion == "d" else value, spec)
        elif field:
            made += field
    return made


def _format(value: Any, spec: Any = "") -> Any:
    return for_each(
        lambda own: text(format(own, spec) if is_known((own, spec)) else _formatted(own, spec)), value
    )


def _formatted(value: Any, given: Any) -> Any:
    if folded(_is_own, type(value), "__format__"):
        return value.__format__(given)
    if not is_known(given) or (spec := folded(_spec_of, given)) is None:
        refuse("this format is not compiled; use a constant width, `d`, `s`, or `f` with up to 15 decimals")
    if not given:
        return _str(value)
    if isinstance(value, str) and spec.kind in ("", "s"):
        return _padded(text(""), value, spec, "<")
    is_whole = isinstance(value, int | np.integer)
    if spec.kind == "f" and (is_whole or isinstance(value, float | np.floating)):
        sign, digits = math.copysign(1, value) < 0, _decimal(abs(float(value)), spec.decimals)
    elif is_whole and spec.kind in ("", "d"):
        sign, digits = value < 0, _digits(abs(int(value)), 1)
    else:
        refuse("this value is not compiled in this format")
    return _padded(text("-" if sign else spec.sign), digits, spec, ">")


def _padded(sign: Any, body: Any, spec: Spec, usual: str) -> Any:
    if not spec.width:
        return sign + body
    align, room = spec.align or usual, max(spec.width - len(sign) - len(body), 0)
    before = 0 if align == "<" else room // 2 if align == "^" else room
    padding = text(spec.fill) * before
    return (sign + padding if align == "=" else padding + sign) + body + text(spec.fill) * (room - before)


@shared
def _digits(number: int, least: int) -> Any:
    count, rest = 0, number
    while rest or count < least:
        count, rest = count + 1, rest // 10
    made = repeated(0, count, str)
    for place in range(len(made) - 1, -1, -1):
        put(made, place, 48 + number % 10)
        number //= 10
    return made


def _decimal(number: float, decimals: Any) -> Any:
    """Rounds the exact value, with a tie to the even digit, as Python does."""
    if not number < 2.0**63:
        raise ValueError("compiled rules format a float only within ±2^63")
    whole, shift = int(number), 0
    rest = number - whole
    while rest != math.floor(rest) and shift < 120:
        rest, shift = 2 * rest, shift + 1
    scaled = min(int(rest), 2**53) * 10**decimals
    part, lost = scaled >> shift, 2 * (scaled & (1 << shift) - 1)
    part += lost > 1 << shift or (lost == 1 << shift and (part if decimals else whole) % 2 == 1)
    whole, part = whole + (part >= 10**decimals), part % 10**decimals
    return _digits(whole, 1) + "." + _digits(part, decimals) if decimals else _digits(whole, 1)


def _is_own(kind: type, name: str) -> bool:
    method = member_of(kind, name)
    return isinstance(method, types.FunctionType) and not (is_foreign(method) or is_generated(method))


def _str(value: Any = "") -> Any:
    return for_each(lambda own: text(str(own) if is_known(own) else _spelled(own, False)), value)


def _repr(value: Any) -> Any:
    return for_each(lambda own: text(repr(own) if is_known(own) else _spelled(own, True)), value)


def _spelled(value: Any, is_repr: bool) -> Any:
    if not is_repr and folded(_is_own, type(value), "__str__"):
        return value.__str__()
    if folded(_is_own, type(value), "__repr__"):
        return value.__repr__()
    if isinstance(value, BaseException) and not is_repr and not isinstance(value, KeyError):
        return _str(value.args[0] if len(value.args) == 1 else value.args or "")
    if isinstance(value, str) and not is_repr:
        return value
    if type(value) is bool or (isinstance(value, np.bool_) and not is_repr):
        return "True" if value else "False"
    if type(value) is int or isinstance(value, np.integer):
        digits = text("-" if value < 0 else "") + _digits(abs(int(value)), 1)
        return (
            "np." + type(value).__name__ + "(" + digits + ")"
            if is_repr and type(value) is not int
            else digits
        )
    if type(value) is tuple or type(value) is list:
        inner = text(", ").join(_repr(each) for each in value)
        return (
            "[" + inner + "]"
            if type(value) is list
            else "(" + inner + text("," if len(value) == 1 else "") + ")"
        )
    refuse(
        "compiled rules spell ints, bools, strings, tuples and lists of those, "
        "and floats in a format such as `.2f`"
    )


@instead_of(chr)
def _chr(code: Any, /) -> Any:
    if is_known(code):
        return folded(chr, code)
    if not 0 <= code < 0x110000:
        raise ValueError("chr() arg not in range(0x110000)")
    return repeated(int(code), 1, str)


@instead_of(ord)
def _ord(letter: Any, /) -> int:
    return for_each(_code_of, letter)  # type: ignore[no-any-return]


def _code_of(letter: Any) -> int:
    if len(letter) != 1:
        raise TypeError("ord() expected a character")
    return folded(ord, letter) if is_known(letter) else at(letter, 0)  # type: ignore[no-any-return]


def _unspelled(*arguments: Any) -> None:
    refuse("this function is compiled only for constants")


_BUILTINS = {
    "str": _str,
    "repr": _repr,
    "format": _format,
    **{each.__name__: _unspelled for each in (ascii, bin, hex)},
}


def encode(whole: Any, row: Any) -> None:
    """Writes it into an array of zeros, as UTF-8."""
    end = 0
    for code in whole.codes():
        more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
        if end + more >= len(row):
            raise ValueError("this string has outgrown its compiled output; give its space a `max_length`")
        row[end] = (0xFF00 >> more + 1 if more else 0) + (code >> 6 * more) & 255
        for place in range(1, more + 1):
            row[end + place] = 0x80 | code >> 6 * (more - place) & 63
        end += more + 1
