import contextlib
import importlib.util
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import GAMES, PYTHON_GAMES, ROOT
from PIL import Image, ImageChops

from vecsim import cli
from vecsim.distributed import connection

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
# The tutorial and the games' pages have tests of their own.
GUIDES = [page for page in PAGES if page.stem != "tutorial" and page.parent.name != "games"]
generate = SimpleNamespace(**runpy.run_path(str(DOCS / "generate.py")))

# Added to a command that has the word, to keep it short: the last value of a flag counts.
BRIEFLY = {
    "run": "--games 8 --steps 100",
    "train": "--games 128 --seconds 0.05",
    "eval": "--episodes 2",
    "match": "--episodes 2",
    "watch": "--max-turns 10 --fps 50",
    "--best": "--games 8 --steps 20",
    "check": "--steps 20",
    "train_demo.py": "--games 8 --steps 10",
    "pytest": "--collect-only -n 0 tests/test_layout.py",
    "python": "--help",  # test_benchmarks.py runs them
}
# In place of what no flag can shorten: long runs, and a file of 1.6 GB.
SMALLER = {
    "episodes=100, opponent": "episodes=4, opponent",
    'Cluster("2048", 10_000': 'Cluster("2048", 100',
    "0.01], steps=2000": "0.01], steps=200",
    "episodes=16,": "episodes=2,",
    "sim.run(10_000)  # random": "sim.run(300)  # random",
    "no compiling\nsim.run(1000)": "no compiling\nsim.run(100)",
    "mcts mcts:simulations=100": "mcts:simulations=20 mcts:simulations=10",
    "tuples=8,coherence=1": "tuples=4,coherence=0",
    "stages=8": "stages=1",
    "depth=3": "depth=2",
}
# These train for seconds, as the tutorial does, or are what .ci/run does with a new installation.
LONG = {("sh", "README", 0), ("python", "training", 0), ("sh", "training", 1), ("python", "agents", 0)}


def marks_of(language, code):
    """Outside gymnasium, snippets on these two games play for long, and so do those that rate candidates."""
    if language == "sh" or "gymnasium" in code or not re.search("2048|tetris|candidates", code):
        yield pytest.mark.unoptimised
    if "workers" in code:  # Ray leaves files and processes to the collector
        yield pytest.mark.filterwarnings(
            "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
        )


def smaller(code):
    for full, small in SMALLER.items():
        code = code.replace(full, small)
    return code


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    """Each block of code, as its language and its text."""
    return re.findall(r"```(\w*)\n(.*?)```", text_of(page), re.DOTALL)


def prose_of(page):
    return re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)


def snippets(language):
    """Each, with the block of text that follows it at once. One that shows its output is run at full size."""
    return [
        pytest.param(
            code if shown else smaller(code),
            shown,
            id=f"{page.stem}-{number}",
            marks=[*marks_of(language, code), *[pytest.mark.slow] * ((language, page.stem, number) in LONG)],
        )
        for page in GUIDES
        for number, (code, shown) in enumerate(
            re.findall(rf"```{language}\n(.*?)```(?:\s*```text\n(.*?)```)?", text_of(page), re.DOTALL)
        )
    ]


def check_output(shown, printed):
    """Three dots stand for anything, such as a time."""
    shown, printed = (re.sub(r"(?m) +$", "", text).strip() for text in (shown, printed))
    assert not shown or re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), (
        printed
    )


@pytest.fixture(scope="module")
def one_ray(unoptimising_compiler):
    """Each start takes seconds."""
    with contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CXX", unoptimising_compiler)
            stack.enter_context(connection.connected(None))
        yield


@pytest.fixture
def folder(code, tmp_path, monkeypatch, request):
    """The working folder of a snippet whose extras are installed."""
    needs = code.replace("--workers", "ray").replace("envs.sb3", "stable_baselines3")
    for extra in re.findall(
        r"\b(torch|torchrl|tianshou|tensorboardX|stable_baselines3|sb3_contrib|pettingzoo|ray)\b", needs
    ):
        if not importlib.util.find_spec(extra):
            pytest.skip(f"needs {extra}")
    if "workers" in code:
        request.getfixturevalue("one_ray")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")  # on Windows, a link needs a privilege
    return tmp_path


def briefly(words):
    return [*words, *(more for word in words for more in BRIEFLY.get(word, "").split())]


def without_uv(words):
    """What `uv run` would start, once the extras and groups that it names are found."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    known = {"--extra": project["project"]["optional-dependencies"], "--group": project["dependency-groups"]}
    while words[0].startswith("--"):
        flag, value, *words = words
        assert flag == "--with" or value in known[flag]
    return words


@pytest.mark.parametrize(("code", "shown"), snippets("python"))
def test_a_snippet_runs(code, shown, folder, capsys):
    (folder / "snippet.py").write_text(code)  # the translator reads a game's source
    runpy.run_path(str(folder / "snippet.py"), run_name="__main__")
    check_output(shown, capsys.readouterr().out)


@pytest.mark.parametrize(("code", "shown"), snippets("sh"))
def test_commands_run(code, shown, folder, monkeypatch, capsys):
    for line in code.splitlines():
        match shlex.split(line, comments=True):
            case ["vecsim", *words]:
                monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
                assert cli.main(words if shown else briefly(words)) == 0
            case ["uv", "run", *words]:
                words = briefly(without_uv(words))
                starts = {"python": [], "pytest": ["-m", "pytest"], "vecsim": ["-m", "vecsim"]}
                start = starts.get(words[0], words[:1])
                subprocess.run([sys.executable, *start, *words[1:]], cwd=ROOT, check=True)
            case _:
                pytest.fail(f"cannot run {line}")
    check_output(shown, capsys.readouterr().out)


def test_the_tutorial_prints_what_it_says(tmp_path, monkeypatch, capsys):
    """It is followed in order, and trains and evaluates at full size, so its agent must really learn."""
    monkeypatch.chdir(tmp_path)
    outputs = []
    for language, code in blocks_of(DOCS / "tutorial.md"):
        if language == "python":
            (file := tmp_path / code.split()[1]).write_text(code)  # its first line names it
            runpy.run_path(str(file), run_name="__main__")
        elif language == "sh":
            for program, *words in map(shlex.split, code.splitlines()):
                assert program == "vecsim"
                assert cli.main(words if words[0] in ("train", "eval") else briefly(words)) == 0
        elif language == "text":
            check_output(code, outputs[-1])
        outputs.append(capsys.readouterr().out)
    assert float(re.findall(r"^mean ([\d.]+),", "".join(outputs), re.MULTILINE)[-1]) > 11.5


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=pytest.mark.xdist_group(game)) for game in GAMES + PYTHON_GAMES]
)
def test_a_games_page_is_true(game):
    """After a change, run docs/generate.py. The builds are those of the game's conformance tests."""
    page = generate.page_of(game)
    headings = re.findall("^## (.*)", prose_of(page), re.MULTILINE)
    assert headings == ["Observation", "Actions", "Rewards", "Ending", "Options"]
    assert generate.GENERATED.findall(text_of(page)) == [generate.facts(game)]
    assert " | ".join(generate.overview_row(game)) in text_of(DOCS / "games.md")
    with Image.open(generate.picture_file(game)) as picture:
        drawn = Image.fromarray(generate.picture(game))
        assert picture.size == drawn.size
        # Releases of Pillow draw edges a little differently.
        assert np.max(ImageChops.difference(picture, drawn).reduce(4)) < 8

    ((_, code),) = blocks_of(page)
    exec(code, names := {})
    assert names["sim"].history.totals.illegal == 0


@pytest.mark.parametrize("package", ["", ".cli", ".distributed", ".envs", ".stats", ".training"])
def test_public_names_are_documented(package):
    text = "".join(map(text_of, PAGES))
    for name in importlib.import_module(f"vecsim{package}").__all__:
        assert re.search(rf"[`.]{name}\b", text), name


@pytest.mark.parametrize(("example", "page"), [("lander.py", "your-own-game"), ("greedy.h", "cpp-policies")])
def test_a_page_shows_its_example(example, page):
    assert text_of(ROOT / "examples" / example) in text_of(DOCS / f"{page}.md")


def test_the_page_on_card_games_quotes_its_example():
    source = text_of(ROOT / "vecsim" / "games" / "hearts.py")
    quotes = [code for language, code in blocks_of(DOCS / "card-games.md") if language == "py"]
    assert quotes
    assert all(textwrap.indent(code, " " * 8) in source for code in quotes)


def anchors_of(page):
    """As GitHub and MkDocs both make them of headings, and as mkdocstrings does of names."""
    headings = re.findall("^#+ (.*)", prose := prose_of(page), re.MULTILINE)
    names = re.findall("^::: (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings} | set(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        assert (target := page.parent / path if path else page).is_file()
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
