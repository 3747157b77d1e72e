"""What `math` and the builtins offer for single numbers that is built from simpler functions."""

import math
from operator import index
from typing import Any

import numpy as np

from vecsim.translator.frontend.calling.registry import translated
from vecsim.translator.library.prelude.directives import is_single, refuse

_MOST_DIGITS = 38  # of a power of ten that is an exact int


@translated(math.dist)
def dist(one: Any, other: Any, /) -> float:
    if len(one) != len(other):
        raise ValueError("both points must have the same number of dimensions")
    gaps = np.subtract(np.asarray(one, float), np.asarray(other, float))
    if gaps.ndim != 1:
        refuse("a point is a sequence of numbers")
    return float(np.linalg.norm(gaps)) if is_single() else length(gaps)


def length(vector: Any) -> float:
    """Sums the squares in twice the precision, so that a length that a double holds comes out exactly."""
    largest, high, low = 0.0, 0.0, 0.0
    for value in vector:
        largest = max(largest, abs(float(value)))
    scale = 2.0**-600 if largest > 2.0**300 else 2.0**600 if largest < 2.0**-300 else 1.0
    for value in vector:
        square, error = _square(float(value) * scale)
        high, lost = _add(high, square)
        low += error + lost
    if math.isinf(largest) or not high > 0:
        return largest if math.isinf(largest) else high
    root = math.sqrt(high)
    square, error = _square(root)
    return (root + (high - square - error + low) / (2 * root)) / scale


def _add(one: float, other: float) -> tuple[float, float]:
    """Gives the rounded sum and its error."""
    total = one + other
    return total, other - (total - one) if abs(one) >= abs(other) else one - (total - other)


def _square(x: float) -> tuple[float, float]:
    """Gives the rounded square and its error, by Dekker's splitting into halves whose products are exact."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    low = x - high
    return x * x, high * high - x * x + 2 * high * low + low * low


@translated(math.isclose)
def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    a, b, rel_tol, abs_tol = float(a), float(b), float(rel_tol), float(abs_tol)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    return abs(a - b) <= abs(rel_tol * a) or abs(a - b) <= abs(rel_tol * b) or abs(a - b) <= abs_tol


@translated(math.fsum)
def fsum(items: Any, /) -> float:
    """Follows Shewchuk. The exact sum so far is that of a few doubles, from small to large, with no bits in
    common. They take the places of the values that have been added.
    """
    if is_single():
        return float(sum(items, 0.0))
    parts = np.array([float(item) for item in items])
    count, infinities, special = 0, 0.0, 0.0
    for place in range(len(parts)):
        value, kept = float(parts[place]), 0
        if not math.isfinite(value):
            special += value
            infinities += value if math.isinf(value) else 0.0
            count = 0
            continue
        for part in range(count):
            value, error = _add(value, float(parts[part]))
            if error:
                parts[kept] = error
                kept += 1
        if not math.isfinite(value):
            raise OverflowError("intermediate overflow in fsum")
        parts[kept] = value
        count = kept + (value != 0)
    if math.isnan(infinities):
        raise ValueError("-inf + inf in fsum")
    return special or _rounded_sum(parts[:count])


def _rounded_sum(parts: Any) -> float:
    total = 0.0
    for place in reversed(range(len(parts))):
        total, error = _add(total, float(parts[place]))
        if error:
            # If that was a tie, a smaller part with the error's sign breaks it the other way.
            if place and (error < 0) == (parts[place - 1] < 0) and total + 2 * error - total == 2 * error:
                total += 2 * error
            break
    return total


@translated(math.modf)
def modf(x: float, /) -> tuple[float, float]:
    x = float(x)
    whole = float(np.trunc(x))
    fraction = 0.0 if math.isinf(x) else x - whole
    return fraction if is_single() else math.copysign(fraction, x), whole


@translated("number.is_integer()")
def is_integer(x: float, /) -> bool:
    return not isinstance(x, float | np.floating) or (math.isfinite(x) and bool(np.floor(x) == x))


@translated(math.gcd)
def gcd(*integers: int) -> int:
    result = 0
    for integer in integers:
        other = abs(index(integer))
        while other:
            result, other = other, result % other
    return result


@translated(math.lcm)
def lcm(*integers: int) -> int:
    result = 1
    for integer in integers:
        result = result // max(1, gcd(result, integer)) * abs(index(integer))
    return result


@translated(math.isqrt)
def isqrt(n: int, /) -> int:
    if (n := index(n)) < 0:
        raise ValueError("a negative number has no square root")
    square, root = np.uint64(n), np.uint64(0)
    for bit in range((min(64, n.bit_length()) - 1) // 2, -1, -1):
        if (larger := root | np.uint64(1) << bit) * larger <= square:
            root = larger
    return int(root)


@translated(math.factorial)
def factorial(n: int, /) -> int:
    if (n := index(n)) < 0:
        raise ValueError("a negative number has no factorial")
    return math.prod(range(2, n + 1))


@translated(math.comb)
def comb(n: int, k: int, /) -> int:
    n, k = index(n), index(k)
    if n < 0 or k < 0:
        raise ValueError("n and k must not be negative")
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways


@translated(pow)
def pow_(base: Any, exp: Any, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    if not (isinstance(base, int) and isinstance(exp, int) and isinstance(mod, int)):
        raise TypeError("with a modulus, `pow` takes Python's ints")
    if mod == 0:
        raise ValueError("the modulus must not be 0")
    size = abs(mod)
    result, square = 1, base % size if exp >= 0 else _inverse(base % size, size)
    for bit in range(abs(exp).bit_length()):
        result = result * square % size if abs(exp) >> bit & 1 else result
        square = square * square % size
    return result % mod


def _inverse(number: int, modulus: int) -> int:
    """Follows Euclid. Each remainder is its factor times the number."""
    rest, next_rest, factor, next_factor = modulus, number, 0, 1
    while next_rest:
        times = rest // next_rest
        rest, next_rest = next_rest, rest % next_rest
        factor, next_factor = next_factor, (factor - times * next_factor) % modulus
    if rest != 1:
        raise ValueError("the base has no inverse for this modulus")
    return factor


def round_integer(number: Any, ndigits: int) -> Any:
    """Halves go to the even side."""
    if ndigits >= 0:
        return number
    unit = 10 ** min(max(0, -ndigits), _MOST_DIGITS)
    count, rest = divmod(number, unit)
    return (count + (rest + count % 2 > unit - rest)) * unit
