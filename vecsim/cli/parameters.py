"""A game's parameters as they are typed: `NAME=1.5`, `NAME=1,2,3`, `NAME=[[1,2],[3,4]]`, `NAME=FILE.npy`."""

import argparse
import contextlib
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.cli import files, options
from vecsim.compiler import headers
from vecsim.engine.memory.parameters import check_names

Given = dict[str, NDArray[Any]]

_MOST_SHOWN = 8


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="one of the game's parameters: a number, a list such as 1,2,3, or a .npy file; may be repeated",
    )


def given(chosen: argparse.Namespace, game: headers.Header) -> Given:
    """Their shapes and types are checked by the simulator, as only the compiler knows them."""
    texts = {
        name.strip(): text.strip() for name, _, text in (each.partition("=") for each in chosen.parameters)
    }
    if not isinstance(game, headers.PythonEnv):  # of which any attribute may become one
        check_names(game.name, game.parameters, texts)
    return {
        name: _loaded(text, chosen) if text.lower().endswith(".npy") else _parsed(name, text)
        for name, text in texts.items()
    }


def describe(values: NDArray[Any]) -> str:
    """The same numbers get the same text, however they were given."""
    is_rounded = values.dtype.kind in "iu" and not (abs(values.astype(float)) < 2**53).all()
    numbers = np.array(values, None if is_rounded else np.float64, order="C")
    if numbers.size <= _MOST_SHOWN:
        return str(numbers.tolist())
    return f"of shape {numbers.shape} and checksum {zlib.crc32(numbers.data):08x}"


def _parsed(name: str, text: str) -> NDArray[Any]:
    try:
        if text.startswith("["):
            typed = np.array(json.loads(text))
        else:
            typed = np.array([_number(part.strip().lower()) for part in text.split(",")]).squeeze()
        numbers = typed.astype(float, casting="same_kind")
    except (ValueError, TypeError, OverflowError):
        raise ValueError(
            f"--parameter {name} needs a number, true or false, a list such as 1,2,3 or [[1,2],[3,4]], "
            f"or a .npy file, not {text!r}"
        ) from None
    if typed.dtype.kind in "iu":  # a double would round the large ones
        return typed
    is_whole = ((abs(numbers) < 2**53) & (numbers == numbers.round())).all()
    return numbers.astype(np.int64) if is_whole else numbers


def _number(text: str) -> float:
    number = options.TRUTHS.get(text, text)
    with contextlib.suppress(ValueError):
        if -(2**63) <= (whole := int(number)) < 2**64:
            return whole
    return float(number)


def _loaded(text: str, chosen: argparse.Namespace) -> NDArray[Any]:
    path = Path(text).expanduser()
    for flag in files.flags_writing(chosen, path):
        raise ValueError(f"--{flag} would overwrite the parameter file {text}; name another file")
    with path.open("rb") as file:
        try:
            values: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{text} is not an array as numpy.save writes it ({error})") from None
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{text} must hold numbers, not {values.dtype}")
    return values
