"""The methods by which NumPy draws counts, of which `uniform` gives each number from 0 to 1."""

import math
from collections.abc import Callable

Uniform = Callable[[], float]


def poisson(uniform: Uniform, mean: float) -> int:
    if mean >= 10:
        return _large_poisson(uniform, mean)
    count, product, least = 0, 1.0, math.exp(-mean)
    while mean and (product := product * uniform()) > least:
        count += 1
    return count


def _large_poisson(uniform: Uniform, mean: float) -> int:
    """Hörmann's transformed rejection."""
    b = 0.931 + 2.53 * math.sqrt(mean)
    a, hat, squeeze = -0.059 + 0.02483 * b, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)
    while True:
        across, height = uniform() - 0.5, uniform()
        if (margin := 0.5 - abs(across)) < 0.013 and height > margin:
            continue
        count = math.floor((2 * a / margin + b) * across + mean + 0.43)
        if margin >= 0.07 and height <= squeeze:
            return count
        if count >= 0 and (
            not height
            or math.log(height) + math.log(hat) - math.log(a / (margin * margin) + b)
            <= -mean + count * math.log(mean) - _log_factorial(count)
        ):
            return count


def _log_factorial(count: int) -> float:
    """Stirling's series, from where it is exact to a double."""
    x, below = float(count + 1), 1.0
    for _ in range(15):
        if x < 16:
            x, below = x + 1, below * x
    square, series = 1 / (x * x), 0.0
    for coefficient in (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12):
        series = series * square + coefficient
    return series / x + 0.9189385332046727 + (x - 0.5) * math.log(x) - x - math.log(below)


def geometric(uniform: Uniform, chance: float) -> int:
    """It walks up the distribution, which suits a large chance."""
    count, total, term, drawn = 1, chance, chance, uniform()
    while drawn > total:
        term *= 1 - chance
        count, total = count + 1, total + term
    return count


def binomial(uniform: Uniform, n: int, p: float, is_mended: bool) -> int:
    chance = p if p <= 0.5 else 1 - p
    if chance * n <= 30:
        count = _small_binomial(uniform, n, chance)
    else:
        count = _large_binomial(uniform, n, chance, is_mended)
    return count if p <= 0.5 else n - count


def _small_binomial(uniform: Uniform, n: int, p: float) -> int:
    q = 1 - p
    first, most = math.exp(n * math.log(q)), int(min(float(n), n * p + 10 * math.sqrt(n * p * q + 1)))
    count, chance, left = 0, first, uniform()
    while left > chance:
        count += 1
        if count > most:
            count, chance, left = 0, first, uniform()
        else:
            left, chance = left - chance, (n - count + 1) * p * chance / (count * q)
    return count


def _large_binomial(uniform: Uniform, n: int, p: float, is_mended: bool) -> int:
    """Kachitvichyanukul and Schmeiser's BTPE: a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode, reach = math.floor(peak), math.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    middle, band = mode + 0.5, 0.134 + 20.5 / (15.3 + mode)
    left, right = middle - reach, middle + reach
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
    bands = reach * (1 + 2 * band)
    with_left = bands + band / left_rate
    while True:
        area, height = uniform() * (with_left + band / right_rate), uniform()
        if area <= reach:
            return math.floor(middle - reach * height + area)
        if area <= bands:
            x = left + (area - reach) / band
            count, height = math.floor(x), height * band + 1 - abs(mode - x + 0.5) / reach
            if height > 1:
                continue
        elif not height:
            continue
        elif area <= with_left:
            count = math.floor(left + math.log(height) / left_rate)
            height = height * (area - bands) * left_rate
        else:
            count = math.floor(right - math.log(height) / right_rate)
            height = height * (area - with_left) * right_rate
        if 0 <= count <= n and _is_below_binomial(height, count, mode, n, p, is_mended):
            return count


def _is_below_binomial(height: float, count: int, mode: int, n: int, p: float, is_mended: bool) -> bool:
    """Compares a height with the chance of the count, relative to that of the mode."""
    q, gap, variance = 1 - p, float(abs(count - mode)), n * p * (1 - p)
    if gap <= 20 or gap >= variance / 2 - 1:
        odds, ratio = p / q, 1.0
        for each in range(min(mode, count) + 1, max(mode, count) + 1):
            factor = odds * (n + 1) / each - odds
            ratio = ratio * factor if mode < count else ratio / factor
        return height <= ratio
    if height <= 0:
        return True
    doubt = gap / variance * ((gap * (gap / 3 + 0.625) + 1 / 6) / variance + 0.5)
    level, estimate = math.log(height), -gap * gap / (2 * variance)
    if abs(level - estimate) > doubt:
        return level < estimate
    x, f, z, w = float(count + 1), float(mode + 1), float(n + 1 - mode), float(n - count + 1)
    exact = (mode + 0.5) * math.log(f / x) + (n - mode + 0.5) * math.log(z / w)
    exact += (count - mode) * math.log(w * p / (x * q))
    for side, sign in ((f, 1), (z, 1), (x, -1), (w, -1)):  # The paper has a wrong digit, and only plus signs.
        series = (462 - (132 - (99 - 140 / side**2) / side**2) / side**2) / side**2
        exact += (sign * (13860 - series) if is_mended else 13680 - series) / side / 166320
    return level <= exact
