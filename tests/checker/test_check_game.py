import numpy as np
import pytest
from editing import edited
from helpers import DUEL, HEADERS, needs_gcc

import vecsim
from vecsim import cli

pytestmark = pytest.mark.unoptimised

LANDER, FORAGE, KUHN = (HEADERS / f"{name}.h" for name in ("lander", "forage", "kuhn_three"))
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


def check(tmp_path, *changes, parameters=None, **keywords):
    header = edited(tmp_path, *changes, **keywords)
    return vecsim.check_game(header, parameters=parameters, num_games=32, steps=30, device="cpu")


def only_in_game_7(usual, odd):
    return np.array([odd if game == 7 else usual for game in range(32)])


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
        (
            ("state.ball_row += 1;", "*(volatile int*)8 = 1;"),
            r"the rules crash after 1 steps \((Segm|.*access viol)",
        ),
    ],
    ids=["unset", "cell", "index", "division", "pointer"],
)
def test_a_fault_is_reported_and_not_suffered(changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        check(tmp_path, *changes)


@needs_gcc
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
                "is 2, not from 0 to 1",
                "two runs of one seed differ",
                "scores wrapped",
            ],
        ),
        (
            ("return 0 <= paddle", "return state.ball_column && 0 <= paddle"),
            ["from reset has no legal action"],
        ),
        (("(ball, 1)", "(ball, state.ball_row == height - 1 ? -1 : 1)"), ["is -1, not from 0 to 2"]),
    ],
    ids=["several", "stuck-at-once", "final-bounds"],
)
def test_each_broken_promise_is_listed(changes, messages, tmp_path):
    with pytest.raises(ValueError, match="mine breaks its promises") as caught:
        check(tmp_path, *changes)
    assert [message for message in messages if message not in str(caught.value)] == []


def test_a_third_player_is_found_and_the_command_fails(tmp_path):
    header = edited(tmp_path, "1 - state.mover", "1 + state.mover", original=DUEL)
    with pytest.raises(SystemExit, match="mover gives 2, which is not a player"):
        cli.main(["check", str(header), "--device", "cpu", "--steps", "9"])


def test_a_difference_between_back_ends_is_found(cupy, tmp_path):
    header = edited(tmp_path, "state.ball_row += 1;", "#ifndef __CUDACC__\n state.ball_row += 1;\n#endif\n")
    with pytest.raises(ValueError, match=r"the CPU and cuda:\d differ"):
        vecsim.check_game(header, steps=5)


@pytest.mark.parametrize("game", ["lander", "forage", "dials"])
def test_a_sound_general_game_passes(device, game):
    assert "kept its promises" in vecsim.check_game(
        HEADERS / f"{game}.h", num_games=33, steps=30, device=device
    )


# A lander with a fault for each of these parameters to bring out. So one build serves all.
FRAGILE = (
    *("  MEASURES", "  PARAMETER(float, drift, 0); PARAMETER(float, glare, 0); MEASURES"),
    *(
        "  using Action",
        "static Bounds board_bounds(int i) { return {-99 - i, 99}; } using Action",
    ),
    *("bool landed =", "state.x += 0 * heights[i32(winds[winds.length - 1])]; bool landed ="),
    *("state.speed, state.x}", "state.speed + glare, state.x}"),
    *("-1.2f), state.x}", "-1.2f), state.x + drift}"),
)


@pytest.fixture(scope="module")
def one_folder(tmp_path_factory):
    """A header's path is part of what is compiled."""
    return tmp_path_factory.mktemp("fragile")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"winds": [0, 0, 0, 0, 2]}, r"mine\.h:32: index 2 is outside its array; first in game 0 after 1 "),
        ({"winds": only_in_game_7([0, 1], [0, -1])}, r"mine\.h:32: index -1 .* game 7 after 1 "),
        ({"glare": only_in_game_7(0, np.nan)}, "observe gives NaN: value 1 is nan.* game 7 after 0 "),
        ({"glare": only_in_game_7(0, -101)}, "value 1 is -101.0, not from -100.0 to 99.0; first in game 7 "),
        ({"scale": only_in_game_7(1, np.inf)}, "a NaN or infinite reward; first in game 7 after 1 "),
        ({"scale": only_in_game_7(1, 1e12)}, "a score is not within .* game 7 "),
        ({"drift": only_in_game_7(0, np.nan)}, "the measure 'drift' is NaN.* game 7 "),
        ({"drift": 3e9}, "the measure 'drift' is .* not within"),
        ({"wind": 1}, "mine has no parameter 'wind'"),
        ({"heights": [1, 2, 3]}, r"'heights' must have shape \(2,\)"),
    ],
)
def test_faults_that_parameters_bring_out(parameters, message, one_folder):
    with pytest.raises(ValueError, match=message) as caught:
        check(one_folder, *FRAGILE, original=LANDER, parameters=parameters)
    assert "differ" not in str(caught.value)  # as NaN does from itself


@pytest.mark.parametrize(
    ("original", "changes", "message"),
    [
        (
            KUHN,
            ("moves % players;", "moves % players + 256 * (state.moves == 2);"),
            "mover gives 258.* after 2 ",
        ),
        (
            KUHN,
            ("    return board;", "board[-(player != mover(state))] = true; return board;"),
            r"mine\.h:\d+: index -1 .* after 0 ",
        ),
        (FORAGE, ("? 5u : 7u", "&& player == 2 ? 0u : 7u"), "no legal action, yet step did not end"),
    ],
    ids=["mover", "view-of-one-who-waits", "last-player-stuck"],
)
def test_faults_of_many_players(original, changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        check(tmp_path, *changes, original=original)


def test_a_float_that_no_integer_holds_gets_a_warning(tmp_path):
    changes = "bool landed =", "state.time += 0 * i32(scale * 1e20f); bool landed ="
    with pytest.warns(UserWarning, match=r"mine\.h:32: a float that is NaN or too large becomes an integer"):
        check(tmp_path, *changes, original=LANDER)


def test_the_command_takes_parameters(tmp_path):
    np.save(tmp_path / "scale.npy", only_in_game_7(1, np.inf))
    flags = "--device", "cpu", "--steps", "9", "--games", "32", "-p", f"scale={tmp_path}/scale.npy"
    with pytest.raises(SystemExit, match="infinite reward; first in game 7"):
        cli.main(["check", str(LANDER), *flags])
