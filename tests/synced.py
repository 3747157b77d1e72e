"""Plays `make_vec` beside gymnasium's SyncVectorEnv, and requires the same of everything."""

import enum

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

import vecsim
from vecsim import packing

MODES = list(AutoresetMode)


def assert_same(ours, theirs, where="", tolerance=0.0):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), (where, ours, theirs)
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]", tolerance)
    elif isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        assert (type(ours), len(ours)) == (type(theirs), len(theirs)), (where, ours, theirs)
        for place, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{place}]", tolerance)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs, where
    elif tolerance and np.asarray(theirs).dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=where, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, err_msg=where, strict=True)


class Recording(gymnasium.Wrapper):
    """Keeps each info, since SyncVectorEnv casts a key's values to the type of its first."""

    def reset(self, **keywords):
        observation, self.info = self.env.reset(**keywords)
        return observation, {}

    def step(self, action):
        *results, self.info = self.env.step(action)
        self.last_info = self.info
        return *results, {}


def row_of(infos, row):
    keys = [key for key in infos if f"_{key}" in infos and infos[f"_{key}"][row]]
    return {key: row_of(infos[key], row) if isinstance(infos[key], dict) else infos[key][row] for key in keys}


def assert_same_info(ours, theirs, where, tolerance=0.0, ignored=()):
    theirs = {key: value for key, value in theirs.items() if value is not None and key not in ignored}
    assert ours.keys() - set(ignored) == theirs.keys(), (where, ours, theirs)
    for key, value in theirs.items():
        if isinstance(value, dict):
            assert_same_info(ours[key], value, f"{where}[{key!r}]", tolerance, ignored)
        else:
            value = value.value if isinstance(value, enum.Enum) else value
            value = value if isinstance(value, str) else np.array(value)
            is_float = not isinstance(value, str) and np.asarray(ours[key]).dtype.kind == "f"
            wide = [np.asarray(each, float if is_float else object).tolist() for each in (ours[key], value)]
            assert_same(*map(np.array, wide), f"{where}[{key!r}]", tolerance)


class Pair:
    """`source` is an id, or makes an environment."""

    def __init__(self, source, count=3, mode=MODES[0], wrappers=(), device="cpu", kwargs=None, **keywords):
        def make():
            env = (
                gymnasium.make(source, **kwargs or {}) if isinstance(source, str) else source(**kwargs or {})
            )
            for wrapper in wrappers:
                env = wrapper(env)
            return Recording(env)

        self.mode, self.tolerance, self.ignored, self.episodes = mode, 0.0, (), 0
        self.theirs = gymnasium.vector.SyncVectorEnv([make] * count, autoreset_mode=mode)
        self.ours = vecsim.make_vec(
            source, count, autoreset_mode=mode, wrappers=wrappers, device=device, **keywords, **kwargs or {}
        )
        for name in ("observation_space", "action_space", "single_observation_space", "single_action_space"):
            assert getattr(self.ours, name) == getattr(self.theirs, name)

    def reset(self, seed=None, options=None):
        ours, theirs = (
            each.reset(seed=seed, options=options and dict(options)) for each in (self.ours, self.theirs)
        )
        assert_same(ours[0], theirs[0], "reset", self.tolerance)
        self._compare_infos(ours[1], (options or {}).get("reset_mask", [True] * self.ours.num_envs), "reset")
        return ours

    def step(self, actions, where="step"):
        ours, theirs = self.ours.step(actions), self.theirs.step(actions)
        assert_same(ours[:4], theirs[:4], where, self.tolerance)
        ended, info = theirs[2] | theirs[3], dict(ours[4])
        self.episodes += ended.sum()
        finals = {key: info.pop(key) for key in ("final_obs", "final_info") if key in info}
        assert bool(finals) == ("final_obs" in theirs[4])
        if finals:
            assert_same(info["_final_obs"], theirs[4]["_final_obs"])
            for row in np.flatnonzero(ended):
                mine, own = finals["final_obs"][row], theirs[4]["final_obs"][row]
                leaves = [*packing.leaves(self.ours.single_observation_space)]
                flat = [
                    [np.asarray(packing.at(each, path, ""), leaf.dtype) for path, leaf in leaves]
                    for each in (mine, own)
                ]
                assert_same(*flat, f"{where}: final_obs", self.tolerance)
                last = row_of(finals["final_info"], row), self.theirs.envs[row].last_info
                assert_same_info(*last, f"{where}: final_info", self.tolerance, self.ignored)
        self._compare_infos(info, [True] * len(ended), where)
        if self.mode is AutoresetMode.DISABLED and ended.any():
            self.reset(options={"reset_mask": ended})
        return ours

    def play(self, steps, seed=0, options=None, between=None):
        self.reset(seed, options)
        self.theirs.action_space.seed(seed if isinstance(seed, int) else 0)
        for step in range(steps):
            self.step(self.theirs.action_space.sample(), f"step {step}")
            if between:
                between(self)
        return self

    def _compare_infos(self, infos, mask, where):
        for row, env in enumerate(self.theirs.envs):
            own = env.info if mask[row] else {}
            assert_same_info(row_of(infos, row), own, f"{where}: info", self.tolerance, self.ignored)
