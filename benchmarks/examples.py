"""Runs the examples as their users do, and keeps what they made."""

import contextlib
import runpy
import sys
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.timing import no_garbage_collection

_FOLDER = Path(__file__).resolve().parents[1] / "examples"


def run(name: str, *arguments: str) -> dict[str, Any]:
    """The example's variables. What it prints goes to stderr, apart from the tables."""
    command = mock.patch("sys.argv", [name, *arguments])
    with command, no_garbage_collection(), contextlib.redirect_stdout(sys.stderr):
        return runpy.run_path(str(_FOLDER / name))
