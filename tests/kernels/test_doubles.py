"""Compiled Python's functions of doubles against mpmath and Python, its draws against their distributions,
and the bits of both."""

import ctypes
import functools
import hashlib
import itertools
import math
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from helpers import slow
from kernels import mathematics
from kernels.mathematics import assert_chances, assert_uniform, canonical, normal_cdf

from vecsim.backends import devices
from vecsim.compiler.base import Unit
from vecsim.stats import arrays

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on the special values

HASH = "5309cbb956a1667e"
SAMPLES, DRAWS = 150, 200_000
# The most ulp between a result and the truth. docs/mathematics.md has the most that were seen.
ULP = {
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan", "atan2"), 0.53),
    **dict.fromkeys(("sinh", "cosh", "tanh", "exp", "exp2", "expm1", "pow", "cbrt"), 0.53),
    **dict.fromkeys(("log", "log2", "log10", "log1p", "hypot"), 0.501),
}
OF_TWO = ["copysign", "fmod", "mod", "floor_divide", "minimum", "maximum"]
EXACT = ["sqrt", "floor", "ceil", "trunc", "round", "abs", "sign", "isnan", "isinf", "isfinite"]
EXACT += [*OF_TWO, "fma"]
ARITY = dict.fromkeys((*ULP, *EXACT), 1) | {"fma": 3}
ARITY |= dict.fromkeys(("pow", "hypot", "atan2", *OF_TWO), 2)
VECTORISED = {name: f"double({name}({', '.join('xyz'[:count])}))" for name, count in ARITY.items()} | {
    "round_to_digits": "round_to_digits(x, i32(n))",
    "uniform": "f64::uniform(random)",
    "normal": "f64::normal(random)",
    "exponential": "f64::exponential(random)",
    "below": "below(random, n)",
}
SCALAR = {"poisson": "poisson(random, x)", "binomial": "binomial(random, n, x)"}
CASES = VECTORISED | SCALAR
INTEGERS = {"below": np.uint64, "poisson": np.int64, "binomial": np.int64}
EDGES = [0, 5e-324, 1e-310, 2**-1022, 1e-200, 1e-20, 0.1, 0.5, 1 - 2**-53, 1, 1 + 2**-52, 1.5, 2, 2.5, 3]
EDGES += [709.7, 710.4, 745, 1024, 1074, 2**52 - 0.5, 2**53 - 1, 2**53, 1e200, np.finfo(float).max]
EDGES += [np.inf, np.nan]


class Call(ctypes.Structure):
    _fields_ = arrays.words("parts function count x y z n keys results")


def unit(names):
    listed = " ".join(f"CASE({list(CASES).index(name)}, {CASES[name]})" for name in names)
    kernel = Path(__file__).parents[1] / "headers" / "doubles.cpp"
    return Unit(kernel, {"CASES": listed}, kit=("translator/cpp/runtime/draws.h",))


@functools.cache
def on_device(device, is_scalar):
    program = devices.open_device(device).program(unit(SCALAR if is_scalar else VECTORISED))
    return lambda call: program.run_parts(call, call.count)


def compute(name, x=0, y=0, z=0, n=0, keys=None, device="cpu", launch=None):
    """Unless there are `keys`, the elements' streams follow each other as the episodes of one game do."""
    backend = devices.open_device(device)
    if keys is None:
        keys = np.arange(np.broadcast(x, y, z, n).size, dtype=np.uint64) * 0x9E3779B97F4A7C15
    inputs = zip(np.broadcast_arrays(x, y, z, n, keys), "dddqQ", strict=True)
    inputs = [backend.to_device(each.astype(kind)) for each, kind in inputs]
    results = arrays.empty(backend, inputs[0].shape, INTEGERS.get(name, np.float64))
    call = Call(3, list(CASES).index(name), results.size, *map(backend.address, (*inputs, results)))
    (launch or on_device(device, name in SCALAR))(call)
    return backend.to_host(results)


@functools.cache
def edges():
    """Rows x, y and z."""
    signed = [*EDGES, *(-edge for edge in EDGES)]
    return np.transpose(list(itertools.product(signed, signed, [0, -1, 5e-324, -np.inf, np.nan])))


@functools.cache
def samples(count=SAMPLES):
    """Rows x, y and z of finite numbers. They are made by exact operations, and so the same everywhere."""
    random = np.random.RandomState(4)

    def within(width):
        return (random.random_sample((3, count)) * 2 - 1) * width

    def sized(low, high):
        return np.ldexp(within(1), random.randint(low, high, (3, count)))

    groups = [sized(-1074, 1025), sized(-1074, -1015), sized(1015, 1025), sized(-60, 0), sized(0, 70)]
    groups += map(within, (1, 2, 8, 750, 1080))
    groups.append(within(20) - 728)  # whose exponentials are subnormal
    groups.append(np.sign(within(1)) + sized(-53, 0))
    # Powers that span the whole range, from bases on either side of 1.
    for excess in (sized(-50, 0)[0], within(0.42)[0]):
        groups.append([1 + excess, within(745)[0] * (1 / excess + 0.5), excess])
    groups.append([within(20)[0], *within(30)[1:].round()])
    x, y, _ = sized(-540, 512)
    groups.append([x, y, -x * y])  # whose fused product is the error of the rounded one
    odd = random.randint(2**26, 2**27, (2, count)) | 1
    groups.append([*odd.astype(float), sized(-200, 0)[0]])  # whose products lie halfway between two doubles
    groups.append(
        random.randint(1, 2**32, (3, count), np.int64) * (np.pi / 2)
    )  # where a sine all but vanishes
    return np.concatenate(groups, axis=1)


def assert_same_bits(results, expected):
    np.testing.assert_array_equal(canonical(results), canonical(np.array(expected, results.dtype)))


def fma(x, y, z):
    if not (math.isfinite(x) and math.isfinite(y) and x and y):
        return x * y + z
    if not math.isfinite(z):
        return z
    total = Fraction(x) * Fraction(y) + Fraction(z)
    try:
        return float(total)
    except OverflowError:
        return np.inf if total > 0 else -np.inf


def numpys(name, inputs):
    function = np.vectorize(fma) if name == "fma" else mathematics.of_numpy(name)
    return function(*inputs[: ARITY[name]])


def truth(name):
    own = {"exp2": lambda x: 2**x, "pow": pow, "log2": lambda x: mpmath.log(x, 2)}
    own["cbrt"] = lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x))
    return own.get(name) or getattr(mpmath, name)


def ulp_errors(name, inputs):
    """NumPy is the judge where an input is zero or a result is not finite, as mpmath has no signed zeros."""
    inputs = np.array(inputs[: ARITY[name]])
    results, near = compute(name, *inputs), numpys(name, inputs)
    ordinary = np.isfinite(near) & inputs.all(axis=0) & ((near != 0) | (results != 0))
    assert_same_bits(results[~ordinary], near[~ordinary])
    errors, function = [], truth(name)
    with mpmath.workprec(100):
        for result, *arguments in np.transpose([results, *inputs])[ordinary].tolist():
            exact = function(*map(mpmath.mpf, arguments))
            errors.append(float(mpmath.ldexp(abs(result - exact), 53 - max(mpmath.frexp(exact)[1], -1021))))
    return np.array(errors)


@pytest.mark.parametrize("count", [SAMPLES, slow(100 * SAMPLES)])
@pytest.mark.parametrize("name", ULP)
def test_a_function_is_close_to_the_truth(name, count):
    errors = ulp_errors(name, samples(count))
    print(f"{name}: {errors.max():.3f} ulp, and {(errors > 0.5).mean():.3%} of {len(errors)} misrounded")
    assert errors.max() <= ULP[name]


@pytest.mark.parametrize("name", ULP)
def test_special_values(name):
    results, near = compute(name, *edges()), numpys(name, edges())
    special = ~np.isfinite(near) | (near == 0)
    assert_same_bits(results[special], near[special])
    np.testing.assert_array_max_ulp(results[~special], near[~special], 4)


@functools.cache
def nearly_right_angles():
    """For each size, a double that lies closest to a multiple of pi / 2, by continued fractions."""
    with mpmath.workprec(1400):
        turns = Fraction(int(mpmath.ldexp(2 / mpmath.pi, 1300)), 2**1300)
    ulps = [Fraction(2) ** exponent for exponent in range(-52, 972)]
    return [float((turns * ulp).limit_denominator(2**53).denominator * ulp) for ulp in ulps]


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_the_angles_that_are_hardest_to_reduce(name):
    assert abs(compute("cos", nearly_right_angles())).min() < 2**-60
    assert ulp_errors(name, [nearly_right_angles()]).max() <= ULP[name]


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_function_equals_numpys(name):
    inputs = np.hstack([edges(), samples()])
    results, expected = compute(name, *inputs), numpys(name, inputs)
    if name in ("minimum", "maximum"):  # which of two zeros NumPy picks depends on the processor
        results, expected = results + 0, expected + 0
    assert_same_bits(results, expected)


def test_division_equals_pythons():
    x, y, _ = samples(20 * SAMPLES)
    # Any size of dividend with any size of divisor, and then with the divisors that leave the least room.
    widest = np.ldexp(2.0**53 - 1 - np.arange(len(y)) % 8, np.arange(len(y)) % 2000 - 1074)
    x, y = np.tile(x, 3), np.concatenate([y, np.random.RandomState(0).permutation(y), widest])
    x, y = x[y != 0].tolist(), y[y != 0].tolist()
    for name, function in {
        "fmod": math.fmod,
        "mod": float.__mod__,
        "floor_divide": float.__floordiv__,
    }.items():
        assert_same_bits(compute(name, x, y), [*map(function, x, y)])


def rounded(x, digits):
    try:
        return round(x, digits)
    except OverflowError:
        return x * np.inf


@pytest.mark.parametrize("reach", [24, 340])
def test_rounding_to_digits_equals_pythons(reach):
    random, count = np.random.RandomState(1), 200 * SAMPLES
    digits = random.randint(-reach, reach + 1, count)
    wholes = random.randint(2**62, size=count, dtype=np.int64) >> random.randint(4, 63, count)
    halves = np.array([float(f"{whole}.5e{-places}") for whole, places in zip(wholes, digits, strict=True)])
    ties = np.ldexp(wholes | 1, -digits - 1)
    for x in (
        halves,
        -np.nextafter(halves, 0),
        ties,
        np.resize(samples(), count),
        np.resize(edges()[1], count),
    ):
        assert_same_bits(
            compute("round_to_digits", x, n=digits), [*map(rounded, x.tolist(), digits.tolist())]
        )
    assert compute("round_to_digits", 1.5e-300, n=[-(2**31), 2**31 - 1]).tolist() == [0, 1.5e-300]


def test_results_that_a_double_holds_are_exact():
    powers = [(base, power) for base in range(-40, 41) for power in range(54) if abs(base) ** power < 2**53]
    assert compute("pow", *np.transpose(powers)).tolist() == [base**power for base, power in powers]
    x = samples()[0]
    assert_same_bits(compute("pow", x, 1), x)
    wholes = np.arange(1, 200_000, 7)
    assert (compute("pow", wholes**2.0, 0.5) == wholes).all()
    assert (compute("cbrt", -(wholes**3.0)) == -wholes).all()
    assert (compute("hypot", wholes**2.0 - 4, 4 * wholes) == wholes**2.0 + 4).all()
    exponents = np.arange(-1074, 1024)
    twos = np.ldexp(1.0, exponents)
    assert (compute("pow", 2, exponents) == twos).all()
    assert (compute("exp2", exponents) == twos).all()
    assert (compute("log2", twos) == exponents).all()
    assert compute("log10", [float(f"1e{k}") for k in range(-307, 309)]).tolist() == [*range(-307, 309)]


@pytest.mark.parametrize(("base", "reach"), [(2, 1023), (10, 308)])
def test_the_logarithms_of_powers_are_correctly_rounded(base, reach):
    """Rules cut their quotients to integers, where the last bit decides."""
    powers = [float(Fraction(base) ** k) for k in range(-reach, reach + 1)]
    assert ulp_errors("log", [powers]).max() <= 0.5


def bits(name, **where):
    x, y, z = np.hstack([edges(), samples(), [nearly_right_angles()] * 3])
    n = np.random.RandomState(2).randint(2**63, size=len(x), dtype=np.int64) >> np.arange(len(x)) % 63
    if name in SCALAR:
        x = np.fmin(abs(x), 1 if name == "binomial" else 1e18)
    return canonical(compute(name, x, y, z, n % 61 - 30 if name == "round_to_digits" else n, **where))


def test_the_recorded_hash(device):
    """A change breaks the seeded results of users' games."""
    results = {name: bits(name, device=device) for name in sorted(CASES)}
    assert [name for name in CASES if (results[name] != bits(name)).any()] == []
    assert hashlib.sha256(b"".join(map(bytes, results.values()))).hexdigest()[:16] == HASH


@mathematics.in_other_builds
def test_another_build_gives_the_same_bits_without_a_library(compiler, flags):
    launch = mathematics.built_without_a_library(unit(CASES), compiler, flags)
    for name in CASES:
        np.testing.assert_array_equal(bits(name, launch=launch), bits(name), name)


def test_all_but_two_vectorise():
    assert mathematics.is_vectorised(unit(VECTORISED))
    assert not mathematics.is_vectorised(unit(SCALAR))


def test_nvrtc_compiles_them():
    mathematics.assert_nvrtc_compiles(unit(CASES))


def draw(name, x=0, n=0):
    return compute(name, np.full(DRAWS, x), n=n)


def assert_normal(values):
    assert_uniform(normal_cdf(values))
    assert (values**2).mean() == pytest.approx(1, abs=4 * math.sqrt(2 / DRAWS))
    assert (values**4).mean() == pytest.approx(3, abs=4 * math.sqrt(96 / DRAWS))


def test_the_continuous_draws():
    assert_uniform(draw("uniform"))
    assert_uniform(draw("uniform") * 2**33 % 1)
    assert_uniform(np.exp(-draw("exponential")))
    assert_normal(draw("normal"))


def unhashed(word, width, *steps):
    """Undoes a hash whose steps are shifts and multiplications in turn."""
    for index, step in enumerate(reversed(steps)):
        if index % 2:
            word = word * pow(step, -1, 2**width) % 2**width
        else:
            word ^= word >> step ^ word >> 2 * step
    return word


def keys_that_draw(words):
    states = [unhashed(word, 64, 30, 0xBF58476D1CE4E5B9, 27, 0x94D049BB133111EB, 31) for word in words]
    lows = [
        unhashed((state - 0x9E3779B9) % 2**32, 32, 16, 0x21F0AAAD, 15, 0x735A2D97, 15) for state in states
    ]
    return np.array([state >> 32 << 32 | low for state, low in zip(states, lows, strict=True)], np.uint64)


def test_the_tails():
    words = [0, *(3**k for k in range(41)), 2**64 - 1]
    keys, chances = keys_that_draw(words), (np.array(words, float) + 0.5) / 2**64
    assert compute("uniform", keys=keys).tolist() == [(word >> 11) / 2**53 for word in words]
    assert compute("exponential", keys=keys) == pytest.approx(-np.log(chances), rel=1e-15)
    assert 9 < abs(compute("normal", keys=keys_that_draw(range(40)))).max() < 9.5
    assert (compute("poisson", 1e-18, keys=keys) == (chances < 1e-18)).all()
    assert (compute("binomial", 1e-20, n=1000, keys=keys) == (chances < 1e-17)).all()
    for mean in (0.3, 9.9):
        tails = np.array([mpmath.gammainc(count, 0, mean, regularized=True) for count in range(1, 60)], float)
        least, most = ((chances[:, None] + error < tails).sum(axis=1) for error in (2**-51, -(2**-51)))
        counts = compute("poisson", mean, keys=keys)
        assert ((least <= counts) & (counts <= most)).all()


def test_below():
    assert_chances(np.bincount(draw("below", n=7).astype(int)), np.ones(7))
    assert not draw("below", n=1).any()
    assert_uniform(draw("below", n=0) / 2**64)
    # One draw of 64 bits would give every third of these values twice as often as the others.
    values = draw("below", n=np.uint64(3 << 62))
    assert_uniform(values / (3 << 62))
    assert_chances(np.bincount((values % 3).astype(int)), np.ones(3))


@pytest.mark.parametrize("mean", [0.001, 0.7, 9.99, 10, 14.05, 33.3, 1234.5])
def test_poisson(mean):
    support = range(int(mean + 7 * math.sqrt(mean)) + 10)
    chances = np.exp([count * math.log(mean) - mean - math.lgamma(count + 1) for count in support])
    assert_chances(np.bincount(draw("poisson", mean), minlength=len(support)), chances)


@pytest.mark.parametrize(
    ("n", "p"),
    [(1, 0.3), (19, 0.5), (20, 0.5), (23, 0.46), (50, 0.9), (900, 0.7), (10**18, 3e-18), (10**18, 2e-17)],
)
def test_binomial(n, p):
    with mpmath.workprec(100):
        chances = [
            mpmath.binomial(n, k) * mpmath.mpf(p) ** k * (1 - mpmath.mpf(p)) ** (n - k)
            for k in range(min(n, 900) + 1)
        ]
    assert_chances(np.bincount(draw("binomial", p, n), minlength=len(chances)), np.array(chances, float))


@pytest.mark.parametrize(
    ("n", "p"), [(None, 1e9 + 0.5), (None, 1e18), (10**10, 0.3), (2**63 - 1, 0.5), (2**63 - 1, 0.9)]
)
def test_a_huge_count_is_normal_down_to_its_last_bits(n, p):
    counts = draw("binomial", p, n) if n else draw("poisson", p)
    mean, variance = (n * p, n * p * (1 - p)) if n else (p, p)
    assert_normal((counts - int(mean)) / math.sqrt(variance))
    assert_chances(np.bincount(counts % 64), np.ones(64))


def test_counts_that_are_certain():
    assert not draw("poisson", 0).any()
    assert not draw("binomial", 0.4, 0).any()
    assert not draw("binomial", 0, 2**63 - 1).any()
    assert (draw("binomial", 1, 2**63 - 1) == 2**63 - 1).all()
