"""The tutorial's game, and the list of games."""

import json
import re

import pytest
from gymnasium.utils.env_checker import check_env
from helpers import CATCH, GAMES, PYTHON_GAMES, ROOT, assert_mean

import vecsim
from vecsim import cli, stats

pytestmark = pytest.mark.unoptimised


def test_the_tutorial_shows_the_example_and_it_is_short():
    assert CATCH.read_text() in (ROOT / "docs" / "headers.md").read_text()
    assert len(CATCH.read_text().splitlines()) < 60


def test_the_manuals_game_for_two_is_nim(tmp_path):
    (code,) = re.findall(r"```cpp\n(// Nim.*?)```", (ROOT / "docs" / "headers.md").read_text(), re.DOTALL)
    (tmp_path / "nim.h").write_text(code)
    sim = vecsim.Simulator(tmp_path / "nim.h", 2, device="cpu")
    sim.step([2, 0])
    assert sim.legal.tolist() == [[True, True, False], [True, True, True]]
    sim.step([1, 2])
    assert sim.terminated.tolist() == [True, False]
    sim.step([0, 0])
    assert sim.final_scores.tolist() == [-1, 1]  # the first player's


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


def test_games_lists_them_all(capsys):
    cli.main(["games", "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert list(listed) == [*GAMES, *PYTHON_GAMES]
    assert len(listed) == 21
    assert listed["spread"]["options"] == {"agents": 3, "continuous": False}
    assert listed["connect_four"]["id"] == "vecsim/ConnectFour-v0"
    cli.main(["games"])
    assert "komi (-361 to 361, by default 7.5)" in capsys.readouterr().out
