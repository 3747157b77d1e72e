"""An info's numbers are outputs and measures, and no info stops an environment."""

import enum
import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from little_envs import Walk
from synced import MODES, Pair

import vecsim
from vecsim.backends.devices import on_host

pytestmark = pytest.mark.unoptimised


class Counter(gymnasium.Env):
    observation_space, action_space = spaces.Discrete(9), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = 0
        return 0, {"prob": 1}

    def step(self, action):
        self.count += 1 + int(action)
        return self.count, 1, self.count > 5, False, self.info()


class Sparse(Counter):
    def info(self):
        info = {
            "prob": self.count / 3,
            "inner": {"grid": np.full((2, 2), self.count)},
            "pair": (1, self.count),
        }
        if self.count > 3:
            info["late"], info["why"] = np.float32(self.count), "won" if self.count % 2 else "fell off"
            info["inner"]["deep"] = True
        return info


@pytest.mark.parametrize("mode", MODES[:2])
def test_keys_come_and_go(mode, device):
    Pair(Sparse, 4, mode, device=device).play(30)


class Phase(enum.Enum):
    EARLY, LATE = 3, 4


class Odd(Counter):
    def info(self):
        return {
            "phase": Phase.LATE if self.count > 1 else Phase.EARLY,
            "env": self,
            "nothing": None,
            "text": f"count {self.count}",
            "dump": json.dumps([self.count]),
            "huge": self.count * 2**40,
            "nan": float("nan"),
            "score": self.count,
        }


def test_no_info_stops_an_environment(capsys):
    with pytest.warns(UserWarning, match=r"info\['dump'\] is left out"):
        envs = vecsim.make_vec(Odd, 2)
    envs.reset(seed=0)
    info = envs.step([0, 1])[4]
    assert {key for key in info if key[0] != "_"} == {"phase", "huge", "nan", "score", "text"}
    assert info["text"].tolist() == ["count 1", "count 2"]
    assert (info["phase"].tolist(), info["huge"].tolist()) == ([3, 4], [2**40, 2**41])
    with vecsim.stats.Live(history := envs.simulator.history) as live:
        for _ in range(6):
            envs.step([0, 1])
            live.update()
    totals = history.totals
    assert (totals.count, dict(totals.measures), totals.overflows) == (3, {"phase": 12, "info_score": 18}, {})
    assert "info_score 6" in (bar := capsys.readouterr().err)
    assert "overflow" not in bar


class Many(Counter):
    def info(self):
        return {f"n{place}": self.count + place for place in range(20)}


def test_the_first_sixteen_numbers_are_measures():
    envs = vecsim.make_vec(Many, 1)
    envs.reset()
    infos = [envs.step([1])[4] for _ in range(3)]
    assert infos[-1]["n19"] == [25]
    assert envs.simulator.history.totals.measures == {f"n{place}": 6 + place for place in range(16)}


def test_infos_can_be_dropped():
    envs = vecsim.make_vec(Odd, 2, info=False)
    assert (envs.reset()[1], envs.step([0, 0])[4], envs.simulator.spec.measures) == ({}, {}, ())


def test_a_mask_serves_random_play(device):
    played = vecsim.Simulator(Walk, 200, device=device).collect(30)
    places, legal, actions = (on_host(played[name]) for name in ("boards", "legal", "actions"))
    assert (legal[..., 0] == (places[..., 0] > -2)).all()
    assert set(actions[~legal[..., 0]]) == {1, 2}


class Growing(Counter):
    def reset(self, **keywords):
        self.seen = []
        return super().reset(**keywords)

    def info(self):
        self.seen.append(self.count)
        inner = {"rare": np.percentile(self.seen, 90)} if self.count % 2 else {}
        return {"seen": list(self.seen), "most": max(self.seen), "inner": inner}


def test_what_grows_or_is_sometimes_not_compiled_is_left_out():
    with pytest.warns(UserWarning, match=r"\['(seen|rare)'\] is left out"):
        pair = Pair(Growing)
    pair.ignored = "seen", "rare"
    pair.play(20)
