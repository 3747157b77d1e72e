"""The position that a game starts from, in the forms that people have one."""

import contextlib
import io
import json
import re
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.compiler.header import Header
from vecsim.engine.simulator import load
from vecsim.storage.atomic import File
from vecsim.terminal import drawings, move_lists, pgn, records
from vecsim.terminal.records import Record
from vecsim.terminal.table import Table

Start = File | Mapping[str, Any] | Record | None

_ZIP = b"PK\x03\x04"
_JSON = re.compile(r"\{\s*[\"'}]|\{\w+:")  # and not the comment that PGN may begin with
_FILE_NAME = re.compile(r"[^{\n]*\.(json|pgn|fen|epd|txt|npz)", re.IGNORECASE)
_TAG = re.compile(r'^\s*\[\w+\s+"', re.MULTILINE)


def read(start: Start) -> Record:
    """Does what can be done before the game is known."""
    if isinstance(start, Record):
        return start
    if start is None or isinstance(start, Mapping):
        return Record(position=start)
    if isinstance(start, str) and not _is_file_name(start):
        return _from_text(start)
    content = (path := Path(start).expanduser()).read_bytes()
    try:
        if content.startswith(_ZIP):
            return _from_arrays(content, path)
        return replace(_from_text(content.decode(json.detect_encoding(content), errors="replace")), file=path)
    except (ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot start from {path}: {error}") from None


def fitted(record: Record, game: Header, seed: int | None) -> Record:
    """Does what can be done once the game is known."""
    if record.text and (_TAG.search(record.text) or (record.file and pgn.is_named(record.file))):
        return replace(pgn.read(record.text, game), file=record.file)
    if record.snapshot:
        record = _from_snapshot(record.snapshot, game)
    record.require_fit(game, seed)
    return record


def set_up(table: Table, record: Record, moves: str, seat: int | None) -> None:
    if record.rules not in (None, version := table.sim.spec.version):
        raise ValueError(
            f"the game was saved under version {record.rules} of the rules, and these are {version}"
        )
    if record.position is not None:
        table.begin_at(_of_one_game(record.position, table))
    if record.text:
        _follow_text(table, record.text, seat)
    move_lists.replay(table, record.moves)
    move_lists.play(table, moves)


def _is_file_name(text: str) -> bool:
    with contextlib.suppress(OSError, ValueError, RuntimeError):  # It is too long for a name, say.
        return bool(_FILE_NAME.fullmatch(text)) or (bool(text) and Path(text).expanduser().exists())
    return False


def _from_text(text: str) -> Record:
    if not (text := text.lstrip("\ufeff").strip()):
        raise ValueError("the start is empty")
    if not _JSON.match(text):
        return Record(text=text)
    try:
        tree = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"the JSON has a mistake: {error}") from None
    return Record.from_tree(tree) if tree.get("format") == records.FORMAT else Record(position=tree)


def _from_arrays(content: bytes, path: Path) -> Record:
    with np.load(io.BytesIO(content)) as arrays:
        return Record(snapshot=path) if "about" in arrays else Record(position=dict(arrays))


def _from_snapshot(path: Path, game: Header) -> Record:
    sim = load(path, device="cpu", game=game)
    header, parameters = sim.header, sim.parameters.of_first_game()
    return Record(header.label, options=header.plain_options, parameters=parameters, position=sim.positions())


def _of_one_game(fields: Mapping[str, Any], table: Table) -> dict[str, Any]:
    """Takes the first row, if the fields have a row for each game, as `positions` gives them."""
    known = {name: each for name, each in table.sim.positions().items() if each.dtype != object}
    has_rows = any(
        np.array(fields[name], object).ndim == known[name].ndim for name in known if name in fields
    )
    return {name: value[0] if has_rows and np.size(value) else value for name, value in fields.items()}


def _follow_text(table: Table, text: str, seat: int | None) -> None:
    fields = {}
    with contextlib.suppress(ValueError):  # A game without positions can still start from moves.
        fields = table.sim.positions()
    if "boards" in fields and (board := drawings.read(table, text)) is not None:
        drawings.begin_at(table, board, seat)
    elif [each.dtype.kind for each in fields.values()] == ["U"] and not move_lists.begins(table, text):
        first, *others = filter(str.strip, text.splitlines())
        table.begin_at(dict.fromkeys(fields, first))
        if others:
            warnings.warn(f"the game starts from the first of {1 + len(others):,} lines", stacklevel=1)
    else:
        move_lists.play(table, text)
