"""The kit's functions against NumPy, its draws against their distributions, and the bits of both."""

import ctypes
import functools
import hashlib
import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import host
from kernels import mathematics
from kernels.mathematics import assert_chances, assert_uniform, canonical, normal_cdf

from vecsim import Simulator
from vecsim.backends import devices
from vecsim.compiler.base import Unit
from vecsim.stats import arrays

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on the special values

HEADERS = Path(__file__).parents[1] / "headers"
HASH = "8662717d0567c4ab"
SAMPLES, DRAWS = 40_000, 400_000
# The most ulp between a result and NumPy's in float64, as docs/mathematics.md gives them.
ULP = {
    **dict.fromkeys(("sqrt", "cbrt", "log10", "pow"), 0.51),
    **{"sin": 2.1, "cos": 2.1, "tan": 2.3, "asin": 2.5, "acos": 1.3, "atan": 2.1, "atan2": 2.1},
    **{"sinh": 1.7, "cosh": 1.5, "tanh": 1.4, "exp": 1.1, "exp2": 1.1, "expm1": 1.6},
    **{"log": 1.2, "log2": 2.2, "log1p": 1.7, "hypot": 1},
}
EXACT = ["floor", "ceil", "trunc", "round", "abs", "sign", "isnan", "isinf", "isfinite", "to_i32"]
EXACT += ["copysign", "fmod", "mod", "minimum", "maximum", "clip", "fma"]
ARITY = dict.fromkeys((*ULP, *EXACT), 1) | {"clip": 3, "fma": 3}
ARITY |= dict.fromkeys(("pow", "hypot", "atan2", "copysign", "fmod", "mod", "minimum", "maximum"), 2)
VECTORISED = {name: f"math::{name}({', '.join('xyz'[:count])})" for name, count in ARITY.items()} | {
    "unit": "uniform(random)",
    "uniform": "uniform(random, x, y)",
    "integer": "integer(random, math::to_i32(x), math::to_i32(y))",
    "normal": "normal(random, x, y)",
    "exponential": "exponential(random, x)",
    "choice": "chosen(random, x, y, z)",
}
SCALAR = {"poisson": "poisson(random, x)", "shuffle": "shuffled(random)"}
INTEGERS = {"isnan", "isinf", "isfinite", "to_i32", "integer", "choice", *SCALAR}
EDGES = [0, 1e-45, 1e-40, 2**-126, 1e-20, 0.5, 1, 1.5, 2, 2.5, 3, 88.7, 89.4, 103, 128, 149, 2**23 - 0.5]
EDGES += [2**23 + 1, 2**24, 2**31, 1e20, 3.4028235e38, np.inf, np.nan]


class Call(ctypes.Structure):
    _fields_ = arrays.words("parts function count x y z results")


def unit(cases):
    listed = " ".join(f"CASE({number}, {text})" for number, text in enumerate(cases.values()))
    return Unit(HEADERS / "mathematics.cpp", {"CASES": listed})


@functools.cache
def on_device(device, is_scalar):
    program = devices.open_device(device).program(unit(SCALAR if is_scalar else VECTORISED))
    return lambda call: program.run_parts(call, call.count)


def compute(device, name, x=0, y=0, z=0, count=1, launch=None):
    """Each element has a random stream of its own."""
    backend, cases = devices.open_device(device), SCALAR if name in SCALAR else VECTORISED
    *inputs, _ = np.broadcast_arrays(x, y, z, np.empty(count))
    inputs = [backend.to_device(each.astype(np.float32)) for each in inputs]
    results = arrays.empty(backend, inputs[0].shape, np.int32 if name in INTEGERS else np.float32)
    call = Call(3, list(cases).index(name), results.size, *map(backend.address, (*inputs, results)))
    (launch or on_device(device, name in SCALAR))(call)
    return backend.to_host(results)


@functools.cache
def samples():
    """Rows x, y and z: every triple of edges, any bits at all, and dense stretches of the usual numbers."""
    random, edges = np.random.RandomState(4), [*EDGES, *(-edge for edge in EDGES)]
    groups = [np.transpose(list(itertools.product(edges, edges, [0, -1, 1e-45, 3, np.inf, np.nan])))]
    groups.append(random.randint(2**32, size=(3, SAMPLES), dtype=np.uint32).view(np.float32))
    groups += [(random.random_sample((3, SAMPLES)) * 2 - 1) * width for width in (1, 8, 150, 1e5)]
    zeros = np.arange(1, 63_000) * (np.pi / 2)  # where the sine or the cosine all but vanishes
    groups.append([zeros, -np.arange(len(zeros)) % 17 - 8, zeros])
    groups.append([1 + (random.random_sample(SAMPLES) - 0.5) / 1000, *groups[5][1:]])  # large powers near 1
    # Products that lie halfway between two floats, so that a second rounding would show.
    odd = random.randint(2**11, 2896, size=(2, SAMPLES)) * 4 + 1
    groups.append([*odd // 2 | 1, groups[2][0] * 1e-12])
    return np.concatenate(groups, axis=1).astype(np.float32)


def fma(x, y, z):
    """An inexact float64 sum is moved to whichever neighbour is odd, and then rounds as the true one does."""
    total = x * y + z
    finite = np.flatnonzero(np.isfinite(total))
    lost = np.zeros_like(total)
    lost[finite] = [*map(math.fsum, np.transpose([x * y, z, -total])[finite].tolist())]
    moves = (lost != 0) & (total.view(np.int64) % 2 == 0)
    return np.where(moves, np.nextafter(total, lost * np.inf), total)


def reference(name, inputs):
    own = {
        "fma": fma,
        "to_i32": lambda x: np.nan_to_num(x).clip(-(2**31), 2**31 - 1),
        "pow": np.power,
    }
    function = own.get(name) or mathematics.of_numpy(name)
    return function(*inputs[: ARITY[name]].astype(np.float64))


def within_range(name):
    x, y, _ = samples().astype(np.float64)
    if name in ("sin", "cos", "tan"):
        return samples()[:, ~np.isfinite(x) | (abs(x) <= 1e5)]
    return samples()[:, ~(abs(x / y) > 1e14) | np.isinf(x / y)] if "mod" in name else samples()


def ulp_errors(results, exact):
    """Infinity counts as the float after the largest."""
    results, exact = (np.clip(each.astype(np.float64), -(2.0**128), 2.0**128) for each in (results, exact))
    return abs(results - exact) / np.ldexp(1.0, np.frexp(np.maximum(abs(exact), 2**-126))[1] - 24)


@pytest.mark.parametrize("name", ULP)
def test_a_function_is_close_to_numpys(name):
    inputs = within_range(name)
    results, exact = compute("cpu", name, *inputs), reference(name, inputs)
    assert np.nanmax(ulp_errors(results, exact)) <= ULP[name]
    special = ~np.isfinite(exact) | (exact == 0) | np.isnan(results)
    np.testing.assert_array_equal(canonical(results[special]), canonical(exact[special].astype(np.float32)))


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_function_equals_numpys(name):
    inputs = within_range(name)
    results = compute("cpu", name, *inputs)
    expected = reference(name, inputs).astype(results.dtype)
    if name in ("minimum", "maximum", "clip"):  # which of two zeros NumPy picks depends on the processor
        results, expected = results + 0, expected + 0
    np.testing.assert_array_equal(canonical(results), canonical(expected))


def test_whole_results_are_whole():
    bases, powers = np.mgrid[-20:21, 0:6].reshape(2, -1)
    assert compute("cpu", "pow", bases, powers).tolist() == (bases**powers).tolist()
    assert compute("cpu", "cbrt", bases**3).tolist() == bases.tolist()
    assert compute("cpu", "log10", 10 ** np.arange(11)).tolist() == list(range(11))
    exponents = np.arange(-149, 128)
    assert compute("cpu", "log2", compute("cpu", "exp2", exponents)).tolist() == exponents.tolist()


def test_past_their_ranges():
    x, y, _ = inputs = samples()[:, np.isfinite(samples()[0])]
    assert abs(compute("cpu", "sin", x) ** 2 + compute("cpu", "cos", x) ** 2 - 1).max() < 1e-5
    rests = compute("cpu", "fmod", x, y)
    assert (np.isnan(rests) | (rests == reference("fmod", inputs))).all()


def bits(name, device="cpu", launch=None):
    return canonical(compute(device, name, *samples(), launch=launch))


def test_the_recorded_hash():
    """A change breaks the seeded results of users' games."""
    digest = hashlib.sha256(b"".join(bits(name).tobytes() for name in sorted(VECTORISED | SCALAR)))
    assert digest.hexdigest()[:16] == HASH


@pytest.mark.parametrize("name", VECTORISED | SCALAR)
def test_a_gpu_gives_the_same_bits(name, cupy):
    np.testing.assert_array_equal(bits(name, "cuda"), bits(name))


@mathematics.in_other_builds
def test_another_build_gives_the_same_bits_without_a_library(compiler, flags):
    for cases in (VECTORISED, SCALAR):
        launch = mathematics.built_without_a_library(unit(cases), compiler, flags)
        for name in cases:
            np.testing.assert_array_equal(bits(name, launch=launch), bits(name), name)


def test_all_but_two_vectorise():
    assert mathematics.is_vectorised(unit(VECTORISED))
    assert not mathematics.is_vectorised(unit(SCALAR))


def test_nvrtc_compiles_them():
    mathematics.assert_nvrtc_compiles(unit(VECTORISED | SCALAR))


def draw(name, *arguments):
    return compute("cpu", name, *arguments, count=DRAWS)


@pytest.mark.parametrize(
    ("name", "arguments", "cdf", "mean", "deviation"),
    [
        ("unit", (), lambda x: x, 0.5, 12**-0.5),
        ("uniform", (-3, 5), lambda x: (x + 3) / 8, 1, 8 * 12**-0.5),
        ("normal", (2, 3), lambda x: normal_cdf((x - 2) / 3), 2, 3),
        ("exponential", (4,), lambda x: 1 - np.exp(-x / 4), 4, 4),
    ],
)
def test_a_continuous_draw(name, arguments, cdf, mean, deviation):
    values = draw(name, *arguments).astype(np.float64)
    assert_uniform(cdf(values))
    assert values.mean() == pytest.approx(mean, abs=4 * deviation / math.sqrt(DRAWS))
    assert values.std() == pytest.approx(deviation, rel=0.01)


def test_integers():
    assert_chances(np.bincount(draw("integer", -3, 4) + 3), np.ones(7))
    assert_uniform(draw("integer", -(2**31), 2**31) / 2**32 + 0.5)
    # One draw of 32 bits would give every third of these values twice as often as the others.
    assert_chances(np.bincount(draw("integer", -(2**31), 2**30) % 3), np.ones(3))
    assert {*draw("integer", 5, 5), *draw("integer", 5, 6), *draw("integer", 5, -5)} == {5}


@pytest.mark.parametrize("mean", [0.001, 0.7, 9.99, 10, 33.3, 1234.5, 1e6, 1e9])
def test_poisson(mean):
    values, reach = draw("poisson", mean), int(7 * math.sqrt(mean)) + 10
    support = range(max(int(mean) - reach, 0), int(mean) + reach)
    chances = np.exp([count * math.log(mean) - mean - math.lgamma(count + 1) for count in support])
    bins = np.arange(len(support)) // (len(support) // 200 + 1)
    counts = np.bincount(values - support.start, minlength=len(support))
    assert_chances(np.bincount(bins, counts), np.bincount(bins, chances))
    assert values.mean() == pytest.approx(mean, abs=4 * math.sqrt(mean / DRAWS))


def test_poisson_with_a_bad_mean():
    assert not compute("cpu", "poisson", [0, -1, -np.inf, np.nan] * 100).any()
    assert compute("cpu", "poisson", [1e20, np.inf] * 100) == pytest.approx(1e9, rel=1e-3)


@pytest.mark.parametrize("weights", [(1, 2, 5), (0.25, 0.75, 0), (-1, 1e30, 3e30), (1e-30, np.nan, 1e-30)])
def test_choice(weights):
    x, y, z = np.fmax(weights, 0)
    assert_chances(np.bincount(draw("choice", *weights), minlength=6), np.array([0, x, y, 0, z, 0]))


def test_only_a_positive_weight_is_chosen():
    x, y, z = samples()
    positive = np.array([x * 0, x, y, x * 0, z, x * 0]) > 0
    chosen = compute("cpu", "choice", x, y, z)
    assert np.where(positive.any(axis=0), positive[chosen, np.arange(len(x))], chosen == -1).all()


def test_shuffle():
    orders, counts = np.unique(draw("shuffle"), return_counts=True)
    assert orders.tolist() == [int("".join(order)) for order in itertools.permutations("1234")]
    assert_chances(counts, np.ones(24))


@pytest.mark.unoptimised
def test_beside_a_headers_own_names_and_in_an_opponent(tmp_path, device):
    game, opponent = tmp_path / "game.h", tmp_path / "opponent.h"
    own_names = "enum { pi, uniform, math, detail };"
    game.write_text(f'#include "games/kit/math.h"\n{own_names}\n{(HEADERS / "duel.h").read_text()}')
    text = (HEADERS / "favourite.h").read_text().replace("Random&", "Random& random")
    text = text.replace("parameters[0]", "vecsim::math::exp(vecsim::uniform(random, 0.8f, 1))")
    opponent.write_text(f'#include "games/kit/draws.h"\n{text}')
    sim = Simulator(game, 8, opponent=opponent, device=device)
    sim.step(np.zeros(8, np.int32))
    assert set(host(sim.boards).ravel()) <= {6, 3}  # the opponent takes three stones, and may have begun
