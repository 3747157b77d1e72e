"""Other simulators at their best, in steps/s of random legal play with restarts and observations."""

import functools
import importlib.util
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.timing import sized
from vecsim.backends.base import Backend

# The same game's name at each peer.
NAMES = {
    "2048": {"Pgx": "2048", "Jumanji": "Game2048-v1", "EnvPool": "Play2048-v1"},
    "acrobot": {"gymnax": "Acrobot-v1"},
    "backgammon": {"Pgx": "backgammon"},
    "cartpole": {"gymnax": "CartPole-v1"},
    "chess": {"Pgx": "chess"},
    "connect_four": {"Pgx": "connect_four", "EnvPool": "ConnectFour-v1"},
    "go": {"Pgx": "go_9x9", "EnvPool": "Go9x9-v1"},
    "hex": {"Pgx": "hex", "EnvPool": "Hex-v1"},
    "kuhn_poker": {"Pgx": "kuhn_poker"},
    "leduc_poker": {"Pgx": "leduc_holdem"},
    "minesweeper": {"Jumanji": "Minesweeper-v0", "EnvPool": "Minesweeper-v0"},
    "othello": {"Pgx": "othello", "EnvPool": "Othello-v1"},
    "pendulum": {"gymnax": "Pendulum-v1"},
    "snake": {"Jumanji": "Snake-v1", "EnvPool": "Snake-v1"},
    "tetris": {"Jumanji": "Tetris-v0", "EnvPool": "Tetris-v0"},
    "tic_tac_toe": {"Pgx": "tic_tac_toe", "EnvPool": "TicTacToe-v1"},
    "CartPole-v1": {"gymnax": "CartPole-v1"},
    "Pendulum-v1": {"gymnax": "Pendulum-v1"},
    "MiniGrid-DoorKey-8x8-v0": {"NAVIX": "Navix-DoorKey-8x8-v0"},
    "MiniGrid-FourRooms-v0": {"NAVIX": "Navix-FourRooms-v0"},
    "MinAtar/Asterix-v1": {"gymnax": "Asterix-MinAtar", "Pgx": "minatar-asterix"},
    "MinAtar/Seaquest-v1": {"Pgx": "minatar-seaquest"},
    "MinAtar/Breakout-v1": {"gymnax": "Breakout-MinAtar", "Pgx": "minatar-breakout"},
    "MinAtar/Freeway-v1": {"Pgx": "minatar-freeway"},
    "MinAtar/SpaceInvaders-v1": {"gymnax": "SpaceInvaders-MinAtar", "Pgx": "minatar-space_invaders"},
}

LARGE = ("backgammon", "chess")  # these have a suite of their own, as a peer could not hold a million

_SCAN_STEPS = 16
_SECONDS = 0.5

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would take most of the GPU's memory
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # and would print notes on compile times into the tables


@functools.cache
def speeds(backend: Backend, game: str, games: int) -> dict[str, float]:
    """Of the peers that are installed, have the game and run on this device."""
    on_cpu = backend.name == "cpu"
    timers = {
        "Pgx": _pgx,
        "Jumanji": _jumanji,
        "gymnax": _gymnax,
        "NAVIX": _navix,
        **({"EnvPool": _envpool} if on_cpu else {}),
    }
    return {
        peer: timers[peer](name, games, "cpu" if on_cpu else "gpu")
        for peer, name in NAMES[game].items()
        if peer in timers and importlib.util.find_spec(peer.lower())
    }


def _pgx(name: str, games: int, platform: str) -> float:
    import jax
    import pgx.experimental

    env = pgx.make(name)
    step = jax.vmap(pgx.experimental.auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> Any:
        for_actions, for_games = jax.random.split(key)
        return step(state, _pick(for_actions, state.legal_action_mask), jax.random.split(for_games, games))

    return _time_scan(env.init, advance, games, platform)


def _jumanji(name: str, games: int, platform: str) -> float:
    """Under the faster of its two wrappers for restarts."""
    import jax
    import jumanji.wrappers

    env = jumanji.make(name)

    def advance(step: Any, carried: Any, key: Any) -> Any:
        state, timestep = carried
        mask = timestep.observation.action_mask
        action = _pick(key, mask.reshape(len(mask), -1))
        if mask.ndim > 2:
            action = jax.numpy.stack(jax.numpy.unravel_index(action, mask.shape[1:]), axis=-1)
        return step(state, action)

    # The second visits the games one after another to restart them. On a GPU, a large batch would take
    # minutes, and be no faster per game.
    trials = (
        (jax.vmap(jumanji.wrappers.AutoResetWrapper(env).step), games),
        (jumanji.wrappers.VmapAutoResetWrapper(env).step, games if platform == "cpu" else min(games, 512)),
    )
    return max(
        _time_scan(env.reset, functools.partial(advance, step), batch, platform) for step, batch in trials
    )


def _gymnax(name: str, games: int, platform: str) -> float:
    import gymnax
    import jax

    env, parameters = gymnax.make(name)

    def advance(carried: Any, key: Any) -> Any:
        for_actions, for_games = jax.random.split(key, (2, games))
        actions = jax.vmap(env.action_space(parameters).sample)(for_actions)
        return jax.vmap(env.step, (0, 0, 0, None))(for_games, carried[1], actions, parameters)[:2]

    # Its steps are so short that it takes more of them to hide a call.
    return _time_scan(lambda key: env.reset(key, parameters), advance, games, platform, 8 * _SCAN_STEPS)


def _navix(name: str, games: int, platform: str) -> float:
    """With the first-person view that MiniGrid gives."""
    import jax
    import navix

    env = navix.make(name, observation_fn=navix.observations.symbolic_first_person)

    def advance(now: Any, key: Any) -> Any:
        return jax.vmap(env.step)(now, jax.random.randint(key, (games,), 0, len(env.action_set)))

    return _time_scan(env.reset, advance, games, platform)


def _pick(key: Any, mask: Any) -> Any:
    import jax

    return jax.numpy.argmax(jax.random.uniform(key, mask.shape) + mask, axis=-1)


def _time_scan(
    start: Any, advance: Callable[[Any, Any], Any], games: int, platform: str, steps: int = _SCAN_STEPS
) -> float:
    """Jitted, with many steps per call, so that Python costs the peer nothing."""
    import jax

    def play(state: Any, key: Any) -> Any:
        keys = jax.random.split(key, steps)
        return jax.lax.scan(lambda state, key: (advance(state, key), None), state, keys)[0]

    with jax.default_device(jax.devices(platform)[0]):
        compiled, key = jax.jit(play), jax.random.PRNGKey(0)
        state = jax.jit(jax.vmap(start))(jax.random.split(key, games))
        for _ in range(2):  # the second call may compile again, for the types that the first returned
            state = jax.block_until_ready(compiled(state, key))
        calls, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < sized(_SECONDS, 0.01):
            calls += 1
            state = jax.block_until_ready(compiled(state, jax.random.PRNGKey(calls)))
    return calls * steps * games / elapsed


def _envpool(name: str, games: int, _platform: str) -> float:
    """Only its `step` is timed, not the choice of actions."""
    import envpool

    env, rng = envpool.make(name, env_type="gymnasium", num_envs=games), np.random.default_rng(0)
    (observation, info), spent, steps = env.reset(), 0.0, 0
    while spent < sized(_SECONDS, 0.01):
        mask = observation["action_mask"] if isinstance(observation, dict) else info["legal_action_mask"]
        action = (rng.random(mask.shape) + mask).reshape(games, -1).argmax(axis=1)
        if mask.ndim > 2:
            action = np.stack(np.unravel_index(action, mask.shape[1:]), axis=-1)
        started = time.perf_counter()
        observation, *_, info = env.step(action.astype(np.int32))
        spent += time.perf_counter() - started
        steps += games
    return steps / spent
