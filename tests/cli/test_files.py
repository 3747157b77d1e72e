import argparse
import json
import os
import subprocess

import pytest
from helpers import CATCH, HEADERS, HOME, IS_WINDOWS, VECSIM

from vecsim import Policy, cli

FAVOURITE = HEADERS / "favourite.h"


@pytest.mark.parametrize(
    ("line", "rows"), [(f"run {CATCH} --steps 300 --games 2", 300), (f"eval {CATCH} --episodes 500", 500)]
)
def test_commands_write_both_files(line, rows, command, tmp_path, monkeypatch):
    monkeypatch.setenv(HOME, str(tmp_path))
    command(f"{line} --plot '~/a b.png' --csv '~/a b.csv'")
    assert (tmp_path / "a b.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "a b.csv").read_text().count("\n") == 1 + rows


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run 2048 --csv nowhere/a.csv", "there is no folder"),
        ("run 2048 --csv .", "cannot write"),
        ("run 2048 --plot a.doc", ".png"),
        ("train 2048 --save a.txt", "must end in .npz"),
        (f"run 2048 --checkpoint {os.devnull}", "cannot be resumed"),
        ("eval 2048 --csv a.png --plot ./a.png", "--csv names a.png too"),
        ("run 2048 --checkpoint a.npz --csv a.npz", "--checkpoint names a.npz too"),
        ("train 2048 --save w.npz --checkpoint link.npz", "--save names link.npz too"),
        ("run mine.h --csv mine.h", "would overwrite the header mine.h"),
        ("watch mine.h --gif mine.h", "would overwrite the header mine.h"),
        (f"run mine.h --policy {FAVOURITE}:weights=w.npz --checkpoint w.npz", "would overwrite the weights"),
        (f"eval go --opponent {FAVOURITE}:weights=w.npz --csv link.npz", "would overwrite the weights"),
        ("watch 2048 --policy w.npz --gif w.npz", "would overwrite the weights"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(line, message, refusal, tmp_path):
    (tmp_path / "mine.h").write_text(CATCH.read_text())
    Policy(FAVOURITE, parameters=[1]).save("w.npz")
    if "link" in line:
        if IS_WINDOWS:
            pytest.skip("a link needs a privilege")
        (tmp_path / "link.npz").symlink_to("w.npz")
    assert message in refusal(line)


@pytest.mark.parametrize("flag", ["--checkpoint", "--save", "--csv"])
def test_a_file_in_a_read_only_folder_is_refused_before_the_run(flag, refusal, tmp_path, monkeypatch):
    (tmp_path / "a.npz").touch()
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path)  # a mode would not stop root
    assert f"{tmp_path} is read-only" in refusal(f"train 2048 {flag} a.npz")


def test_a_scripts_own_parser_gets_the_checks(capsys):
    cli.add_file_arguments(parser := argparse.ArgumentParser())
    assert parser.parse_args(["--csv", "a.csv", "--csv", "a.csv"]).csv.name == "a.csv"
    with pytest.raises(SystemExit):
        parser.parse_args(["--plot", "a.png", "--csv", "a.png"])
    assert "--plot names a.png too" in capsys.readouterr().err


def test_failed_writes_lose_no_earlier_file_and_no_other_result(command, tmp_path):
    resource = pytest.importorskip("resource")
    train = "train tetris -o height=6 --games 8 --population 4 --save a.npz --checkpoint c.npz --csv a.csv"
    for _ in range(2):  # resuming needs a kernel, which could not be built under the limit
        command(f"{train} --steps 1")
    before = {name: (tmp_path / name).read_bytes() for name in ("a.npz", "c.npz")}
    result = subprocess.run(
        [*VECSIM, *f"{train} --steps 2 --device cpu --json".split()],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),  # only the table fits
    )
    assert result.returncode == 1
    assert json.loads(result.stdout)["steps"] == 2
    assert (tmp_path / "a.csv").read_text().count("\n") == 3
    for name, content in before.items():
        assert f"File too large: '{name}'" in result.stderr
        assert (tmp_path / name).read_bytes() == content
    assert {file.name for file in tmp_path.iterdir()} == {"a.npz", "c.npz", "a.csv"}
