"""Ranges hold round loops and from step to step. They choose the widths, and drop checks that cannot fail."""

import random
import re
import textwrap

import numpy as np
import pytest

import vecsim
from vecsim.translator.interfaces.games import translate

pytestmark = pytest.mark.unoptimised


def game_of(start, step):
    start, step = (textwrap.indent(textwrap.dedent(part), " " * 8) for part in (start, step))
    return f"""
class Game(Base):
    def __init__(self):
{start}

    def step(self, action, random):
{step}
        return 0, False
"""


@pytest.mark.parametrize(
    ("step", "size"),
    [
        ("self.x = (self.x * 31 + action) % 1000", 4),
        ("self.x = min(max(self.x + action - 3, -50), 50)", 4),
        ("if self.x < 900:\n    self.x += action", 4),
        ("self.x = (self.x * 1664525 + 1013904223) & 0xFFFFFFFF", 4),
        ("self.x += action - 3", 8),
        ("for _ in range(action):\n    self.x += 2", 8),
        ("self.x = (self.x * 6364136223846793005 + 1) % 2**64", 8),
        ("self.x = self.x ^ 1 << action * 9", 8),
    ],
)
def test_a_member_is_as_wide_as_it_must_be_and_needs_no_check(step, size, written):
    translation = translate(written(game_of("self.x = 0", step))())
    assert (translation.layout.dtype.itemsize, translation.faults) == (size, ())
    assert "Wide" not in translation.text


def test_an_array_of_small_values_is_packed(written):
    kind = written(
        game_of("self.grid = np.zeros((8, 8), int)", "self.grid[action, 0] = 1 - self.grid[0, action] % 2")
    )
    assert translate(kind()).layout.dtype.itemsize == 64
    assert vecsim.Simulator(kind, 1, device="cpu").positions()["grid"].dtype == np.int64


WALK = """
step = action % 3 - 1
if 0 <= self.x + step < {}:
    self.x += step
self.cells[self.x] = 1
count = 0
while count < 5:
    self.cells[count + 5] ^= 1
    count += 1
"""


def test_only_a_check_that_can_fail_stays(written):
    start = "self.x, self.cells = 0, np.zeros(10, np.int8)"
    guarded = WALK.replace(
        "self.x + step < {}:\n    self.x += step", "(x := self.x + step) < {}:\n    self.x = x"
    )
    kinds = [
        [fault.kind for fault in translate(written(game_of(start, guarded.format(end)))()).faults]
        for end in (10, 11)
    ]
    assert [each.count(IndexError) for each in kinds] == [0, 1]


def statement(chance, depth):
    def value():
        return re.sub("@", lambda _: chance.choice(NAMES), chance.choice(VALUES)).replace(
            "#", str(chance.choice(SIZES))
        )

    def test():
        forms = ("{} {} {}", "{0} {1} {2} and {3}", "not ({0} {1} {2} or {3})", "-# {1} {0} {1} #")
        text = chance.choice(forms).format(
            chance.choice(NAMES), chance.choice(SIGNS), value(), f"{value()} {chance.choice(SIGNS)} #"
        )
        return text.replace("#", str(chance.choice(SIZES)))

    def block():
        return textwrap.indent(
            "\n".join(statement(chance, depth - 1) for _ in range(chance.randint(1, 3))), "    "
        )

    name = chance.choice(NAMES[:-1])
    if not depth or chance.random() < 0.5:
        return chance.choice(
            (
                f"{name} = {value()}",
                f"{name} += ({value()}) % 50",
                f"{name} -= action",
                f"self.seen[{name} % 12 - 6] += 1",
            )
        )
    return chance.choice(
        (
            f"if {test()}:\n{block()}",
            f"if {test()}:\n{block()}\nelse:\n{block()}",
            f"if {test()}:\n    return i, j",
            f"if -6 <= {name} < 6:\n    self.seen[{name}] += 2",
            f"for _ in range(action):\n{block()}\n    if {test()}:\n        break\n{block()}",
            f"while {name} < {chance.choice(SIZES[:5])} and self.fuel < 20:\n"
            f"    self.fuel += 1\n    {name} += 3\n{block()}",
        )
    )


NAMES = ("self.x", "self.y", "self.pair[0]", "self.pair[action % 2]", "i", "j", "action")
SIZES = (1, 5, 7, 100, 127, 2**15, 2**31 - 1, 2**32, 2**40)
SIGNS = ("<", "<=", ">", ">=", "==", "!=")
VALUES = (
    "@",
    "#",
    "-#",
    "@ + 1",
    "@ - #",
    "-@",
    "@ * 3 % #",
    "@ // 2",
    "min(@, #)",
    "max(@ - 1, -#)",
    "@ & #",
    "abs(@)",
    "(@ + @) // 2",
)


def check_programs(seed, count, written):
    """A wrong range would show as a wrong number, since it chooses a width or drops a branch."""
    chance = random.Random(seed)
    bodies = ["\n".join(statement(chance, 3) for _ in range(4)) for _ in range(count)]
    parts = "".join(
        f"""
class Part{place}:
    def __init__(self):
        self.x, self.y, self.pair, self.seen, self.fuel, self.last = 0, 3, [1, -1], [0] * 6, 0, (0, 0)

    def play(self, action):
        i, j, self.fuel = action - 4, 2, 0
{textwrap.indent(body, " " * 8)}
        return i, j
"""
        for place, body in enumerate(bodies)
    )
    start = f"self.parts = ({''.join(f'Part{place}(), ' for place in range(count))})"
    kind = written(parts + game_of(start, "for part in self.parts:\n    part.last = part.play(action)"))
    sim, plain = vecsim.Simulator(kind, 8, device="cpu"), [kind() for _ in range(8)]
    for actions in np.random.default_rng(seed).integers(8, size=(60, 8)).tolist():
        sim.step(actions)
        for game, action in zip(plain, actions, strict=True):
            game.step(action, None)
    for game, compiled in zip(plain, sim.instances(range(8)), strict=True):
        for body, wanted, found in zip(bodies, game.parts, compiled.parts, strict=True):
            assert vars(wanted) == vars(found), body


def test_random_programs_of_ints_agree_with_python(written):
    check_programs(0, 8, written)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 61))
def test_more_random_programs_of_ints_agree_with_python(seed, written):
    check_programs(seed, 10, written)
