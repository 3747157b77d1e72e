"""A generator that the rules make gives NumPy's numbers, and leaves its stream where NumPy does."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from python import both_ways

import vecsim
from vecsim.translator.library.prelude.generators import legacy, modern

pytestmark = pytest.mark.unoptimised

OF_BOTH = """random() ; random(3) ; uniform(-2, 3.5) ; uniform([0, 1], [4, 5]) ; normal(size=0)
poisson(3, 0) ; ~normal(1, 2, 40) ; ~standard_normal(301) ; ~exponential(2, 200) ; ~standard_exponential(3)
~laplace(1, 2, 9) ; ~gumbel(1, 2, 9) ; ~lognormal(0, 0.1, 5)
geometric(0.5, 9) ; geometric(0.01, 9) ; geometric(1) ; poisson(0) ; poisson(3, 20) ; poisson(10, 99)
poisson(1e4, 99) ; binomial(0, 0.5) ; binomial(5, 0) ; binomial(5, 1) ; binomial(20, 0.3, 9)
binomial(200, 0.8, 199) ; binomial(10**5, 0.4, 199) ; binomial(600, 0.5, 199)
permutation(9) ; permutation([3, 4, 5]) ; choice(7) ; choice(1) ; choice(7, 3) ; choice(7, 3, False)
choice(7, None, False) ; choice(7, (2, 2), False) ; choice([4, 5, 6], replace=False)
choice(3, p=[0.1, 0.2, 0.7]) ; choice(3, 4, p=[0.1, 0.2, 0.7]) ; choice(4, 3, False, [0.1, 0.2, 0.6, 0.1])
INT(1) ; INT(7) ; INT(-3, 10**6, 5) ; INT(2**32) ; INT(2**32 + 1) ; INT(2**31 + 5, size=5) ; INT([1, 2, 3], 9)
INT(-(2**63), 2**63) ; INT(3 * 2**61, size=5) ; INT(0, 100, 7, np.int8) ; INT(0, 256, 7, np.uint8)
INT(0, 1000, 7, np.int16) ; INT(0, 2, 70, bool) ; INT(0, [3, 50, 1, 9], None, np.uint8)
INT(0, 2**32, 3, np.uint32) ; INT(0, 2**64, 3, np.uint64) ; INT(5, dtype=np.int32)"""
CALLS = {
    "default_rng": f"""{OF_BOTH.replace("INT", "integers")}
random(3, np.float32) ; random(dtype=np.float32) ; integers(3, endpoint=True)
~standard_normal(199, np.float32) ; ~standard_exponential(199, np.float32)""",
    "RandomState": f"""{OF_BOTH.replace("INT", "randint")}
rand() ; rand(2, 3) ; ~randn() ; ~randn(3) ; random_sample(2)""",
}
OURS = {"default_rng": modern.default_rng, "RandomState": legacy.random_state}


def calls(maker):
    """A call that starts with ~ may differ in its last bit."""
    found = CALLS[maker].replace("\n", " ; ").split(" ; ")
    return [(call.lstrip("~"), call.startswith("~")) for call in found]


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 300), marks=pytest.mark.slow)], ids=str)
@pytest.mark.parametrize("maker", CALLS)
def test_as_plain_python(maker, seeds):
    for seed in (*seeds, 2**32 - 1, *[2**64 - 1, 2**100] * (maker == "default_rng")):
        real, ours = getattr(np.random, maker)(seed), OURS[maker](seed)
        for call, is_close in calls(maker):
            wanted, found = (eval(f"each.{call}", {"each": each, "np": np}) for each in (real, ours))
            assert type(found) is type(wanted), call
            if is_close:
                np.testing.assert_allclose(found, wanted, 1e-6, err_msg=call, strict=True)
            else:
                np.testing.assert_array_equal(found, wanted, call, strict=True)
        assert ours.random() == real.random()


def program(maker, some):
    lines = [f"note((float, g.{call}))" if is_close else f"note(g.{call})" for call, is_close in some]
    return "\n".join([f"g = np.random.{maker}(abs(a * 100 + b))", *lines, "note(g.choice(1000))"])


@pytest.mark.parametrize("maker", CALLS)
def test_compiled(maker, device, tmp_path):
    some = ["random()", "choice(7, 3, False)", "permutation(5)", "poisson(12)", "~normal()", "choice(2**40)"]
    programs = [
        program(maker, [(call.lstrip("~"), call.startswith("~")) for call in some]),
        f"g = np.random.{maker}(a); note(isinstance(g, np.random.Generator)); note(int(g.uniform(0, 9)))",
    ]
    report = both_ways.compare(programs, tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused
    assert report.exceptions


@pytest.mark.slow
@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize("maker", CALLS)
def test_every_call_compiled(maker, part, device, tmp_path):
    report = both_ways.compare([program(maker, [each]) for each in calls(maker)[part::4]], tmp_path, device)
    assert not report.wrong, str(report)
    assert not report.refused


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("note(np.random.default_rng(a).zipf(2))", "methods of Generator are: binomial"),
        ("note(np.random.RandomState(1).integers(2))", "use `randint`"),
    ],
)
def test_what_is_refused(text, message, tmp_path):
    assert message in both_ways.compare([text], tmp_path).refused[text]


class Mines(vecsim.Game):
    observation_space = action_space = Discrete(9)

    def reset(self, random):
        self.level = random.integers(1000)

    def step(self, action, random):
        level = np.random.default_rng(self.level)
        return level.normal(), action in level.choice(9, 3, replace=False)

    def observe(self):
        return 0


@pytest.mark.slow
def test_such_a_game_passes_the_check():
    assert "agreed" in str(vecsim.check_game(Mines, device="cpu", steps=100))
