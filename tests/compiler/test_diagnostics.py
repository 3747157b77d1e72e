"""What users are told of their own headers, by each compiler."""

import warnings

import pytest
from editing import edited
from helpers import HAS_GCC, HEADERS

from vecsim import Simulator
from vecsim.compiler import headers, host
from vecsim.compiler.base import Unit

LAST_RETURN = "return {state.paddle == state.ball_column ? 1 : -1, true};"
KERNEL = HEADERS / "one_step.cpp"  # far quicker to compile than a simulator


@pytest.fixture(params=["zig", "g++", "nvrtc"])
def build(request, tmp_path, monkeypatch):
    compiler = host.HostCompiler()
    if request.param == "nvrtc":
        compiler = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the group nvrtc").Nvrtc(90)
    elif request.param == "g++":
        if not HAS_GCC:
            pytest.skip("needs g++")
        monkeypatch.setenv("CXX", "g++")
    return lambda *changes: compiler.build(Unit(KERNEL, game=headers.find_game(edited(tmp_path, *changes))))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ball_row += 1;", "ball_row += one;", r"^\S*mine\.h[:(]22"),
        (
            LAST_RETURN,
            "if (state.paddle) return {1, true};",
            r"^\S*mine\.h:25: this function can end without",
        ),
        (f"{LAST_RETURN}\n  }}", LAST_RETURN, r"^\S*mine\.h:20: a \{ here or below it is never closed$"),
        ("Random&) {\n", "Random&)\n", r"^\S*mine\.h:25: this \} closes nothing"),
        ("Bits<actions> legal(", "Bits<actions> allowed(", r"(?s)^\S*mine\.h does not declare.*legal"),
    ],
    ids=["name", "return", "open", "close", "member"],
)
def test_an_error_starts_at_the_users_line_and_is_short(build, old, new, message):
    with pytest.raises(RuntimeError, match=message) as caught:
        build(old, new)
    assert len(str(caught.value).splitlines()) < 15


def test_a_switch_that_may_cover_every_case_only_gets_a_warning(build):
    with pytest.warns(UserWarning, match=r"(?s)mine\.h[:(]2\d.*(return|non-void)"):
        build(
            LAST_RETURN,
            "switch (action) {\n case 0: { return {1, true}; }\n case 1: case 2: return {0, true};\n }",
        )


def test_a_float_cut_to_a_cell_gets_a_warning_also_from_the_cache(build):
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"(?s)mine\.h[:(]38.*loses its fraction"):
            build("board.set(ball, 1);", "board.set(0, 0.04f * state.paddle);")


def test_right_code_gets_no_warning(build):
    with warnings.catch_warnings(action="error"):
        assert build(
            "Board board{};",
            "Board board{}; int unused; board.set(0u, true); board.set(1, Game::actions > 9u);",
        ).exists()


def test_a_file_may_be_included_twice(build, tmp_path):
    (tmp_path / "list.inc").write_text("X(1) X(2)")
    sums = "\n#define X(n) +n\nconstexpr int a = 0\n{0}\n, b = 0\n{0}\n;\nstatic_assert(a == 3 && b == 3);\n"
    assert build("struct Game", sums.format('#include "list.inc"') + "struct Game").exists()


def test_a_file_that_is_included_twice_needs_pragma_once(build, tmp_path):
    (tmp_path / "shared.h").write_text("struct Shared {};")
    with pytest.raises(RuntimeError, match=r"(?s)shared\.h.*Shared"):
        build("struct Game", '#include "shared.h"\n#include "shared.h"\nstruct Game')


@pytest.mark.unoptimised
def test_a_headers_names_cannot_clash_with_the_engines(device, tmp_path):
    """Nor do an opponent's macros and guards reach the policy."""
    names = "struct Sink {}; struct Tile {}; int item(); enum { wrapped, ended, Statistics };"
    game = edited(tmp_path, "struct Game", f"{names}\nstruct Game", original=HEADERS / "duel.h")
    policy = tmp_path / "guarded.h"
    policy.write_text(
        f'#ifndef GUARD\n#define GUARD\n#include "mine.h"\n{(HEADERS / "favourite.h").read_text()}\n#endif'
    )
    sim = Simulator(game, 2, device=device, opponent=policy, seat=0)
    sim.run(5, policy)
    assert sim.final_scores.tolist() == [-1, -1]


def test_a_limit_is_named(tmp_path):
    with pytest.raises(RuntimeError, match="1 to 16,384 actions"):
        Simulator(edited(tmp_path, "actions = 3", "actions = 20000"), 1, device="cpu")
