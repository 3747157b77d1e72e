"""An environment is played both ways on first use, and at length by `check_game`."""

import time

import numpy as np
import pytest
from little_envs import Drift, Parts, Walk

import vecsim
from vecsim.checker import environments
from vecsim.translator.frontend.calling import registry

pytestmark = pytest.mark.unoptimised


class Hidden(Drift):
    def step(self, action):
        self.unseen = round(float(self.place[0]))
        return super().step(action)


@pytest.fixture
def wrong_round(monkeypatch):
    monkeypatch.setitem(registry.FUNCTIONS, round, registry.FUNCTIONS[abs])


@pytest.mark.usefixtures("wrong_round")
def test_a_difference_names_its_step_and_attribute(device):
    for _ in range(2):  # A failure is not remembered as a success.
        with pytest.raises(vecsim.TranslationError, match=r"(?s)`unseen` is .* in Python.*after 1 steps"):
            vecsim.make_vec(Hidden, 2, device=device)
    vecsim.make_vec(Hidden, 2, device=device, verify=False).reset()
    with pytest.raises(ValueError, match="`unseen` is"):
        vecsim.check_game(Hidden, device=device)


def test_it_is_verified_once(monkeypatch):
    vecsim.make_vec(Walk, 2)
    monkeypatch.delattr(environments, "compare")
    vecsim.make_vec(Walk, 2)


class Wavy(Drift):
    def step(self, action):
        self.place = np.tanh(self.place * 1.7) ** 3 + np.sin(action) @ np.ones((2, 2)) / 9
        self.place += np.random.normal(size=2) / 9  # noqa: NPY002
        return super().step(action)


def test_inexact_functions_and_global_generators_are_compared_exactly(device):
    report = vecsim.check_game(Wavy, num_games=8, steps=200, device=device)
    assert "Plain Python agreed in 4" in report
    assert "`tanh`" in report


def test_parts_are_checked(device):
    assert "kept its promises" in vecsim.check_game(Parts, num_games=8, steps=60, device=device)


class Hurried(Drift):
    def step(self, action):
        *results, info = super().step(action)
        return results[0], time.time(), *results[2:], info


class OldStyle(Drift):
    def step(self, action):
        return self.place, 0.0, False, {}


class Failing(Walk):
    def step(self, action):
        self.ratio = 1 / int(action)
        return super().step(action)


@pytest.mark.parametrize(("env", "message"), [(Hurried, "depends on the time"), (OldStyle, "must return")])
def test_a_refusal_has_the_users_line(env, message):
    with pytest.raises(vecsim.TranslationError, match=rf"(?s)test_verifying.py:\d+: .*{message}"):
        vecsim.make_vec(env)


def test_an_error_of_the_rules_is_raised_at_its_line(device):
    envs = vecsim.make_vec(Failing, 2, device=device)
    envs.reset(seed=0)
    envs.step([1, 2])
    with pytest.raises(ZeroDivisionError, match=r"test_verifying.py:\d+"):
        envs.step([1, 0])
