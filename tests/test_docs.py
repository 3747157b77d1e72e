import importlib.util
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT, VECSIM

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Added to a command, to keep it short: the last value of a flag counts.
BRIEFLY = {
    "run": "--games 8 --steps 100",
    "train": "--games 128 --seconds 0.2",
    "eval": "--episodes 2",
    "match": "--episodes 2",
    "watch": "--max-turns 10",
    "train_demo.py": "--seconds 0.2",
    "pytest": "--collect-only tests/test_layout.py",
    "python": "--help",  # the benchmarks take minutes
}


def snippets(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))
    ]


@pytest.fixture
def folder(code, tmp_path):
    """For a snippet whose extras are installed."""
    for extra in re.findall(r"\b(torch|sb3_contrib|pettingzoo|ray)\b", code.replace("--workers", "ray")):
        if not importlib.util.find_spec(extra):
            pytest.skip(f"needs {extra}")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def without_uv(words):
    """What `uv run` would start, once the extras and groups that it names are found."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    known = {"--extra": project["project"]["optional-dependencies"], "--group": project["dependency-groups"]}
    while words[0].startswith("--"):
        flag, value, *words = words
        assert flag == "--with" or value in known[flag]
    return words


@pytest.mark.parametrize("code", snippets("python"))
def test_a_snippet_runs(code, folder):
    subprocess.run([sys.executable, "-W", "error", "-c", code], cwd=folder, check=True)


@pytest.mark.parametrize("code", snippets("sh"))
def test_commands_run(code, folder):
    for line in code.splitlines():
        match shlex.split(line, comments=True):
            case ["vecsim", *words]:
                command, where = [*VECSIM, *words], folder
            case ["uv", "run", *words]:
                words = without_uv(words)
                start = {"python": [], "pytest": ["-m", "pytest"]}.get(words[0], words[:1])
                command, where = [sys.executable, *start, *words[1:]], ROOT
            case _:
                pytest.fail(f"cannot run {line}")
        subprocess.run([*command, *BRIEFLY.get(words[0], "").split()], cwd=where, input=b"quit\n", check=True)


@pytest.mark.parametrize("package", ["", ".cli", ".distributed", ".envs", ".stats", ".training"])
def test_public_names_are_documented(package):
    text = "".join(page.read_text() for page in PAGES)
    for name in importlib.import_module(f"vecsim{package}").__all__:
        assert re.search(rf"[`.]{name}\b", text), name


def test_the_policy_tutorial_shows_the_example():
    assert (ROOT / "examples" / "greedy.h").read_text() in (ROOT / "docs" / "your-own-policy.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (page.parent / target).exists()
