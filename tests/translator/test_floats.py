"""A float is a double, a float32 stays one, and a number whose type changes has Python's at each step."""

import math

import numpy as np
import pytest

import vecsim

pytestmark = pytest.mark.unoptimised

ACCOUNT = """
class Game(Base):
    max_turns = 999

    def reset(self, random):
        self.cash, self.y, self.falls = np.float64(1e6), 1.0, 0

    def step(self, action, random):
        self.cash -= 0.01
        self.y -= 0.02 * (self.y > 0)
        self.falls += self.y > 0
        return 1000.01, False
"""


def test_small_amounts_add_up_as_in_python(written, device):
    kind = written(ACCOUNT)
    sim, plain = vecsim.Simulator(kind, 1, device=device, autoreset="disabled"), kind()
    sim.run(999)
    plain.reset(None)
    score = 0.0
    for _ in range(999):
        score += plain.step(0, None)[0]
    assert vars(sim.instances([0])[0]) == vars(plain)
    assert (plain.falls, round(plain.cash, 2)) == (49, 999_990.01)
    assert sim.history.totals.sum == pytest.approx(score, abs=1e-3)


MIXED = """
class Game(Base):
    action_space = Box(-1, 1, (2,))

    def reset(self, random):
        self.x, self.speed, self.count, self.flag, self.seen = 0.1, 0, 100, True, 0
        self.state, self.trail = np.array([0.1, 0.2]), [0.1, 1]

    def step(self, action, random):
        self.seen = self.seen * 2 % 2**40 + isinstance(self.x, float) + int(self.flag + self.flag)
        self.speed = min(max(self.speed + 0.3 * self.x, -0.07), 0.07)
        self.x = self.x * 1.1 + self.speed + (action[0] / 3 if action[1] > 0.5 else 0.01)
        self.x = 0.3 if self.x > 1 else -1 if self.x < -1 else self.x
        self.count = np.int8(90) if action[0] > 0.7 else 100 if action[0] < -0.7 else self.count + 20
        self.flag = self.x > 0.1
        self.state[1] += 0.1
        self.state = self.state / 3 + 0.1 if action[0] > 0 else np.array([self.x, self.speed])
        self.trail[int(action[1] > 0)] = np.round(self.state.sum() / 7, 3) * 1.3 + self.trail[0] / 2
        return self.x, False
"""


def test_a_number_has_the_precision_that_python_gives_it_on_each_path(written, device):
    kind = written(MIXED)
    sim, games = vecsim.Simulator(kind, 16, device=device), [kind() for _ in range(16)]
    types = set()
    for game in games:
        game.reset(None)
    for actions in np.random.default_rng(0).uniform(-1, 1, (40, 16, 2)).astype(np.float32):
        sim.step(actions)
        found = sim.positions()
        for row, game in enumerate(games):
            with np.errstate(over="ignore"):
                game.step(actions[row], None)
            types |= {type(game.x), type(game.count), game.state.dtype.name}
            for name, value in vars(game).items():
                assert found[name][row].tolist() == np.array(value, float).tolist(), name
    assert types == {int, float, np.float32, np.int8, "float32", "float64"}


RAISING = """
class Game(Base):
    observation_space, action_space = Box(-128, 127, (1,), np.int8), Discrete(12)

    def __init__(self):
        self.zero, self.shown = 0.0, 0

    def step(self, action, random):
        self.zero = zero = action * 0.0
        self.shown = 200 * (action == 7)
        match action:
            case 1: 1.0 / zero
            case 2: 1.0 % zero
            case 3: math.sqrt(zero - 1)
            case 4: zero**-1
            case 5: (zero + 1e200) ** 2
            case 6: int(zero * math.inf)
            case 8: math.exp(zero + 1000)
            case 9: return zero + 1e39, False
            case 10: math.log(zero)
        return np.float64(1) / (zero + 1) + (np.float64(1) / zero == math.inf), False

    def observe(self):
        return [self.shown]
"""


def test_floats_raise_where_pythons_do_and_outputs_must_fit(written):
    sim = vecsim.Simulator(written(RAISING), 1, device="cpu")
    raised = {
        **{
            1: (ZeroDivisionError, "1.0 / zero"),
            2: (ZeroDivisionError, "1.0 % zero"),
            3: (ValueError, "sqrt"),
        },
        **{4: (ZeroDivisionError, "zero\\*\\*-1"), 5: (OverflowError, "1e200"), 6: (ValueError, "NaN")},
        **{7: (OverflowError, "observation does not fit its array of int8"), 8: (OverflowError, "math.exp")},
        **{9: (OverflowError, "reward does not fit"), 10: (ValueError, "math.log")},
    }
    for action, (kind, text) in raised.items():
        sim.reset(seed=0)
        with pytest.raises(kind, match=text):
            sim.step([action])
    sim.reset(seed=0)
    sim.step([0])
    assert sim.rewards[0] == 2


def test_an_integer_reward_must_fit(stepping):
    kind = stepping("return np.int64(2**31 - 1) + action, True")
    sim = vecsim.Simulator(kind, 1, device="cpu")
    with pytest.raises(OverflowError, match="reward does not fit its array of int32"):
        sim.step([1])


SINGLE = """
class Game(Base):
    float_type = np.float32

    def __init__(self):
        self.highest = self.rest = self.ratio = 0.0

    def step(self, action, random):
        self.highest = max(self.highest, random.uniform(2**20, 2**20 + 1))
        self.rest = -1e-9 * (action + 1) % 360
        self.ratio = 1.0 / (action * 0.0)
        return 0, False
"""


def test_a_float32_never_reaches_an_end_that_is_left_out(written, device):
    sim = vecsim.Simulator(written(SINGLE), 1, device=device)
    sim.run(500)
    found = {name: values[0] for name, values in sim.positions().items()}
    below = [np.nextafter(np.float32(end), 0) for end in (2**20 + 1, 360)]
    assert [found["highest"], found["rest"], found["ratio"]] == [*below, math.inf]
    assert found["rest"].dtype == np.float32


PARAMETERS = """
class Game(Base):
    observation_space = Box(0, 99, (1,))
    parameters = ("gravity", "limit", "place", "count", "bits", "prize")

    def __init__(self):
        self.gravity, self.limit, self.place, self.count, self.bits, self.prize = 10, 5, 1, 2, 3, 4
        self.speed, self.cell = 0, 0

    def step(self, action, random):
        self.speed += self.gravity * (action < self.limit)
        self.cell = self.place + 1
        for _ in range(self.count):
            self.speed += action & self.bits
        return self.prize, False

    def observe(self):
        return [self.speed + (1, 2, 3)[self.cell]]
"""


def test_a_whole_default_makes_a_float_unless_an_int_is_needed(written):
    sim = vecsim.Simulator(written(PARAMETERS), 1, device="cpu")
    assert [name for name, values in sim.parameters.items() if values.dtype.kind == "f"] == [
        "gravity",
        "limit",
    ]
    sim.parameters["gravity"][...] = 3.7
    sim.step([0])
    assert (sim.positions()["speed"][0], sim.scores.dtype) == (3.7, np.int32)


def test_an_int_that_is_a_float_on_other_paths_stays_exact_or_raises(stepping):
    kind = stepping(
        "self.x = (0.5, 0, 2**52 + 1)[action] * -3",
        "return math.copysign(1, self.x), False",
    )
    sim = vecsim.Simulator(kind, 1, device="cpu")
    for action, shown, sign in ((0, "-1.5", -1), (1, "0", 1)):
        sim.step([action])
        assert (repr(sim.instances([0])[0].x), sim.rewards[0]) == (shown, sign)
    with pytest.raises(OverflowError, match="float on other paths"):
        sim.step([2])
