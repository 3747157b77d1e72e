"""`render`, `get_attr`, `set_attr` and `call` use an instance on the host."""

import subprocess

import gymnasium
import numpy as np
import pytest
from little_envs import Drift, Walk
from synced import Pair, assert_same

import vecsim

pytestmark = pytest.mark.unoptimised


def both(pair, name, *arguments):
    ours, theirs = (getattr(each, name)(*arguments) for each in (pair.ours, pair.theirs))
    assert_same(ours, theirs)
    assert list(map(type, ours or ())) == list(map(type, theirs or ()))


def test_attributes_are_read_with_their_types(device):
    pair = Pair(Walk, device=device, kwargs={"render_mode": "ansi"})
    both(pair, "get_attr", "episodes")
    for steps in (1, 9):
        pair.play(steps, 4)
        for name in ("place", "fuel", "episodes", "steps", "size", "render_mode", "np_random_seed"):
            both(pair, "get_attr", name)
        both(pair, "render")
    ours, theirs = (
        [each.bit_generator.state["state"] for each in envs.np_random] for envs in (pair.ours, pair.theirs)
    )
    assert ours == theirs
    with pytest.raises(AttributeError, match="plaec"):
        pair.ours.get_attr("plaec")


def test_what_is_set_or_changed_by_a_call_is_kept(device):
    pair = Pair(Walk, device=device).play(3)
    for change in (
        ("call", "move_to", 3),
        ("set_attr", "wind", [0.0, 0.5, 1.0]),
        ("set_attr", "size", 2),
        ("set_attr", "episodes", [7, 8, 900]),
    ):
        both(pair, *change)
        for _ in range(15):
            pair.step(pair.theirs.action_space.sample())
    both(pair, "get_attr", "wind")


def test_a_value_keeps_its_type(device):
    pair = Pair(Walk, device=device).play(2)
    for name, value in (("episodes", 2.75), ("size", 2), ("size", 2.5), ("place", np.float32(0.1))):
        both(pair, "set_attr", name, value)
        for _ in range(4):
            pair.step(np.array([2, 1, 2]))
            both(pair, "get_attr", name)
    with pytest.raises(ValueError, match="cannot take 'far' for `place`"):
        pair.ours.set_attr("place", "far")


class Trailing(Walk):
    def __init__(self):
        super().__init__(render_mode="ansi")
        self.trail, self.goal = [], None

    def step(self, action):
        seen, reward, *others = super().step(action)
        return seen, reward + (0 if self.goal is None else self.goal[0]), *others

    def render(self):
        self.trail.append(int(self.place))
        return str(self.trail)

    def mark(self):
        self.marked = self.np_random.random()
        return self.marked


def test_each_environment_has_its_own_of_what_only_the_host_uses():
    pair = Pair(Trailing).play(2)
    for goal in (np.ones(2), None):
        both(pair, "render"), both(pair, "call", "mark"), both(pair, "set_attr", "goal", goal)
        pair.step(np.array([2, 1, 1]))
        both(pair, "get_attr", "marked"), both(pair, "get_attr", "trail")


def test_a_config_that_all_hold_is_followed():
    class Configured(Walk):
        def __init__(self, config):
            super().__init__()
            self.config = config

        def step(self, action):
            seen, _, *others = super().step(action)
            return seen, self.config["pay"] + self.config["bonus"][action], *others

    config = {"pay": 1, "bonus": np.zeros(3)}
    pair = Pair(Configured, kwargs={"config": config})
    for pay in (2, 3, 0.5):
        config["pay"], config["bonus"][1] = pay, 10 * pay
        pair.play(5)


def test_normalising_can_be_frozen():
    pair = Pair(Drift, wrappers=[gymnasium.wrappers.NormalizeObservation]).play(20)
    both(pair, "set_attr", "update_running_mean", False)
    pair.play(20, None)
    ours, theirs = ([each.count for each in envs.get_attr("obs_rms")] for envs in (pair.ours, pair.theirs))
    assert ours == theirs


def test_gymnasiums_pictures_are_the_same(monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pair = Pair("CartPole-v1", 2, kwargs={"render_mode": "rgb_array"}).play(5)
    both(pair, "render")
    pair.ours.close()


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_a_video_is_recorded(tmp_path):
    """ffmpeg reads it back, since moviepy's reader may leave its pipes open."""
    ffmpeg = pytest.importorskip("moviepy.config").FFMPEG_BINARY
    envs = vecsim.make_vec(Walk, 2, render_mode="rgb_array")
    envs = gymnasium.wrappers.vector.RecordVideo(
        envs, str(tmp_path / "videos"), episode_trigger=lambda number: not number
    )
    envs.reset(seed=0)
    for _ in range(14):
        envs.step(np.array([2, 2]))
    envs.close()
    (video,) = tmp_path.glob("videos/*.mp4")
    shades = subprocess.check_output(
        [ffmpeg, "-v", "error", "-i", video, "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    )
    assert shades[-1] - shades[0] > 25
