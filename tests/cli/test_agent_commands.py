import io
import json

import numpy as np
import pytest
from helpers import HEADERS

from vecsim import Policy, cli, stats
from vecsim.cli.match import wilson_interval


@pytest.fixture
def vecsim(capsys, monkeypatch):
    def run(*words, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        cli.main(
            [part for word in words for part in (word.split() if isinstance(word, str) else [str(word)])]
        )
        printed = capsys.readouterr().out
        return json.loads(printed) if printed.startswith("{") else printed

    return run


def test_a_match_plays_both_seats(vecsim):
    """In random Tic-tac-toe, the first player wins 58.5% and loses 28.8%."""
    result = vecsim("match tic_tac_toe random random --episodes 20000 --games 625 --device cpu --json")
    first, second = result["by_seat"]
    assert sum(first.values()) == sum(second.values()) == 10_000
    assert [first["wins"], second["wins"]] == pytest.approx([5849, 2881], abs=200)
    assert result["score"] == pytest.approx((result["wins"] + result["draws"] / 2) / 20_000)
    assert result["interval"][0] < 0.5 < result["interval"][1]
    text = vecsim("match connect_four mcts:simulations=200 random --episodes 20 --device cpu")
    assert "scores 100.00% against random; 95% interval 83.89% to 100.00%" in text


def test_wilsons_interval_agrees_with_scipy():
    interval = pytest.importorskip("scipy.stats").binomtest(81, 263).proportion_ci(method="wilson")
    assert wilson_interval(81 / 263, 263) == pytest.approx(tuple(interval))


def test_a_person_plays_as_they_would_type(vecsim):
    moves = " B 2\r\nb2\n\nnonsense\n" + "".join(f"{column}{row}\n" for row in "123" for column in "abc")
    shown = vecsim("play tic_tac_toe --seed 0", typed=moves)
    assert shown.startswith("You are X.")
    assert " 2 . X .\n" in shown
    assert "'b2' is not a legal move; choose from" in shown
    assert shown.endswith(("you lose\n", "a draw\n"))


def test_a_person_can_win_sit_second_play_alone_and_stop(vecsim):
    shown = vecsim("play connect_four --opponent", HEADERS / "favourite.h", typed="d\n" * 4)
    assert shown.endswith("O . . X . . .\nyou win\n")
    assert vecsim("play othello --seat 1 --opponent random", typed="quit\n").startswith("You are O.")
    assert vecsim("play 2048", typed="up\nleft\n").endswith("stopped\n")


def test_training_2048_saves_and_goes_on(vecsim, tmp_path):
    flags, file = "--steps 2500 --games 128 --device cpu --json", tmp_path / "my agent.npz"
    first = vecsim("train 2048 --rates 0.1,0.05", flags, "--save", file)
    again = vecsim("train 2048 --seed 1", flags, "--policy", file)
    # Learning races, so the ratio is 1.44 ± 0.05; from new weights it would be 1.0 ± 0.05.
    assert again["mean"] > 1.2 * first["mean"]

    result = vecsim("eval 2048 --episodes 64 --device cpu --json --policy", file)
    expected = stats.evaluate("2048", Policy.load(file), 64, device="cpu", keep_boards=True, quiet=True)
    assert result["mean"] == expected.mean  # so the saved policy is frozen
    assert result["tiles"]["512"] == np.mean([board.max() >= 9 for board in expected.final_boards])
    deeper = vecsim("eval 2048 --episodes 64 --device cpu --json --policy", tmp_path / "my agent.npz:depth=2")
    assert deeper["mean"] > result["mean"]  # by 1.7 ± 0.16 times; equal if the depth were ignored


def test_training_tetris_saves_a_policy(vecsim, tmp_path):
    flags = "tetris -o height=10 --games 128 --device cpu"
    assert "weights: " in vecsim("train", flags, "--steps 1500 --save", tmp_path / "t.npz")
    assert vecsim("eval", flags, "--episodes 32 --json --policy", tmp_path / "t.npz")["mean"] > 50


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("match go mcts:100 random", "in the policy 'mcts:100': expected a name and a number"),
        ("match tic_tac_toe mcts:sims=5 random", "mcts has no option 'sims'; its options: simulations"),
        ("match go random random --episodes 7", "must be even"),
        ("match snake random random --device cpu", "snake has one player"),
        ("train go", "no learner for go"),
        ("train tetris --rates 1", "--rates is for 2048"),
        ("train 2048 --policy random --device cpu", "cannot be trained"),
        ("train 2048 --policy ntuple:tuples=5 --device cpu", "tuples must be 4 or 8"),
        ("eval 2048 --policy missing.npz", "missing.npz"),
    ],
)
def test_mistakes_get_a_message(vecsim, command, message):
    with pytest.raises(SystemExit, match=message):
        vecsim(command)
