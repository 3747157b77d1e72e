"""Finds the levels in a text of the .sok format, which includes .xsb and the files of Boxoban."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vecsim.games.levels import rows, table

_COMMENT_MARK = re.compile(r"\s*comment([-_ ]?end)?\s*(?::|$)", re.IGNORECASE)
_PIECE = re.compile(r"[@+$.]")  # a box on a goal may be mere decoration
_PLAYER = re.compile(r"(?<![ac-zAC-V])(?:[@+]|[pP](?![ac-zAC-V]))")  # and not part of a word or an address


class Level(NamedTuple):
    file: Path
    line: int
    rows: list[str]

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


_Block = dict[int, list[str]]  # the rows of lines that follow each other, by their numbers


def levels_in(file: Path) -> Iterator[Level]:
    text = file.read_text("utf-8-sig", errors="replace")  # titles may be in any encoding
    if "\0" in text:
        raise ValueError(f"{file} is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    for block in _blocks(file, _uncommented(text.split("\n"))):
        for numbers in _split(block):
            drawn = [row for number in numbers for row in block[number]]
            if len(drawn) > 2 or "".join(drawn).strip("# "):  # or it only underlines a title
                indent = min(len(row) - len(row.lstrip()) for row in drawn if row.strip())
                yield Level(file, numbers[0], [row[indent:].rstrip() for row in drawn])


def _uncommented(lines: list[str]) -> list[str]:
    """Blanks the comments. A `Comment:` with no `Comment-End:` of its own is one line, and hides no level."""
    opening = None
    for index, line in enumerate(lines):
        lines[index] = "" if line.startswith("::") else line.partition(";")[0].rstrip()
        if not line.startswith("#") and (mark := _COMMENT_MARK.match(line)):
            if mark[1] and opening is not None:
                lines[opening:index] = [""] * (index - opening)
            opening = None if mark[1] else index
    return lines


def _blocks(file: Path, lines: list[str]) -> Iterator[_Block]:
    block: _Block = {}
    lines, size = ["", *lines, ""], 0
    for number, line in enumerate(lines):
        try:
            found = rows.rows_in(line)
            if line and not found:
                _check_is_text(*lines[number - 1 : number + 2])
            if found != [line]:  # Runs may swell a level line by line. The reader has the exact limit.
                size = size + len(found) + sum(map(len, found)) if found and _may_go_on(found) else 0
                if size > 4 * table.MOST_CELLS:
                    raise ValueError(rows.TOO_LARGE)
        except ValueError as error:
            raise ValueError(f"{file}, line {number}: {error}") from None
        if found:
            block[number] = found
        elif block:
            yield block
            block = {}


def _may_go_on(found: list[str]) -> bool:
    """A rule ends a level, and so does a line that may hold a whole one."""
    return "#" in found[0] if len(found) == 1 else not _PLAYER.search("".join(found))


def _check_is_text(above: str, line: str, below: str) -> None:
    """Every level has a player with walls on all sides, so that row gives it away in any notation."""
    edge = line.lstrip()[0]
    wall = edge if "#" not in line and line.endswith(edge) and not re.match("[a-z|:]", edge) else "#"
    inside = line[line.find(wall) + 1 : max(line.rfind(wall), 0)]
    if _PLAYER.search(inside) and (inside.count("|") > 1 or (wall in above and wall in below)):
        raise ValueError(rows.fault_of(line))


def _split(block: _Block) -> Iterator[range]:
    """Yields each level's lines. Levels may stand one to a line, or be parted by a rule such as `-----`."""
    texts = {number: "".join(found) for number, found in block.items()}
    if all(len(found) > 2 for found in block.values()) and sum(map("".join(texts.values()).count, "@+")) > 1:
        yield from (range(number, number + 1) for number in block)
        return
    level, has_pieces = range(0), False
    for is_walled, group in itertools.groupby(block, lambda number: "#" in texts[number]):
        if is_walled:
            numbers = list(group)
            adds_pieces = any(_PIECE.search(texts[number]) for number in numbers)
            if has_pieces and adds_pieces:
                yield level
                level = range(0)
            level, has_pieces = range((level or numbers)[0], numbers[-1] + 1), has_pieces or adds_pieces
    if level:
        yield level
