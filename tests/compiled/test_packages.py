"""Other people's environments give SyncVectorEnv's episodes."""

import gymnasium
import numpy as np
import pytest
from synced import MODES, Pair

GYMNASIUM = [
    *(
        "CartPole-v0",
        "CartPole-v1",
        "MountainCar-v0",
        "MountainCarContinuous-v0",
        "Pendulum-v1",
        "Acrobot-v1",
    ),
    *("FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1", "Taxi-v4"),
    "Blackjack-v1",
]
POPGYM = [
    f"popgym-{name}{level}-v0"
    for name in (
        *("Battleship", "MineSweeper", "MultiarmedBandit", "PositionOnlyCartPole", "PositionOnlyPendulum"),
        *("VelocityOnlyCartpole", "NoisyPositionOnlyCartPole", "NoisyPositionOnlyPendulum"),
        *("Autoencode", "Concentration", "CountRecall", "HigherLower", "RepeatFirst", "RepeatPrevious"),
    )
    for level in ("Easy", "Medium", "Hard")
]
MINATAR = [
    f"MinAtar/{name}-v{version}"
    for name in ("Breakout", "Freeway", "SpaceInvaders", "Asterix", "Seaquest")
    for version in (0, 1)
]
SAMPLE = [
    *("CartPole-v1", "Pendulum-v1", "MountainCarContinuous-v0", "FrozenLake-v1", "Taxi-v4"),
    *("popgym-MineSweeperEasy-v0", "popgym-MultiarmedBanditEasy-v0", "MinAtar/Breakout-v1"),
    "MinAtar/Seaquest-v1",
]

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*WARN", "ignore:.*card.* is left out"
)  # gymnasium's remarks on those packages


def take_over_state(pair):
    """One last bit of a sine grows in a chaotic game, so the next step starts from the same state."""
    for env, state in zip(pair.theirs.envs, pair.ours.get_attr("state"), strict=True):
        np.testing.assert_allclose(state, env.unwrapped.state, 1e-6, 1e-6)
        assert np.asarray(state).dtype == np.asarray(env.unwrapped.state).dtype
        env.unwrapped.state = state


def play(name, mode, device, steps, seeds):
    if name in POPGYM:
        pytest.importorskip("popgym")
    elif name in MINATAR and name not in gymnasium.registry:
        pytest.importorskip("minatar.gym").register_envs()
    if name not in gymnasium.registry:
        pytest.skip("this gymnasium has another version of it")
    pair, has_sines = (
        Pair(name, mode=mode, device=device),
        any(each in name for each in ("Pole", "pole", "Pendulum", "Acrobot", "Car")),
    )
    pair.tolerance, pair.ignored = 1e-6 * has_sines, ("card",)  # An array of strings is left out of an info.
    for seed in seeds:
        pair.play(steps, seed, between=take_over_state if "Pendulum" in name or "Acrobot" in name else None)


@pytest.mark.parametrize(("name", "mode"), [*zip(SAMPLE, MODES * 3, strict=False)])
def test_a_sample(name, mode, device):
    play(name, mode, device, 250, [0])


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", GYMNASIUM + POPGYM + MINATAR)
def test_every_id_at_length(name, mode, device):
    play(name, mode, device, 2000, [0, 7, 2**31 + 5])
