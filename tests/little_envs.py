"""Small environments, written as gymnasium's users write them."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Walk(gymnasium.Env):
    """It has late attributes, lasting ones, options, truncation and infos."""

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, size=5, render_mode=None):
        self.observation_space, self.action_space = spaces.Box(-99, 99, (3,)), spaces.Discrete(3)
        self.size, self.render_mode, self.wind, self.episodes = size, render_mode, 0.25, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes += 1
        self.place = options["start"] if options and "start" in options else self.np_random.integers(-1, 2)
        self.steps, self.fuel = 0, np.float32(1)
        return self._seen(), {"action_mask": self._mask()}

    def step(self, action):
        self.steps += 1
        self.place += action - 1 + (self.np_random.random() < self.wind)
        self.fuel = self.fuel * 0.9 if self.steps < 3 else float(self.fuel) * 0.9
        is_home = self.place >= self.size
        info = {"action_mask": self._mask(), "is_success": is_home, "score": self.fuel}
        return self._seen(), self.fuel * is_home - 0.01, is_home or self.place < -3, self.steps >= 12, info

    def render(self):
        if self.render_mode == "ansi":
            return f"at {self.place}"
        return np.full((16, 16, 3), 100 + 10 * self.place, np.uint8)

    def move_to(self, place):
        self.place = np.int64(place)
        return self.steps

    def _seen(self):
        return np.array([self.place, self.fuel, self.episodes % 50], np.float32)

    def _mask(self):
        return np.array([self.place > -2, 1, 1], np.int8)


class Drift(gymnasium.Env):
    def __init__(self):
        self.observation_space, self.action_space = spaces.Box(-50, 50, (2,)), spaces.Box(-2, 2, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-1, 1, 2)
        return self.place.astype(np.float32), {}

    def step(self, action):
        self.place = self.place + action * 0.3 + self.np_random.uniform(-0.1, 0.1, 2)
        far = abs(self.place).max()
        return self.place.astype(np.float32), 1 - far, bool(far > 1.5), False, {}


class Lamps(gymnasium.Env):
    """Nothing of it outlasts an episode, and its observation is too large for the state."""

    observation_space, action_space = spaces.Box(0, 9, (20, 20), np.uint8), spaces.Discrete(20)

    def reset(self, *, seed=None, options=None):
        self.lit = np.zeros((20, 20), np.uint8)
        return self.lit.copy(), {}

    def step(self, action):
        self.lit[action, ::3] += 1
        return self.lit.copy(), action, bool(self.lit[action, 0] > 1), False, {}


class Parts(gymnasium.Env):
    """It has every kind of space."""

    def __init__(self):
        self.observation_space = spaces.Dict(
            {
                "lamps": spaces.MultiBinary(3),
                "total": spaces.Box(-(2**60), 2**60, (1,), np.int64),
                "inner": spaces.Tuple((spaces.Discrete(5, start=-2), spaces.Box(-9, 9, (2,), np.float64))),
                "dice": spaces.MultiDiscrete([6, 6], start=[1, 1]),
            }
        )
        self.action_space = spaces.Dict(
            {
                "lamps": spaces.MultiBinary(3),
                "pair": spaces.Tuple((spaces.Discrete(5, start=-2), spaces.Box(-3, 3, (1,), np.int32))),
                "push": spaces.Box(-1, 1, (2,)),
            }
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.total = 2**40
        return self._seen(np.zeros(3, np.int8), 0, np.zeros(2)), {}

    def step(self, action):
        side, amount = action["pair"]
        self.total += int(amount[0]) * 2**33
        seen = self._seen(1 - action["lamps"], side, action["push"].astype(np.float64) / 3)
        return seen, float(side), bool(seen["dice"][0] == 6), False, {}

    def _seen(self, lamps, side, push):
        dice = self.np_random.integers(1, 7, 2)
        return {"lamps": lamps, "total": np.array([self.total]), "inner": (side, push), "dice": dice}
