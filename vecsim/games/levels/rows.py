"""Tells the rows of a board from the other lines of a .sok file, and decodes their run lengths."""

import re

from vecsim.games.levels import table

SYMBOLS = "".join(table.SYMBOLS) + "-_pPbB"
TOO_LARGE = f"the level is too large: its height times its width may be at most {table.MOST_CELLS:,}"

_USUAL = str.maketrans("-_pPbB|", "  @+$*\n")
_PLAIN = re.compile(f"[{re.escape(''.join(table.SYMBOLS))}]+")
_FOREIGN = re.compile(f"[^{re.escape(SYMBOLS)}0-9()|]")
_RUN = re.compile(r"([0-9]*)([^0-9]?)")
_WALL_FREE = re.compile(r"(?: *[0-9]{0,3}[-_*B])+")
_NUMBERED = re.compile(r"[^#|]*(?<![0-9])#+ *[0-9][^#|]*| *#+ +[0-9]+ [ #]+")  # as `#2` and `## 2 ##` are
_BETWEEN_WALLS = re.compile(r"(?:[^\w#]|[0-9_])*#.*#[-_|]*")
_WORD = re.compile(r"[^\W\d_]{3}")


def rows_in(line: str) -> list[str]:
    """Returns the line's rows in the usual symbols, or none if it is text. A damaged row raises."""
    if "#" not in line:
        return [_decoded(line)] if _WALL_FREE.fullmatch(line) else []
    if _PLAIN.fullmatch(line):
        return [line]
    if _FOREIGN.search(line):
        if _BETWEEN_WALLS.fullmatch(line) and not _WORD.search(line):
            raise ValueError(fault_of(line))
        return []
    return [] if _NUMBERED.fullmatch(line) else _decoded(line).strip("\n").split("\n")


def fault_of(line: str) -> str:
    """Says why a line that is meant as a row is none."""
    foreign = _FOREIGN.search(line)
    return f"a row has {foreign[0]!r}, which is none of {SYMBOLS!r}" if foreign else "a row has no wall '#'"


def _decoded(line: str) -> str:
    """It measures each run before it writes it, since a few characters can stand for billions."""
    text, groups = "", []
    for run in _RUN.finditer(line.translate(_USUAL)):
        digits, symbol = run.groups()
        count, start = int(digits.lstrip("0")[:9] or 0) if digits else 1, len(text)
        if not count or (digits and symbol == ")"):
            raise ValueError(f"the count {digits[:9]} repeats nothing")
        if symbol == "(":
            groups.append((count, start))
            continue
        if symbol != ")":
            text += symbol  # which is empty after a last count, whose spaces were stripped
        elif groups:
            count, start = groups.pop()
        else:
            raise ValueError("a ')' has no '('")
        if start + count * (len(text) - start) > 2 * table.MOST_CELLS:  # with room for line breaks
            raise ValueError(TOO_LARGE)
        if count > 1:
            text += text[start:] * (count - 1)
    if groups:
        raise ValueError("a '(' has no ')'")
    return text
