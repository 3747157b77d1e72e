"""`render`, `get_attr`, `set_attr` and `call` use an instance on the host."""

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
    moviepy = pytest.importorskip("moviepy")
    envs = vecsim.make_vec(Walk, 2, render_mode="rgb_array")
    envs = gymnasium.wrappers.vector.RecordVideo(
        envs, str(tmp_path / "videos"), episode_trigger=lambda number: not number
    )
    envs.reset(seed=0)
    for _ in range(14):
        envs.step(np.array([2, 2]))
    envs.close()
    (video,) = tmp_path.glob("videos/*.mp4")
    with moviepy.VideoFileClip(video) as clip:
        shades = [frame[0, 0, 0] for frame in clip.iter_frames()]
    assert int(shades[-1]) - int(shades[0]) > 25
