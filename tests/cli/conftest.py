import io
import json

import pytest
from helpers import words_of

from vecsim import Simulator, cli


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(capsys, monkeypatch):
    """What a command prints."""

    def run(line, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        cli.main(words_of(line))
        return capsys.readouterr().out

    return run


@pytest.fixture
def command(printed):
    """A command's JSON."""
    return lambda line, device="cpu": json.loads(printed(f"{line} --device {device} --json"))


@pytest.fixture
def refusal(printed, capsys, monkeypatch):
    """The message of a command that must fail before it compiles anything."""

    def run(line):
        with monkeypatch.context() as patch:
            patch.setattr(Simulator, "__init__", lambda *_, **__: pytest.fail("it went on to compile"))
            with pytest.raises(SystemExit) as ending:
                printed(line)
        assert ending.value.code
        return f"{capsys.readouterr().err}{ending.value.code}"

    return run
