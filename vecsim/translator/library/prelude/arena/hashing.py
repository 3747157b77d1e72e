"""Hashes. Where Python's own is the same in every process, ours equals it, and is then called exact."""

import dataclasses
import enum
import math
import zlib
from typing import Any

import numpy as np

from vecsim.translator.library.prelude.arena.primitives import folded, for_each, instead_of, serial
from vecsim.translator.library.prelude.directives import in_any_order, is_known
from vecsim.translator.source.authors import is_foreign, is_generated
from vecsim.translator.source.fingerprints import label_of
from vecsim.translator.values.heap import member_of

Hash = tuple[int, bool]  # of 64 bits, and whether it is exact
_64, _MODULUS = 2**64 - 1, 2**61 - 1
_PRIMES = 11400714785074694791, 14029467366897019727, 2870177450012600261  # of xxHash, which tuples use


def hash_of(value: Any) -> Hash:
    return for_each(_of_one_kind, value)  # type: ignore[no-any-return]


def _of_one_kind(value: Any) -> Hash:
    way = folded(_way_for, type(value))
    if way == "tuple":
        return _of_tuple(value)
    if way == "fields":
        return _of_tuple(tuple(getattr(value, name) for name in folded(_hashed_fields, type(value))))
    if way == "own":
        return _of_int(int(value.__hash__()))[0], False
    if way == "none":
        raise TypeError("this is of a type that cannot be a key")
    if way == "integer":
        return _of_int(int(value))
    if way == "float":
        return _of_float(float(value))
    if way == "text":
        return (
            folded(of_codes, folded(_codes_of, value)) if is_known(value) else of_codes(value.codes())
        ), False
    if way == "set":
        return sum(hash_of(item)[0] for item in in_any_order(value)) * _PRIMES[0] & _64, False
    return folded(_of_label, value) if is_known(value) else serial(value), False


def _way_for(kind: type) -> str:
    method = member_of(kind, "__hash__")
    if method is None:
        return "none"
    if is_generated(method):
        return "fields"
    if callable(method) and not is_foreign(method) and hasattr(method, "__code__"):
        return "own"
    ways = {
        "integer": int | np.integer | np.bool_,
        "float": float | np.floating,
        "text": str,
        "tuple": tuple,
        "set": frozenset,
    }
    return next((way for way, base in ways.items() if issubclass(kind, base)), "identity")


def _hashed_fields(kind: Any) -> tuple[str, ...]:
    return tuple(
        each.name for each in dataclasses.fields(kind) if (each.compare if each.hash is None else each.hash)
    )


def _codes_of(text: str) -> tuple[int, ...]:
    return tuple(map(ord, text.value if isinstance(text, enum.Enum) else text))


def _of_label(value: Any) -> int:
    return zlib.crc32(label_of(value).encode())


def _of_int(number: int) -> Hash:
    rest = abs(number) if abs(number) < _MODULUS else abs(number) % _MODULUS
    return (rest if number >= 0 else -max(rest, 2) if rest else 0) & _64, True


def _of_float(number: float) -> Hash:
    if math.isnan(number):
        raise ValueError("compiled rules cannot tell whether two NaNs are one key")
    if not abs(number) < 2.0**63:
        return 0, False
    if number == (whole := int(number)):
        return _of_int(whole)
    return whole + int((number - whole) * 2.0**53) & _64, False


def _of_tuple(items: Any) -> Hash:
    total, is_exact = _PRIMES[2], True
    for item in items:
        own, is_own_exact = hash_of(item)
        total = total + own * _PRIMES[1] & _64
        total, is_exact = (total << 31 | total >> 33) * _PRIMES[0] & _64, is_exact and is_own_exact
    total = total + (len(items) ^ _PRIMES[2] ^ 3527539) & _64
    return 1546275796 if total == _64 else total, is_exact


def of_codes(codes: Any) -> int:
    total = 0
    for code in codes:
        total = (total + int(code) + 1) * 0x9E3779B1 & 2**32 - 1
    return total


@instead_of(hash)
def _hash(value: Any, /) -> int:
    return (hash_of(value)[0] + 2**63 & _64) - 2**63


def digest(hashed: int) -> int:
    """Gives 30 bits that depend on all of it."""
    return (hashed * 0x9E3779B97F4A7C15 & _64) >> 34
