"""Reads levels in the usual text format, that of Boxoban and of .xsb files."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecsim.games.levels import table

SUFFIXES = (".txt", ".xsb", ".sok")

_SYMBOLS = table.SYMBOLS | {"-": table.FLOOR, "_": table.FLOOR}
_CELLS = bytes.maketrans("".join(_SYMBOLS).encode(), bytes(_SYMBOLS.values()))
_SYMBOL = f"[{re.escape(''.join(_SYMBOLS))}]"
_ROW = re.compile(f"{_SYMBOL}+")
_RUNS = re.compile(rf"(\d{{0,2}}(?! ){_SYMBOL}|\|)+")  # such as 5#|#@$.#|5#
_BETWEEN_WALLS = re.compile(r"[\W\d_]*#.*#[-_|]*")
_TITLE = re.compile(r".*[^\W\d_]{3}.*|[#\s]+\d+\s[#\s]+")  # a word, or a number alone


class _Level(NamedTuple):
    file: Path
    line: int
    rows: list[str]


def read(path: str | PathLike[str]) -> table.Table:
    """A file's levels, or those of all files in and below a folder, padded to one size."""
    path = Path(path).expanduser()
    files = _files_in(path) if path.is_dir() else [path]
    levels = [level for file in files for level in _levels_in(file)]
    if not levels:
        where = f"in {', '.join(SUFFIXES)} files" if path.is_dir() else "as UTF-8 text"
        raise ValueError(f"{path} holds no levels {where}: their rows look like #@ $ .#")
    height = max(len(level.rows) for level in levels)
    width = max(len(row) for level in levels for row in level.rows)
    text = "".join("".join(row.ljust(width) for row in level.rows).ljust(height * width) for level in levels)
    cells = np.frombuffer(text.encode().translate(_CELLS), np.uint8).reshape(-1, height, width)
    return table.sealed(cells, lambda index: f"{levels[index].file}, line {levels[index].line}")


def _files_in(folder: Path) -> list[Path]:
    """In an order that is the same on every system, since a seed picks levels by their place."""
    names = sorted(file.relative_to(folder).parts for file in folder.rglob("*") if file.is_file())
    shown = (folder.joinpath(*parts) for parts in names if not any(part.startswith(".") for part in parts))
    return [file for file in shown if file.suffix.lower() in SUFFIXES]


def _levels_in(file: Path) -> Iterator[_Level]:
    """Any line that is not a row ends a level."""
    lines = file.read_text("utf-8-sig", errors="replace").split("\n")  # titles may be in any encoding
    rows: list[str] = []
    first = 0
    for number, line in enumerate([*lines, ""], 1):
        if found := _rows_in(line, file, number):
            first = first if rows else number
            rows += found
        elif rows:
            if len(rows) > 2 or "".join(rows).strip("# -_"):  # or it only underlines a comment
                yield _Level(file, first, _unindented(rows))
            rows = []


def _rows_in(line: str, file: Path, number: int) -> list[str]:
    line = line.partition(";")[0].rstrip()
    if "#" not in line:
        return []
    if _ROW.fullmatch(line):
        return [line]
    if _RUNS.fullmatch(line):
        return re.sub(r"(\d+)(.)", lambda run: int(run[1]) * run[2], line).strip("|").split("|")
    if _BETWEEN_WALLS.fullmatch(line) and not _TITLE.fullmatch(line):
        unknown, known = _ROW.sub("", line)[0], "".join(_SYMBOLS)
        raise ValueError(f"{file}, line {number}: a row has {unknown!r}, which is none of {known!r}")
    return []


def _unindented(rows: list[str]) -> list[str]:
    indent = min(len(row) - len(row.lstrip(" -_")) for row in rows)
    return [row[indent:].rstrip(" -_") for row in rows]
