"""C++ files, read once with all that they include, so that later edits on disk change nothing."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from vecsim.building import PACKAGE, BuildError

STRING = r'"(?:\\.|[^"\\\n])*"'
LITERAL = rf"""R"(?P<end>\w*)\(.*?\)(?P=end)"|{STRING}|(?<!\w)'(?:\\.|[^'\\\n])+'"""
_LITERAL_OR_COMMENT = re.compile(rf"(?P<literal>{LITERAL})|//(?:\\\n|[^\n])*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^(?:[ \t]|\\\n)*#[ \t]*(\w*)((?:\\\n|[^\n])*)\n?", re.MULTILINE)


class Piece(NamedTuple):
    """One directive, or the code between two. Comments are gone, but every line is still there."""

    line: int
    text: str
    directive: str | None = None
    argument: str = ""


@dataclass(frozen=True, eq=False)
class File:
    name: str  # absolute, or for our own relative to the package, so that all installs share cache entries
    summary: str  # the comment on its first line
    pieces: tuple[Piece, ...]
    includes: dict[str, "File"] = field(repr=False)  # those that were found, by their name in quotes

    @functools.cached_property
    def quoted_name(self) -> str:
        return json.dumps(self.name, ensure_ascii=False)

    @functools.cached_property
    def is_built_in(self) -> bool:
        return not PureWindowsPath(self.name).anchor  # which knows both "/" and "C:\", on any system

    @functools.cached_property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @functools.cached_property
    def family(self) -> dict[str, "File"]:
        """Itself, and all that it may include."""
        found, waiting = {}, [self]
        while waiting:
            if (file := waiting.pop()).name not in found:
                found[file.name] = file
                waiting += file.includes.values()
        return found

    @functools.cached_property
    def fingerprint(self) -> str | None:
        """A hash of the user's own code, if any. Comments, spacing and file names do not count."""
        tokens = [
            match[0]
            for file in self.family.values()
            if not file.is_built_in
            for piece in file.pieces
            if piece.directive != "line"
            if piece.argument not in file.includes or file.includes[piece.argument].is_built_in
            for match in re.finditer(rf"{LITERAL}|\w+|[-+&|<>=]{{2}}|[^\s\\]", piece.text)
        ]
        return None if self.is_built_in else hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:32]


def read(path: Path) -> File:
    return _read(path.resolve(), {})


def parse(name: str, text: str) -> File:
    """A text that stands in no file."""
    return _parse(name, text, PACKAGE, {})


_built_in: dict[Path, File] = {}


def _read(path: Path, known: dict[Path, File]) -> File:
    if file := known.get(path) or _built_in.get(path):
        return file
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise BuildError(f"{path} is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    if not path.is_relative_to(PACKAGE):
        return _parse(str(path), text, path.parent, known, path)
    file = _parse(path.relative_to(PACKAGE).as_posix(), text, path.parent, known, path)
    return _built_in.setdefault(path, file)


def _parse(name: str, text: str, folder: Path, known: dict[Path, File], path: Path | None = None) -> File:
    summary = text.partition("\n")[0].removeprefix("//").strip() if text.startswith("//") else ""
    file = File(name, summary, tuple(_pieces(text)), {})
    if path:
        known[path] = file  # already now, as files may include each other
    for piece in file.pieces:
        if piece.directive == "include" and re.fullmatch(STRING, piece.argument):
            places = (place / piece.argument[1:-1] for place in (folder, PACKAGE))
            if found := next(filter(Path.is_file, places), None):
                file.includes[piece.argument] = _read(found.resolve(), known)
    return file


def _pieces(text: str) -> Iterator[Piece]:
    # A comment's line breaks do not end a directive, so they become splices.
    code = _LITERAL_OR_COMMENT.sub(
        lambda match: match["literal"] or " " + "\\\n" * match[0].count("\n"), text + "\n"
    )
    line, start = 1, 0
    for match in _DIRECTIVE.finditer(code):
        yield Piece(line, code[start : match.start()])
        line += code.count("\n", start, match.start())
        yield Piece(line, match[0], match[1], match[2].replace("\\\n", "").strip())
        line, start = line + match[0].count("\n"), match.end()
    yield Piece(line, code[start:])
