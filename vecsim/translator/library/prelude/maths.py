"""What `math` offers that is built from simpler functions."""

import math
from typing import Any

import numpy as np

from vecsim.translator.frontend.registry import translated


@translated(math.dist)
def dist(one: Any, other: Any) -> float:
    return float(np.linalg.norm(np.subtract(one, other)))


@translated(math.isclose)
def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(float(a) - float(b))
    return bool(a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


@translated(math.fsum)
def fsum(items: Any) -> float:
    return float(sum(items, 0.0))


@translated(math.modf)
def modf(x: float) -> tuple[float, float]:
    whole = float(np.trunc(x))
    return 0.0 if math.isinf(x) else x - whole, whole


@translated("number.is_integer()")
def is_integer(x: float) -> bool:
    return math.isfinite(x) and bool(np.floor(x) == x)


@translated(math.gcd)
def gcd(*integers: int) -> int:
    result = 0
    for integer in integers:
        other = abs(int(integer))
        while other:
            result, other = other, result % other
    return result


@translated(math.lcm)
def lcm(*integers: int) -> int:
    result = 1
    for integer in integers:
        result = abs(result // max(1, gcd(result, integer)) * int(integer))
    return result


@translated(math.isqrt)
def isqrt(n: int) -> int:
    if n < 0:
        raise ValueError("a negative number has no square root")
    root = 0
    for bit in range(15, -1, -1):
        if (larger := root | 1 << bit) <= n // larger:
            root = larger
    return root


@translated(math.factorial)
def factorial(n: int) -> int:
    if n < 0:
        raise ValueError("a negative number has no factorial")
    return math.prod(range(2, n + 1))


@translated(math.comb)
def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("n and k must not be negative")
    ways = np.int64(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return int(ways)


@translated(pow)
def pow_(base: Any, exp: Any, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    if exp < 0:
        raise ValueError("compiled, `pow` with a modulus takes no negative exponent")
    result, square = np.int64(1) % mod, np.int64(base) % mod
    while exp:
        result = result * square % mod if exp & 1 else result
        square, exp = square * square % mod, exp >> 1
    return int(result)


def round_integer(number: Any, ndigits: int) -> Any:
    """Halves go to the even side."""
    if ndigits >= 0:
        return number
    unit = 10**-ndigits
    count, rest = divmod(number, unit)
    return (count + (2 * rest + count % 2 > unit)) * unit
