"""Where a refusal stands, what leads there, and whose fault it is."""

import __future__

import linecache
import runpy
import subprocess
import sys
import textwrap
import warnings

import numpy as np
import pytest

import vecsim
from vecsim.translator.errors import InternalError, TranslationError
from vecsim.translator.frontend.calling import registry
from vecsim.translator.interfaces.games import translate

pytestmark = pytest.mark.unoptimised

GAME = """\
import time
import numpy as np
from gymnasium.spaces import Discrete
import vecsim

class Game(vecsim.Game):
    def __init__(self):
        self.observation_space = self.action_space = Discrete(4)
        self.count, self.board = 0, None

    def reset(self, random):
{reset}

    def step(self, action, random):
{step}
        return 0, False

    def observe(self):
{observe}
{rest}"""

LIBRARY = """\
def outer(items, place):
    return inner(items, place)

def inner(items, place):
    return items[place]

def evaluated(text):
    return unwrapped(text)

def unwrapped(text):
    class Local: pass

def applied(function, value):
    return function(value)
"""


def source_of(step="pass", reset="self.count = 0", observe="return self.count % 4", rest=""):
    parts = {"reset": reset, "step": step, "observe": observe}
    return GAME.format(rest=rest, **{name: textwrap.indent(text, " " * 8) for name, text in parts.items()})


def game_at(path, **parts):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(source_of(**parts))
    return runpy.run_path(str(path))["Game"]()


def error_of(path, **parts):
    with pytest.raises(TranslationError) as caught:
        translate(game_at(path, **parts))
    return caught.value


def quoted(error):
    """The lines of source that it shows."""
    lines = [line[4:] for line in str(error).splitlines() if line.startswith("    ")]
    return [line for line in lines if line.strip(" ^")]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages" / "other").mkdir(parents=True)
    (folder / "__init__.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(folder.parent)
    yield folder
    sys.modules.pop("other", None)


def test_a_refusal_in_a_package_is_at_the_users_line_with_the_calls_onward(installed, tmp_path):
    error = error_of(path := tmp_path / "game.py", step="other.evaluated('x')", rest="import other")
    assert str(error).startswith(f"{path}:15: this leads to code of `other`")
    assert f"to {installed / '__init__.py'}:11: define this class outside" in str(error)
    assert quoted(error) == ["other.evaluated('x')", "return unwrapped(text)", "class Local: pass"]


def test_a_game_that_is_installed_is_the_users(installed):
    error = error_of(installed / "game.py", step="other.evaluated('x')", rest="import other")
    assert str(error).startswith(f"{installed / '__init__.py'}:11: define this class outside")
    assert quoted(error) == ["class Local: pass", "return unwrapped(text)", "other.evaluated('x')"]


def test_the_users_code_is_theirs_when_a_package_calls_it(installed, tmp_path):
    rest = "import other\ndef late(value):\n    return time.time()"
    error = error_of(tmp_path / "game.py", step="other.applied(late, 1)", rest=rest)
    assert quoted(error) == ["return time.time()", "other.applied(late, 1)"]


def test_a_generator_is_no_caller_of_the_loop_over_it(tmp_path):
    rest = "def some():\n    yield 1\ndef late():\n    return time.time()"
    error = error_of(tmp_path / "game.py", step="for _ in some():\n    late()", rest=rest)
    assert quoted(error) == ["return time.time()", "late()"]


@pytest.mark.parametrize(
    ("line", "kind"), [("other.outer([1, 2], action)", IndexError), ("[1, 2].index(action)", ValueError)]
)
def test_a_fault_in_a_package_or_the_prelude_is_at_the_users_line(line, kind, installed, tmp_path):
    game = game_at(path := tmp_path / "game.py", step=f"self.count = {line}", rest="import other")
    with pytest.raises(kind) as caught:
        vecsim.Simulator(game, 1, device="cpu").step(np.array([3]))
    assert f"at {path}:15\n    self.count = {line}" in str(caught.value)


SEVERAL = [
    (
        {"reset": "time.time()", "step": "actoin", "observe": "return self.cuont"},
        ["time.time()", "actoin", "return self.cuont"],
    ),
    ({"step": "if action:\n    time.time()\nelse:\n    actoin"}, ["time.time()", "actoin"]),
    (
        {"step": "x = time.time()\ny = x[0] + 1\nactoin\nprint(y.z)\nopen('log')"},
        ["x = time.time()", "actoin", "open('log')"],
    ),
    ({"step": "for i in range(3):\n    late(i)\nlate(9)", "rest": "def late(i):\n    time.time()"}, None),
    (
        {"reset": "self.board = np.zeros(time.time())", "step": "self.board[0] = 1", "observe": "return 0"},
        ["self.board = np.zeros(time.time())"],
    ),
    (
        {"reset": "time.time()\nself.new = 1", "step": "self.count = self.new", "observe": "return self.new"},
        ["time.time()"],
    ),
    (
        {"step": "rows = []\nrows.append(time.time())\nx, y = rows\nself.count = x"},
        ["rows.append(time.time())"],
    ),
    ({"reset": "self.best = getattr(self, 'best', 0) + 1"}, ["self.best = getattr(self, 'best', 0) + 1"]),
    ({"step": "self.count = time.time()\nself.count[0]"}, ["self.count = time.time()"]),
]


@pytest.mark.parametrize(("parts", "lines"), SEVERAL, ids=range(len(SEVERAL)))
def test_independent_refusals_come_at_once_and_each_once(parts, lines, tmp_path):
    assert quoted(error_of(tmp_path / "game.py", **parts)) == (lines or ["time.time()", "late(i)"])


def test_one_message_is_given_once_for_all_its_lines(tmp_path):
    error = error_of(tmp_path / "game.py", reset="time.time()", step="time.time() + action")
    assert str(error).count("count the steps") == 1
    assert quoted(error) == ["time.time()", "time.time() + action"]


@pytest.mark.parametrize("kind", [TypeError, KeyError, AssertionError])
def test_a_fault_of_the_translators_is_not_blamed_on_the_rules(kind, tmp_path, monkeypatch):
    def broken(flow, value):
        raise kind("broken")

    monkeypatch.setitem(registry.FUNCTIONS, abs, registry.Intrinsic(broken))
    error = error_of(path := tmp_path / "game.py", step="abs(action)")
    assert type(error) is InternalError
    assert type(error.__cause__) is kind
    assert str(error).startswith(f"{path}:15: ")
    assert "a fault of vecsim's" in str(error)

    error = error_of(tmp_path / "wrong.py", step="abs(action, 2)")
    assert type(error) is TranslationError
    assert "too many positional arguments" in str(error)


def test_a_notebooks_cell_is_found_under_an_earlier_cells_future_import(monkeypatch):
    cell = source_of("def twice(value: int) -> int: return 2 * value\nself.count = twice(action)")
    monkeypatch.setitem(linecache.cache, "<cell-2>", (len(cell), None, cell.splitlines(True), "<cell-2>"))
    exec(
        compile(cell, "<cell-2>", "exec", __future__.annotations.compiler_flag), names := {"__name__": "cell"}
    )
    assert '"<cell-2>"' in translate(names["Game"]()).text


@pytest.mark.skipif(sys.version_info < (3, 13), reason="earlier Pythons keep no source of what is typed")
@pytest.mark.parametrize("is_typed", [False, True])
def test_source_is_found_at_the_prompt_and_after_dash_c(is_typed):
    lines = source_of("self.count += action").replace("\n\n", "\n").splitlines()
    lines += ["", "from vecsim.translator.interfaces.games import translate", "print(translate(Game()).text)"]
    text = "\n".join(lines) + "\n"
    command = [sys.executable, *(["-i"] if is_typed else ["-c", text])]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert "struct Game" in result.stdout, result.stderr


def test_reading_the_source_does_not_warn_again(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        game = game_at(tmp_path / "game.py", step=r"self.count = len('\d\\d\n') + '\d'.index('\\')")
    with warnings.catch_warnings(action="error"):
        sim = vecsim.Simulator(game, 1, device="cpu")
    sim.step(np.array([0]))
    assert sim.boards[0] == len("\\d\\d\n") % 4
