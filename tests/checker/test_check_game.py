import shutil

import pytest
from editing import edited
from helpers import DUEL

import vecsim
from vecsim import cli

pytestmark = pytest.mark.unoptimised

RESET = "{ return {0, int(random.below(width)), width / 2}; }"
SET = "board.set(ball, 1);"
# Catch, whose reward has a bonus that `reset` forgets.
UNSET = (
    *("paddle;\n  };", "paddle, bonus;\n  };"),
    *(RESET, "{ State state; state.ball_row = state.ball_column = state.paddle = 0; return state; }"),
    *("? 1 : -1", "? 1 + (state.bonus & 2) : -1"),
)
PAST_THE_END = (
    "paddle;\n  };",
    "paddle, trail[3];\n  };",
    "state.ball_row += 1;",
    "state.trail[state.ball_row++] = 1;",
)


def check(tmp_path, *changes, **keywords):
    return vecsim.check_game(edited(tmp_path, *changes, **keywords), num_games=32, steps=30, device="cpu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (UNSET, "an unset variable or field reaches the reward after 9 steps"),
        (
            (SET, "board.set(state.ball_row * 100000, 1);"),
            r"mine\.h:38: cell 100000 is outside the board; first in game 0 after 1 ",
        ),
        (PAST_THE_END, r"mine\.h:22: index 3 is outside its array"),
        (("? 1 : -1", "? 1 : 7 / state.paddle"), r"mine\.h:24: an integer is divided by zero"),
        (("state.ball_row += 1;", "*(volatile int*)8 = 1;"), r"the rules crash after 1 steps \(Segmentation"),
    ],
    ids=["unset", "cell", "index", "division", "pointer"],
)
def test_a_fault_is_reported_and_not_suffered(changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        check(tmp_path, *changes)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(
    ("changes", "message"), [(UNSET, "unset variable"), (PAST_THE_END, r"mine\.h:22: index 3")]
)
def test_gcc_finds_them_too(changes, message, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    with pytest.raises(ValueError, match=message):
        check(tmp_path, *changes)


def test_what_may_have_been_meant_gets_a_warning(tmp_path):
    changes = (
        SET,
        "board.set(0, 3);\nboard.set(0, 4);\nboard.set(1, 256 + (1 << 40 * state.ball_row) * 0);",
        "highest_cell = 2",
        "highest_cell = 7",
    )
    with pytest.warns(UserWarning, match="mine") as caught:
        assert "kept its promises" in check(tmp_path, *changes)
    twice, value, shift = (str(warning.message).partition("mine.h:")[2] for warning in caught)
    assert twice.startswith("39: a cell is set to 4 after another value")
    assert value.startswith("40: a cell is set to 256")
    assert shift.startswith("40: a shift by 40")


@pytest.mark.parametrize(
    ("changes", "messages"),
    [
        (
            (
                *(
                    "return 0 <= paddle",
                    "return state.ball_row < 4 && 0 <= paddle",
                    "highest_cell = 2",
                    "highest_cell = 1",
                ),
                *("return {0, false}", "return {-1000000000, false}"),
                *("int(random.below(width))", "[] { static u32 calls; return int(++calls % width); }()"),
            ),
            [
                "no legal action, yet step did not end",
                "highest_cell (0 to 1)",
                "two runs of one seed differ",
                "scores wrapped",
            ],
        ),
        (
            ("return 0 <= paddle", "return state.ball_column && 0 <= paddle"),
            ["from reset has no legal action"],
        ),
        (("(ball, 1)", "(ball, state.ball_row == height - 1 ? -1 : 1)"), ["outside lowest_cell"]),
    ],
    ids=["several", "stuck-at-once", "final-bounds"],
)
def test_each_broken_promise_is_listed(changes, messages, tmp_path):
    with pytest.raises(ValueError, match="mine breaks its promises") as caught:
        check(tmp_path, *changes)
    assert [message for message in messages if message not in str(caught.value)] == []


def test_a_third_player_is_found_and_the_command_fails(tmp_path):
    header = edited(tmp_path, "1 - state.mover", "1 + state.mover", original=DUEL)
    with pytest.raises(SystemExit, match="player outside 0 to 1"):
        cli.main(["check", str(header), "--device", "cpu", "--steps", "9"])


def test_a_difference_between_back_ends_is_found(cupy, tmp_path):
    header = edited(tmp_path, "state.ball_row += 1;", "#ifndef __CUDACC__\n state.ball_row += 1;\n#endif\n")
    with pytest.raises(ValueError, match=r"the CPU and cuda:\d differ"):
        vecsim.check_game(header, steps=5)
