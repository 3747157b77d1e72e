import contextlib

import gymnasium
import numpy as np
import pytest
from helpers import CATCH, DICE, GAMES

import vecsim
from vecsim.envs import id_of

pytestmark = pytest.mark.unoptimised


def test_stones_keep_their_look_whoever_is_to_move():
    text, picture = (
        gymnasium.make("vecsim/TicTacToe-v0", render_mode=mode) for mode in ("ansi", "rgb_array")
    )
    for env in (text, picture):
        env.reset(seed=0)
        env.step(1)
    assert text.render() == ". X .\n. . .\n. . .\n"
    first = picture.render()
    for env in (text, picture):
        env.step(6)
    assert text.render() == ". X .\n. . .\nO . .\n"
    rows, columns = np.nonzero((picture.render() != first).any(axis=2))
    assert rows.min() > len(first) * 0.6
    assert columns.max() < len(first) * 0.4


@pytest.mark.parametrize("game", [*GAMES, CATCH, DICE], ids=lambda game: getattr(game, "stem", game))
def test_frames_differ_exactly_when_boards_do(game):
    text, picture = (
        vecsim.envs.VectorEnv(game, 12, render_mode=mode, device="cpu") for mode in ("ansi", "rgb_array")
    )
    for envs in (text, picture):
        envs.reset(seed=0)
        for _ in range(4):
            envs.simulator.step(envs.simulator.random_actions())
    boards, frames = [board.tobytes() for board in text.simulator.boards], picture.render()
    assert {
        (frame.dtype.name, frame.shape[2], frame.shape[0] % 2, frame.shape[1] % 2) for frame in frames
    } == {("uint8", 3, 0, 0)}
    for shown in (text.render(), [frame.tobytes() for frame in frames]):
        assert [shown.index(frame) for frame in shown] == [boards.index(board) for board in boards]


def test_a_board_that_is_flipped_for_the_other_side_is_drawn_in_place():
    picture = vecsim.envs.Env("chess", render_mode="rgb_array")
    picture.reset(seed=0)
    before = picture.render()
    picture.step(2426)  # e2e4
    rows, columns = np.nonzero((picture.render() != before).any(axis=2))
    squares = {
        "abcdefgh"[x] + "87654321"[y] for y, x in zip((rows - 6) // 48, (columns - 6) // 48, strict=True)
    }
    assert squares == {"e2", "e4"}
    assert before[-10, 10].sum() < before[-10, -10].sum()  # a1 is dark


def test_device_arrays_render(cupy):
    on_gpu, on_cpu = (
        gymnasium.make_vec(id_of("hex"), 3, render_mode="ansi", **keywords)
        for keywords in ({"array": "cupy"}, {"device": "cpu"})
    )
    for envs in (on_gpu, on_cpu):
        envs.reset(seed=0)
        envs.step([1, 2, 3])
    assert on_gpu.render() == on_cpu.render()


@pytest.mark.filterwarnings("ignore::UserWarning")  # gymnasium's, on overwriting the folder
@pytest.mark.parametrize("is_vector", [False, True])
def test_record_video(tmp_path, is_vector):
    moviepy = pytest.importorskip("moviepy")
    if is_vector:
        env = gymnasium.make_vec(id_of("connect_four"), 2, render_mode="rgb_array", device="cpu")
        env = gymnasium.wrappers.vector.RecordVideo(env, str(tmp_path))
    else:
        env = gymnasium.wrappers.RecordVideo(
            gymnasium.make(id_of("connect_four"), render_mode="rgb_array"), str(tmp_path)
        )
    env.reset(seed=0)
    for column in [0, 1, 0, 1, 0, 1, 0]:
        env.step(np.array([column] * 2) if is_vector else column)
    env.close()
    (video,) = tmp_path.glob("*.mp4")
    with contextlib.closing(moviepy.VideoFileClip(video)) as clip:
        assert clip.n_frames == 8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("disc", "star", "a shape in the looks of mine"),
        ('"o"', "'o'", "double quotes"),
        ("LOOK(0", 'HINT(outline_dot, "0,0 5");\nLOOK(0', "an outline in the looks of mine"),
        ("0xff922b", "red", "cannot read 'red'"),
    ],
)
def test_a_bad_look_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.h").write_text(CATCH.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        vecsim.envs.Env(tmp_path / "mine.h", render_mode="ansi")
