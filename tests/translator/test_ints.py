"""An int has its exact value, or raises an OverflowError at its line, whatever width it is worked out in."""

import random
import textwrap

import numpy as np
import pytest

import vecsim
from vecsim.translator import ir
from vecsim.translator.ir import intervals
from vecsim.translator.types.numbers import HUGE
from vecsim.translator.values.numeric import arithmetic, scalars

pytestmark = pytest.mark.unoptimised

EDGES = [
    sign * (2**bits + off)
    for bits in (0, 3, 7, 8, 15, 31, 32, 53, 62)
    for off in (-1, 0, 1)
    for sign in (1, -1)
]
MEANINGS = arithmetic.OPERATORS | scalars.COMPARISONS | {"min": min, "max": max}


@pytest.mark.parametrize("symbol", [symbol for symbol in MEANINGS if symbol not in "/@"])
def test_a_range_holds_every_result(symbol):
    chance, tried = random.Random(symbol), 0
    for _ in range(600):
        ends = [sorted(chance.choices([*EDGES, *range(-9, 10), -HUGE, HUGE], k=2)) for _ in range(2)]
        if any(low == high and abs(low) == HUGE for low, high in ends):
            continue
        low, high = intervals.of(ir.Op(symbol), ir.INT, ends, None)
        for _ in range(8):
            one, other = (
                chance.choice([*each, chance.randint(*each), min(max(0, each[0]), each[1])]) for each in ends
            )
            if (symbol in ("//", "%") and not other) or (
                symbol in ("<<", ">>", "**") and not 0 <= other < 300
            ):
                continue
            tried += 1
            assert low <= min(max(MEANINGS[symbol](one, other), -HUGE), HUGE) <= high, (ends, one, other)
    assert tried > 100


# Each leaf comes with the most bits that it can have.
LEAVES = {
    **{"a": 64, "b": 64, "u": 64, "(a >> 32)": 32, "(u >> 32)": 32, "(b % 1000)": 10, "(a % -7)": 3},
    **{
        "(u & 0xFFFFFFFFFF)": 40,
        "(b >> 9)": 55,
        "3": 2,
        "-5": 3,
        "(2**31)": 32,
        "(2**64 - 1)": 64,
        "(a > b)": 1,
    },
}


def expression(chance, depth, most=126):
    """Gives its text and the most bits that it has. Under a mask, that may be any number."""
    if not depth:
        return chance.choice(list(LEAVES.items()))
    form = chance.choice(list(FORMS))
    is_masked = form.endswith(("F)", "**64)", "**100)", "1023)"))
    (one, first), (other, second) = (expression(chance, chance.randrange(depth), 126) for _ in range(2))
    if is_masked:
        one = f"({one} * {other} * u * a + (b << 150) - {other})"
    bits = FORMS[form](first, second)
    return (form.format(one, other), bits) if bits <= most else expression(chance, depth, most)


FORMS = {
    **dict.fromkeys(
        ("({} + {})", "({} - {})", "({} & {})", "({} | {})", "({} ^ {})"), lambda *bits: max(bits) + 1
    ),
    **dict.fromkeys(("min({}, {})", "max({}, {})", "({} if a < b else {})", "({} or {})"), max),
    **dict.fromkeys(
        ("(-{})", "(~({} + 0))", "abs({})", "({} // ({} | 1))", "({} // 16)"), lambda one, _: one + 1
    ),
    **dict.fromkeys(("({} < {})", "({} == {})", "({} + 0.5 > {})", "({} <= float({}))"), lambda *_: 1),
    **dict.fromkeys(("({} + 0).bit_count()", "({} + 0).bit_length()", "({} & 1023)"), lambda *_: 10),
    "({} * {})": lambda one, other: one + other,
    "({} % ({} | 1))": lambda _, other: other + 1,
    "({} << ({} & 31))": lambda one, _: one + 31,
    "({} >> ({} & 255))": lambda one, _: one + 1,
    "({} >> ({} & 15) & 255)": lambda *_: 8,
    "({} ** ({} & 3))": lambda one, _: 3 * one + 1,
    "({} & 0xFFFFFFFF)": lambda *_: 32,
    "({} % 2**64)": lambda *_: 64,
    "({} % 2**100)": lambda *_: 100,
}


def check_expressions(seed, count, written, device):
    chance = random.Random(seed)
    texts = [expression(chance, 3)[0] for _ in range(count)]
    lines = [
        f"x = {text}\nself.low[{place}], self.high[{place}] = x % 2**64, x >> 64\n"
        f"self.ratio[{place}] = x / (b | 1)"
        for place, text in enumerate(texts)
    ]
    kind = written(f"""
class Game(Base):
    parameters = ("signed", "unsigned")

    def __init__(self):
        self.signed, self.unsigned = np.zeros(2, np.int64), np.uint64(0)
        self.low, self.high, self.ratio = [0] * {count}, [0] * {count}, [0.0] * {count}

    def step(self, action, random):
        a, b, u = int(self.signed[0]), int(self.signed[1]), int(self.unsigned)
{textwrap.indent(chr(10).join(lines), " " * 8)}
        return 0, False
""")
    values = [*EDGES, -(2**63), 2**63 - 1, *(chance.randrange(-(2**63), 2**63) for _ in range(30))]
    signed = np.array([chance.choices(values, k=2) for _ in range(300)])
    unsigned = np.array(chance.choices(values, k=300)).astype(np.uint64)
    sim = vecsim.Simulator(kind, 300, device=device, parameters={"signed": signed, "unsigned": unsigned})
    sim.step(np.zeros(300, int))
    found = {name: column.tolist() for name, column in sim.positions().items()}
    for row in range(300):
        plain = kind()
        plain.signed, plain.unsigned = signed[row], unsigned[row]
        plain.step(0, None)
        for name in ("low", "high", "ratio"):
            for text, wanted, got in zip(texts, getattr(plain, name), found[name][row], strict=True):
                assert wanted == got, (name, text, signed[row], unsigned[row])


def test_expressions_are_exact(written, device):
    check_expressions(0, 60, written, device)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 13))
def test_more_expressions_are_exact(seed, written, device):
    check_expressions(seed, 100, written, device)


GROWING = """
class Game(Base):
    def __init__(self):
        self.x, self.items = 1, [0, 0]

    def step(self, action, random):
        if action == 0:
            self.x = self.x * 2 + 1
        elif action == 1:
            self.x = -abs(self.x) * 2
        elif action == 2:
            self.items[self.x % 2] = self.x * 4
        elif action == 3:
            self.x = self.x * self.x * self.x % 1000
        else:
            self.x = 25_000_000 * (97 + action) // 100
        return 0, False
"""


@pytest.mark.parametrize(
    ("actions", "value", "last", "line"),
    [
        ([0] * 63, 2**64 - 1, 0, "self.x = self.x * 2 + 1"),
        ([1] * 63, -(2**63), 1, "self.x = -abs(self.x) * 2"),
        ([0] * 62, 2**63 - 1, 2, "self.items[self.x % 2] = self.x * 4"),
        ([0] * 50, 2**51 - 1, 3, "self.x = self.x * self.x * self.x % 1000"),
    ],
)
def test_an_int_raises_at_its_line_where_it_no_longer_fits(actions, value, last, line, written, device):
    sim = vecsim.Simulator(written(GROWING), 1, device=device)
    for action in actions:
        sim.step([action])
    assert sim.instances([0])[0].x == value
    with pytest.raises(OverflowError) as caught:  # noqa: PT012 (a GPU reports it at the next wait)
        sim.step([last])
        sim.positions()
    assert str(caught.value).endswith(line)
    sim.reset(seed=0)
    sim.step([4])
    assert sim.positions()["x"].tolist() == [25_250_000]


def test_neither_actions_nor_a_hashs_parameters_lose_bits(written):
    kind = written("""
        from gymnasium.spaces import MultiDiscrete

        class Game(Base):
            action_space, parameters = MultiDiscrete([9, 9]), ("factor", "prime")

            def __init__(self):
                self.factor, self.prime, self.cents, self.seed = 1103515245, 2**61 - 1, 0, 2**31 - 5

            def step(self, action, random):
                self.cents += action[0] * 10**9 + (self.prime - 2**61)
                self.seed = (self.seed * self.factor + 12345) % 2**31
                return 0, False
    """)
    sim, plain = vecsim.Simulator(kind, 1, device="cpu"), kind()
    sim.step([[5, 0]])
    plain.step(np.array([5, 0]), None)
    assert vars(sim.instances([0])[0]) == vars(plain)
