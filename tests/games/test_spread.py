"""Against mpe2, a step at a time. The tolerances leave room for float32."""

import numpy as np
import pytest

from vecsim.games.spread import Spread

FIELDS = ("positions", "velocities", "landmarks")


@pytest.fixture
def make():
    return pytest.importorskip("mpe2.simple_spread_v4").parallel_env


@pytest.mark.parametrize(("agents", "continuous"), [(3, False), (5, True)])
def test_spaces_limit_and_start_are_mpes(make, agents, continuous):
    game, env = Spread(agents, continuous), make(N=agents, continuous_actions=continuous)
    assert game.observation_space == env.observation_space("agent_0")
    assert game.action_space == env.action_space("agent_0")
    assert game.max_turns == env.unwrapped.max_cycles
    game.reset(np.random.default_rng(3))
    views = list(env.reset(seed=3)[0].values())
    np.testing.assert_allclose([game.observe(player) for player in range(agents)], views, atol=1e-6)


@pytest.mark.parametrize(
    ("agents", "continuous", "parameters"),
    [
        (3, False, {}),
        (2, True, {}),
        (6, False, {"local_ratio": 0.2, "force": 3.0, "damping": 0.1, "radius": 0.25}),
    ],
)
def test_a_step_is_mpes(make, agents, continuous, parameters, step):
    random, cases = np.random.default_rng(0), 100
    env = make(N=agents, continuous_actions=continuous, local_ratio=parameters.get("local_ratio", 0.5))
    world = env.unwrapped.world
    if parameters:
        world.damping = parameters["damping"]
        for agent in world.agents:
            agent.accel, agent.size = parameters["force"], parameters["radius"]
    positions = {name: np.float32(random.uniform(-0.6, 0.6, (cases, agents, 2))) for name in FIELDS}
    if continuous:
        actions = np.float32(random.uniform(-0.3, 1.3, (cases, agents, 5)))
    else:
        actions = random.integers(5, size=(cases, agents))
    boards, rewards = [], []
    for case in range(cases):
        env.reset(seed=0)
        for i, (agent, landmark) in enumerate(zip(world.agents, world.landmarks, strict=True)):
            values = (np.float64(positions[name][case, i]) for name in FIELDS)
            agent.state.p_pos, agent.state.p_vel, landmark.state.p_pos = values
        views, reward, *_ = env.step(dict(zip(env.agents, actions[case], strict=True)))
        boards.append(list(views.values()))
        rewards.append(list(reward.values()))

    found = step(Spread(agents, continuous), positions, actions, parameters)
    np.testing.assert_allclose(found.after.boards, boards, atol=2e-5)
    np.testing.assert_allclose(found.rewards, rewards, atol=2e-5)
    assert not found.terminated.any()
    assert agents == 2 or np.ptp(rewards, axis=1).any()  # some collided, and others did not


def test_agents_in_one_place_collide_without_a_push(step):
    """mpe2 divides by zero there."""
    found = step(Spread(), dict.fromkeys(FIELDS, np.zeros((1, 3, 2), np.float32)), np.zeros((1, 3), int))
    assert not found.after.boards.any()
    assert found.rewards.tolist() == [[-1, -1, -1]]


@pytest.mark.parametrize("options", [{"agents": 1}, {"agents": 65}, {"agents": 2.5}, {"continuous": "no"}])
def test_a_bad_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(options))} must be"):
        Spread(**options)
