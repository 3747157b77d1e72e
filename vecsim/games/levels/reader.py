"""Reads the levels of a file or a folder into a table."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from vecsim.games.levels import rows, sok, table

SUFFIXES = (".txt", ".xsb", ".sok")

_CELLS = bytes.maketrans("".join(table.SYMBOLS).encode(), bytes(table.SYMBOLS.values()))


def read(path: str | PathLike[str]) -> table.Table:
    """Returns a file's levels, or those of all files in and below a folder, padded to one size."""
    path = Path(path).expanduser()
    levels: list[sok.Level] = []
    height = width = 0
    for file in _files_in(path, path.resolve(), set()) if path.is_dir() else [path]:
        before = len(levels)
        for level in sok.levels_in(file):
            height, width = max(height, len(level.rows)), max(width, *map(len, level.rows))
            if height * width > table.MOST_CELLS:
                raise ValueError(f"{level.place}: {rows.TOO_LARGE}, and the table needs {height} by {width}")
            levels.append(level)
        if len(levels) == before and file.suffix.lower() != ".txt":  # which may be a folder's README
            raise _no_levels(file)
    if not levels:
        raise _no_levels(path)
    text = "".join("".join(row.ljust(width) for row in level.rows).ljust(height * width) for level in levels)
    cells = np.frombuffer(text.encode().translate(_CELLS), np.uint8).reshape(-1, height, width)
    return table.sealed(cells, lambda index: levels[index].place)


def _no_levels(path: Path) -> ValueError:
    where = f" in {', '.join(SUFFIXES)} files" * path.is_dir()
    return ValueError(f"{path} holds no levels{where}: their rows look like #@ $ .#")


def _files_in(folder: Path, top: Path, seen: set[Path]) -> Iterator[Path]:
    """The order is the same on every system, since a seed picks levels by their place."""
    seen.add(folder.resolve())
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield from [entry] * (entry.suffix.lower() in SUFFIXES)
        elif entry.resolve() not in seen and not (entry.is_symlink() and entry.resolve().is_relative_to(top)):
            yield from _files_in(entry, top, seen)
