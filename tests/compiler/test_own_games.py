"""Users' headers: options, the example, and the checker."""

import json

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import CATCH, DUEL, GAMES, ROOT, assert_mean

import vecsim
from vecsim import Simulator, cli, stats


def edited(tmp_path, *changes, original=CATCH):
    text = original.read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "mine.h").write_text(text)
    return tmp_path / "mine.h"


def test_the_tutorial_shows_the_example_and_it_is_short():
    assert CATCH.read_text() in (ROOT / "docs" / "your-own-game.md").read_text()
    assert len(CATCH.read_text().splitlines()) < 60


def test_the_example_can_be_won_and_random_play_catches_one_in_five(device, xp):
    def follow(boards, legal):
        ball, paddle = (boards == 1).any(axis=1).argmax(axis=1), boards[:, -1].argmax(axis=1)
        return 1 + xp.sign(ball - paddle)

    assert stats.evaluate(CATCH, follow, 500, device=device, quiet=True).mean == 1
    assert_mean(stats.evaluate(CATCH, device=device, quiet=True), -0.6, 0)


def test_the_example_works_in_gymnasium_and_on_the_command_line(capsys):
    check_env(vecsim.envs.Env(CATCH), skip_render_check=True)
    cli.main(
        [
            "run",
            str(CATCH),
            "-o",
            "height=3",
            "--option",
            "width = 4",
            "--steps",
            "10",
            "--games",
            "7",
            "--json",
        ]
    )
    assert json.loads(capsys.readouterr().out)["count"] == 35
    cli.main(["check", str(CATCH), "--steps", "20"])
    assert "catch kept its promises" in capsys.readouterr().out


def test_a_header_saved_on_windows_works(tmp_path):
    (tmp_path / "mine.h").write_text(CATCH.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "kept" in vecsim.check_game(tmp_path / "mine.h", options={"width": 3}, steps=20)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "return 0 <= paddle",
            "return state.ball_row < 4 && 0 <= paddle",
            "no legal action, yet step did not end",
        ),
        ("return 0 <= paddle", "return state.ball_column && 0 <= paddle", "from reset has no legal action"),
        ("highest_cell = 2", "highest_cell = 1", r"outside lowest_cell to highest_cell \(0 to 1\)"),
        ("(ball, 1)", "(ball, state.ball_row == height - 1 ? -1 : 1)", "outside lowest_cell"),
        (
            "int(random.below(width))",
            "[] { static u32 calls; return int(++calls % width); }()",
            "two runs of one seed differ",
        ),
    ],
    ids=["stuck", "stuck-at-once", "bounds", "final-bounds", "static"],
)
def test_the_checker_finds(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        vecsim.check_game(edited(tmp_path, old, new), steps=30, device="cpu")


def test_the_checker_finds_a_third_player_and_the_command_fails(tmp_path):
    header = edited(tmp_path, "1 - state.mover", "1 + state.mover", original=DUEL)
    with pytest.raises(SystemExit, match="player outside 0 to 1"):
        cli.main(["check", str(header), "--device", "cpu"])


def test_the_checker_finds_a_difference_between_back_ends(cupy, tmp_path):
    header = edited(tmp_path, "state.ball_row += 1;", "#ifndef __CUDACC__\n state.ball_row += 1;\n#endif\n")
    with pytest.raises(ValueError, match=r"the CPU and cuda:\d differ"):
        vecsim.check_game(header, steps=5)


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ("state.ball_row += 1;", "state.ball_row += one;", RuntimeError, r"mine\.h:22"),
        ('"games/kit/game.h"', "<vector>", RuntimeError, r"mine\.h:4: cannot include <vector>"),
        ("actions = 3", "actions = 2000", RuntimeError, "1 to 1024 actions"),
        ("width, 5, 2, 30", "width, 5", ValueError, "must have the form OPTION"),
        ("width, 5, 2, 30", "width, five(), 2, 30", ValueError, "cannot read 'five"),
        ("int, width", "long, width", ValueError, "one of 'int', 'float'"),
    ],
)
def test_a_faulty_header_gets_a_clear_error(tmp_path, old, new, error, message):
    with pytest.raises(error, match=message):
        Simulator(edited(tmp_path, old, new), 1, device="cpu")


def test_options_may_be_written_as_in_cpp(tmp_path):
    header = edited(
        tmp_path,
        "OPTION(int, height, 10, 2, 30);",
        "/* OPTION(int, gone, 1, 1, 1); */ OPTION(float, wind, -0.5f, -1.f, 1e3f);  // (a, b);\n"
        "OPTION(int, height, 2 * width\n - 1, 2u, 0x1e);",
    )
    assert Simulator(header, 1, device="cpu", options={"width": np.int64(4)}).boards.shape == (1, 7, 4)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("snake", {"size": 3}, r"no option 'size'; its options: width \(2 to 24, by default 12\), height"),
        ("go", {"size": 20}, "'size' of go must be from 2 to 19, not 20; its options: .*komi"),
        ("go", {"komi": "7.5"}, "must be a number"),
        ("tetris", {"width": 7.5}, "must be an integer"),
        ("minesweeper", {"width": 3, "height": 3}, "'mines' of minesweeper must be from 1 to 8, not 10"),
        ("othello", {"width": 6}, "its options: none"),
        ("hex", [("size", 3)], "must be a dict"),
    ],
)
def test_bad_options(game, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Simulator(game, 1, device="cpu", options=options)


def test_games_lists_them_all(capsys):
    cli.main(["games", "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert list(listed) == GAMES
    assert len(GAMES) == 9
    assert listed["connect_four"]["id"] == "vecsim/ConnectFour-v0"
    cli.main(["games"])
    assert "komi (-361 to 361, by default 7.5)" in capsys.readouterr().out
