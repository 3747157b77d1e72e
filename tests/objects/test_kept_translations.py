"""A translation comes back from the disk in a new process, but only for the very same rules."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.unoptimised

PRICES = """
FEE = 1
def worth(count):
    return 10 * count
"""

PROGRAM = """
import sys
import gymnasium, vecsim, prices
from vecsim.translator.interfaces import games

class Coin:
    def __init__(self, value):
        self.value = value
        if value > 10:
            self.is_gold = True

class Till(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, first):
        self.coins, self.charge = [Coin(first)], "F" + "EE"

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.coins.append(Coin(prices.worth(len(self.coins))))
        return 0, sum(coin.value for coin in self.coins) - getattr(prices, self.charge), False, False, {}

usual, calls = games.translate, []
games.translate = lambda *given: calls.append(given) or usual(*given)
plain = Till(first := int(sys.argv[1]))
envs = vecsim.make_vec(Till, device="cpu", verify=False, first=first)
envs.reset(seed=0)
assert [envs.step([0])[1][0] for _ in range(3)] == [plain.step(0)[1] for _ in range(3)]
coins = envs.get_attr("coins")[0]
assert [(type(coin), vars(coin)) for coin in coins] == [(Coin, vars(coin)) for coin in plain.coins]
print(len(calls))
"""


@pytest.fixture
def translations(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def count(prices=PRICES, first=5):
        (tmp_path / "prices.py").write_text(prices)
        (tmp_path / "__pycache__").touch()  # Python would miss a change within the second.
        variables = os.environ | {"VECSIM_CACHE": str(tmp_path / "cache")}
        return int(
            subprocess.check_output([sys.executable, tmp_path / "program.py", str(first)], env=variables)
        )

    return count


def test_only_the_same_rules_are_not_translated_again(translations):
    assert [translations(), translations()] == [1, 0]
    assert translations(PRICES.replace("FEE = 1", "FEE = 2")) == 1


@pytest.mark.slow
def test_a_function_an_attribute_and_damage(translations, tmp_path):
    translations()
    assert [translations(PRICES.replace("10", "20")) for _ in range(2)] == [1, 0]
    assert translations(first=6) == 1
    for entry in (tmp_path / "cache").glob("*.translation"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert [translations(first=6) for _ in range(2)] == [1, 0]
