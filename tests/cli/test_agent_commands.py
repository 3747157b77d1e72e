import numpy as np
import pytest
from helpers import CATCH, HEADERS

from vecsim import Policy, stats
from vecsim.stats.intervals import wilson_interval

FAVOURITE = HEADERS / "favourite.h"


@pytest.mark.unoptimised
def test_a_match_plays_both_seats(command, printed):
    """In random Tic-tac-toe, the first player wins 58.5% and loses 28.8%."""
    result = command("match tic_tac_toe random random --episodes 20000 --games 625")
    first, second = result["by_seat"]
    assert sum(first.values()) == sum(second.values()) == 10_000
    assert [first["wins"], second["wins"]] == pytest.approx([5849, 2881], abs=200)
    assert result["score"] == pytest.approx((result["wins"] + result["draws"] / 2) / 20_000)
    assert result["interval"][0] < 0.5 < result["interval"][1]
    low, high = result["interval"]
    text = printed("match tic_tac_toe random random --episodes 20000 --games 625 --device cpu")
    assert f"scores {result['score']:.2%} against random; 95% interval {low:.2%} to {high:.2%}" in text


@pytest.mark.unoptimised
def test_a_person_plays_as_they_would_type(printed):
    moves = " B 2\r\nb2\n\nnonsense\n" + "".join(f"{column}{row}\n" for row in "123" for column in "abc")
    shown = printed("play tic_tac_toe --seed 0", typed=moves)
    assert shown.startswith("You are X.")
    assert " 2 . X .\n" in shown
    assert "'b2' is not a legal move; choose from" in shown
    assert shown.endswith(("you lose\n", "a draw\n"))
    assert printed("play tic_tac_toe --seat 1", typed="quit\n").startswith("You are O.")


@pytest.mark.unoptimised
def test_a_person_can_win_by_columns(printed):
    shown = printed(f"play connect_four --opponent {FAVOURITE}", typed="d\n" * 4)
    assert shown.endswith("O . . X . . .\nyou win\n")


@pytest.mark.unoptimised
def test_a_header_names_its_actions(printed, tmp_path):
    (tmp_path / "named.h").write_text(f'{CATCH.read_text()}HINT(action_names, "Go Left", "stay", "right");\n')
    shown = printed("play named.h", typed="go left\n")
    assert shown.startswith("Type a move (Go Left, stay, right)")
    assert ". = . . .\n" in shown
    assert shown.endswith("stopped\n")


@pytest.mark.unoptimised
def test_a_person_plays_chess_and_backgammon_in_their_notations(printed):
    shown = printed("play chess --opponent random --seat 1 --seed 0", typed="e2e4\nE7 E5\n")
    assert shown.startswith("You are p n b r q k. Type a move (such as a7a6)")
    assert "'e2e4' is not a legal move; choose from a7a6 a7a5 " in shown
    assert "   a b c d e f g h\n 8 r n b q k b n r\n 7 p p p p . p p p\n" in shown
    shown = printed("play backgammon --opponent random --seed 1", typed="24/18 18/15\n")
    assert "X to play 6 and 3\n" in shown
    assert "not a legal move" not in shown
    assert shown.count("your move") == 2


def test_wilsons_interval_agrees_with_scipy():
    interval = pytest.importorskip("scipy.stats").binomtest(81, 263).proportion_ci(method="wilson")
    assert wilson_interval(81 / 263, 263) == pytest.approx(tuple(interval))


@pytest.mark.slow
def test_training_2048_saves_and_goes_on(command, printed):
    flags, agent = "--steps 2500 --games 128", "'my agent.npz'"
    first = command(f"train 2048 --rates 0.1,0.1 {flags} --save {agent}")
    assert first["mean"] > 2500  # random play scores 1,100
    again = command(f"train 2048 --seed 1 {flags} --policy {agent}")
    # Learning races, so the ratio is about 1.4 ± 0.05; from new weights it would be 1.0 ± 0.05.
    assert again["mean"] > 1.2 * first["mean"]

    result = command(f"eval 2048 --episodes 64 --policy {agent}")
    frozen = Policy.load("my agent.npz")
    expected = stats.evaluate("2048", frozen, 64, device="cpu", keep_boards=True, quiet=True)
    assert result["mean"] == expected.mean
    assert result["tiles"]["512"] == np.mean([board.max() >= 9 for board in expected.final_boards])
    assert "tiles reached: " in printed(f"eval 2048 --episodes 2 --device cpu --policy {agent}")


def test_saved_weights_take_further_options(refusal):
    Policy("ntuple", parameters=[0]).save("agent.npz")
    assert "'depth' of ntuple must be from 1 to 4" in refusal("eval 2048 --policy agent.npz:depth=9")


def test_training_tetris_saves_a_policy(printed):
    shown = printed("train tetris -o height=6 --games 128 --device cpu --steps 200 --save t.npz")
    saved = Policy.load("t.npz").parameters
    assert saved.any()
    assert f"weights: {saved[0]:.2f}, {saved[1]:.2f}, " in shown


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("match go mcts:100 random", "in the policy 'mcts:100': expected a name and a number"),
        ("match go random random --episodes 7", "must be even"),
        ("train go --policy mcts", "PPO trains the policy network, not mcts"),
        ("train tetris --rates 1", "--rates is for 2048"),
        ("train 2048 --population 4", "--population is for tetris"),
        ("train 2048 --seconds -1", "--seconds must be from 0"),
        ("run 2048 --steps -1", "--steps must be"),
        ("eval 2048 --policy missing.npz", "missing.npz"),
        ("run shogi", "unknown game 'shogi'"),
        ("train mine.py:Shop", "given by its path alone"),
        ("train no_such_package:Shop-v0", "No module named 'no_such_package'"),
    ],
)
def test_mistakes_get_a_message(refusal, line, message):
    assert message in refusal(line)


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{name} go {flag} {{}}"
            for name in ("run", "eval", "watch")
            for flag in ("--policy", "--opponent")
        ),
        "watch go --best --policy {}",
        "run go --workers 2 --policy {}",
        "match go {} random",
        "match go random {}",
        "play go --opponent {}",
        "train 2048 --policy {}",
    ],
)
def test_a_mistyped_option_is_reported_before_anything_is_compiled(refusal, line):
    assert "mcts has no option 'sims'; its options: simulations" in refusal(line.format("mcts:sims=5"))


@pytest.mark.unoptimised
def test_a_match_needs_two_players(printed):
    with pytest.raises(SystemExit, match="catch has one player"):
        printed(f"match {CATCH} random random --device cpu")
