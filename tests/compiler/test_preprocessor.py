"""A header is read as C++ is. None of these tests compiles."""

import subprocess

import numpy as np
import pytest
from editing import edited
from helpers import CATCH, STORED, needs_gcc
from hypothesis import given
from hypothesis import strategies as st

from vecsim.compiler import headers, sources
from vecsim.compiler.preprocessor import Preprocessor
from vecsim.storage import snapshot

pytestmark = pytest.mark.unoptimised

HEIGHT = "OPTION(int, height, 10, 2, 30);"
OTHER = "\nOPTION(int, height, 4, 2, 30);\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEIGHT}\n#if 0{OTHER}#endif",
        f"\n#ifdef SMALL{OTHER}#else\n{HEIGHT}\n#endif",
        f"\n#define SIZE 2\n#if SIZE == 1{OTHER}#elif defined(SIZE) && !UNSET\n{HEIGHT}\n#else{OTHER}#endif",
        f"\n#if 1\n{HEIGHT}\n#else\n#if __CUDA_ARCH__{OTHER}#endif\n#endif",
        f"\n#ifdef __CUDACC__\n{HEIGHT}\n#else\n{HEIGHT}\n#endif",
        f"{HEIGHT} /*{OTHER}#include <vector>\n*/ // \\{OTHER}",
        f'{HEIGHT}\n#if 0\n#include <vector>\n#include "gone.h"\n#endif',
        f"{HEIGHT} char quote = '\"'; /* \" */ int big = 1'000; //'{OTHER.strip()}",
    ],
)
def test_only_the_lines_that_the_compiler_sees_count(text, tmp_path):
    assert headers.find_game(edited(tmp_path, HEIGHT, text + "\n")).options == {"width": 5, "height": 10}


def test_an_option_that_is_left_out_is_refused_unless_a_snapshot_lists_it(tmp_path):
    header = edited(tmp_path, HEIGHT, f"{HEIGHT}\n#if 0\nOPTION(int, wind, 0, 0, 9);\n#endif\n")
    with pytest.raises(ValueError, match="mine has no option 'wind': an #if leaves it out"):
        headers.find_game(header, {"wind": 3})
    tree = snapshot.FORMAT.read(STORED / "snapshot-1-waiting.npz")
    tree["arguments"]["options"]["wind"] = 3
    snapshot.FORMAT.write(tmp_path / "a.npz", tree)
    assert snapshot.read(tmp_path / "a.npz", header, None).arguments["options"] == {"width": 5, "height": 10}


ATOMS = st.sampled_from(["0", "1", "2", "A", "B", "defined(A)", "defined B"])
CONDITIONS = st.recursive(
    ATOMS,
    lambda inner: (
        inner.map("!{}".format)
        | inner.map("({})".format)
        | st.tuples(inner, st.sampled_from(["&&", "||", "==", "!=", "<", "+", "*"]), inner).map(" ".join)
    ),
    max_leaves=4,
)
BLOCKS = st.recursive(
    st.sampled_from(["@", "@", "#define A 2", "#undef A", "#define B 0", "#undef B"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("\n".join)
        | st.tuples(CONDITIONS, inner, CONDITIONS, inner, inner).map(
            lambda parts: "#if {}\n{}\n#elif {}\n{}\n#else\n{}\n#endif".format(*parts)
        )
    ),
)


@needs_gcc
@given(BLOCKS)
def test_no_line_that_gcc_keeps_is_left_out(block):
    first, *rest = block.split("@")
    text = first + "".join(f"line{number}{part}" for number, part in enumerate(rest))
    kept = subprocess.run(
        ["g++", "-E", "-P", "-w", "-xc++", "-"], input=text, text=True, capture_output=True
    ).stdout
    unit = Preprocessor()
    unit.include(sources.parse("a.h", text))
    assert set(kept.split()) <= {word for _, code, counts in unit.code if counts for word in code.split()}


def test_options_may_be_written_as_in_cpp(tmp_path):
    text = (
        "OPTION(float, wind, -0.5f, -1.f, 1e3f);  // (a, b);\nOPTION(int, height, 2 * width\n - 1, 2u, 0x1e);"
    )
    header = headers.find_game(edited(tmp_path, HEIGHT, text), {"width": np.int64(4)})
    assert header.options == {"width": 4, "wind": -0.5, "height": 7}


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("CATCH.H", {}),
        ("a.HPP", {}),
        ("a.h", {"encoding": "utf-8-sig", "newline": "\r\n"}),
        ("a.h", {"encoding": "latin-1"}),
    ],
)
def test_a_header_as_people_save_it(name, keywords, tmp_path):
    (tmp_path / name).write_text(CATCH.read_text() + "// café\n", **keywords)
    assert headers.find_game(tmp_path / name).fingerprint == headers.find_game(CATCH).fingerprint


def test_the_fingerprint_follows_the_code_of_every_file(tmp_path):
    def fingerprint(folder, name, number):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(f"constexpr int bonus = {number};")
        return headers.find_game(
            edited(tmp_path / folder, "struct Game", f'#include "{name}"\nstruct Game')
        ).fingerprint

    assert (
        fingerprint("a", "x.h", "1")
        == fingerprint("b", "y.h", " 1 /* one */")
        != fingerprint("c", "x.h", "2")
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_is_named(encoding, tmp_path):
    (tmp_path / "mine.h").write_text(CATCH.read_text(), encoding=encoding)
    with pytest.raises(RuntimeError, match=r"mine\.h is not UTF-8 text; if it is UTF-16, save"):
        headers.find_game(tmp_path / "mine.h")


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ('"games/kit/game.h"', "<vector>", RuntimeError, r"mine\.h:4: cannot include <vector>"),
        ("kit/game.h", "gone.h", RuntimeError, r'mine\.h:4: cannot find the included file "games/gone\.h"'),
        ("struct Game", "#if 1\nstruct Game", RuntimeError, r"mine\.h: an #if has no #endif"),
        ("struct Game", "#endif\nstruct Game", RuntimeError, r"mine\.h:6: this #endif has no #if"),
        ("width, 5, 2, 30", "width, 5", ValueError, "must have the form OPTION"),
        ("width, 5, 2, 30", "width, five(), 2, 30", ValueError, "cannot read 'five"),
        ("int, width", "long, width", ValueError, "one of 'int', 'float'"),
    ],
)
def test_a_faulty_line_gets_a_clear_error(tmp_path, old, new, error, message):
    with pytest.raises(error, match=message):
        headers.find_game(edited(tmp_path, old, new))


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
        headers.find_game(game, options)
