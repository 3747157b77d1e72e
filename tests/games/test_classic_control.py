"""Against gymnasium, a step at a time. The tolerances leave room for float32."""

import gymnasium
import numpy as np
import pytest

from vecsim.games.acrobot import Acrobot
from vecsim.games.cartpole import CartPole
from vecsim.games.mountain_car import MountainCar
from vecsim.games.mountain_car_continuous import MountainCarContinuous
from vecsim.games.pendulum import Pendulum

VALLEY = {"x": (-1.2, 0.6), "speed": (-0.07, 0.07)}
# The id, and the ranges of the state in gymnasium's order.
GAMES = {
    CartPole: ("CartPole-v1", {"x": (-2.6, 2.6), "speed": (-3, 3), "angle": (-0.25, 0.25), "spin": (-3, 3)}),
    Pendulum: ("Pendulum-v1", {"angle": (-10, 10), "spin": (-8, 8)}),
    Acrobot: (
        "Acrobot-v1",
        {"angle_1": (-3.14, 3.14), "angle_2": (-3.14, 3.14), "spin_1": (-9, 9), "spin_2": (-16, 16)},
    ),
    MountainCar: ("MountainCar-v0", VALLEY),
    MountainCarContinuous: ("MountainCarContinuous-v0", VALLEY),
}
# Our parameters, and the same change to gymnasium's attributes.
CHANGES = {
    CartPole: (
        {"gravity": 3.7, "cart_mass": 2.0, "pole_mass": 0.5, "length": 0.8, "force": 7.0},
        {
            "gravity": 3.7,
            "total_mass": 2.5,
            "masspole": 0.5,
            "length": 0.8,
            "polemass_length": 0.4,
            "force_mag": 7,
        },
    ),
    Pendulum: ({"gravity": 3.7, "mass": 2.0, "length": 0.7}, {"g": 3.7, "m": 2.0, "l": 0.7}),
    Acrobot: (
        {
            "mass_1": 1.5,
            "mass_2": 0.8,
            "length_1": 1.2,
            "centre_1": 0.7,
            "centre_2": 0.4,
            "inertia": 1.3,
            "torque": 2.0,
        },
        {
            "LINK_MASS_1": 1.5,
            "LINK_MASS_2": 0.8,
            "LINK_LENGTH_1": 1.2,
            "LINK_COM_POS_1": 0.7,
            "LINK_COM_POS_2": 0.4,
            "LINK_MOI": 1.3,
            "AVAIL_TORQUE": [-2.0, 0.0, 2.0],
        },
    ),
    MountainCar: ({"gravity": 0.004, "force": 0.003}, {"gravity": 0.004, "force": 0.003}),
    MountainCarContinuous: ({"force": 0.003}, {"power": 0.003}),
}
CASES = 400


@pytest.mark.parametrize("rules", GAMES)
def test_spaces_and_limits_are_gymnasiums(rules):
    game, env = rules(), gymnasium.make(GAMES[rules][0])
    assert (game.observation_space, game.action_space) == (env.observation_space, env.action_space)
    assert game.max_turns == env.spec.max_episode_steps


@pytest.mark.parametrize("rules", GAMES)
def test_the_same_draws_give_the_same_start(rules):
    game, env = rules(), gymnasium.make(GAMES[rules][0])
    for seed in range(10):
        game.reset(np.random.default_rng(seed))
        np.testing.assert_allclose(game.observe(), env.reset(seed=seed)[0], atol=1e-6)


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("rules", GAMES)
def test_a_step_is_gymnasiums(rules, changed, step):
    (name, ranges), random = GAMES[rules], np.random.default_rng(0)
    ours, theirs = CHANGES[rules] if changed else ({}, {})
    assert set(ours) <= set(rules.parameters)
    env = gymnasium.make(name).unwrapped
    vars(env).update(theirs)
    positions = {field: np.float32(random.uniform(*limits, CASES)) for field, limits in ranges.items()}
    if isinstance(env.action_space, gymnasium.spaces.Discrete):
        actions = random.integers(env.action_space.n, size=CASES)
    else:
        actions = np.float32(random.uniform(-1.5, 1.5, (CASES, 1)) * env.action_space.high)
    expected = []
    for state, action in zip(np.transpose(list(positions.values())), actions, strict=True):
        env.reset(seed=0)
        env.state = np.float64(state)
        expected.append(env.step(action)[:3])
    boards, rewards, terminated = map(np.array, zip(*expected, strict=True))

    found = step(rules(), positions, actions, ours)
    np.testing.assert_allclose(found.after.boards, boards, rtol=1e-5, atol=1e-3 if rules is Acrobot else 2e-6)
    np.testing.assert_allclose(found.rewards, rewards, rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(found.terminated, terminated)
    assert terminated.any() == (rules is not Pendulum)
    if rules is not CartPole:  # the cases reach the limit of speed
        assert np.isclose(np.abs(boards), env.observation_space.high)[:, -2:].any()


def test_without_gravity_nothing_falls(step):
    """Gymnasium has no attribute for the gravity of these two."""
    level = {"angle_1": np.ones(1), "angle_2": np.ones(1), "spin_1": np.zeros(1), "spin_2": np.zeros(1)}
    slope = {"x": np.zeros(1), "speed": np.zeros(1)}
    for game, positions, idle in [
        (Acrobot(), level, [1]),
        (MountainCarContinuous(), slope, np.zeros((1, 1))),
    ]:
        found = step(game, positions, idle, {"gravity": 0.0})
        np.testing.assert_allclose(found.after.boards, found.before.boards, atol=1e-6)
