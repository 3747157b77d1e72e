"""Expands includes, so that one text, and its hash, covers all that a build depends on.

Macros and conditions stay in the text, for the compiler. They are followed here only to know which lines
count. A condition on the compiler's own macros is open, and both of its branches may count.
"""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from vecsim.building import BuildError
from vecsim.compiler import arithmetic
from vecsim.compiler.sources import File, Piece

# With these values, "and" is min, "or" is max, and "not" is 1 - x.
_NO, _OPEN, _YES = 0.0, 0.5, 1.0
_NO_LIBRARY = (
    "as a GPU has no standard library; games/kit/game.h has integer types, bit sets and random numbers"
)


@dataclass
class _Branch:
    counts: float = _YES
    earlier: float = _NO  # whether an earlier branch of this #if was taken
    included: set[str] = field(default_factory=set)  # the files that must not come again


class Preprocessor:
    """Collects one translation unit. `generated` has files for includes that are found nowhere else."""

    def __init__(self, generated: Mapping[str, File] | None = None) -> None:
        self.code: list[tuple[File, str, bool]] = []  # between directives, and whether it may count
        self._generated = generated or {}
        self._output: list[str] = []
        self._macros: dict[str, str | None] = {}  # None if it may or may not be defined
        self._branches = [_Branch()]
        self._open_files: list[File] = []

    @property
    def text(self) -> str:
        return "".join(self._output)

    def write(self, line: str) -> None:
        self._output.append(f"{line}\n")

    def define(self, name: str, value: object = "") -> None:
        self._macros[name] = str(value)
        self.write(f"#define {name} {value}")

    def undefine(self, name: str) -> None:
        self._macros.pop(name, None)
        self.write(f"#undef {name}")

    @contextlib.contextmanager
    def namespace(self, name: str) -> Iterator[None]:
        """What is included or defined inside can come again outside."""
        outer = set(self._macros)
        self.write(f"namespace {name} {{")
        self._branches.append(_Branch())
        yield
        self._branches.pop()
        self.write("}")
        for macro in sorted(self._macros.keys() - outer):
            self.undefine(macro)

    def include(self, file: File, once: bool = False) -> None:
        if file in self._open_files or any(file.name in branch.included for branch in self._branches):
            return
        once |= any(piece[2:] == ("pragma", "once") for piece in file.pieces)
        if once:  # the guard is for an earlier include in a branch that is open
            guard = f"VECSIM_ONCE_{hashlib.sha256(file.name.encode()).hexdigest()[:16]}"
            self._branches[-1].included.add(file.name)
            self.write(f"#ifndef {guard}")
            self.define(guard)
        self._open_files.append(file)
        depth = len(self._branches)
        self._mark(file, 1)
        for piece in file.pieces:
            self._take(file, piece, depth)
        self._open_files.pop()
        if len(self._branches) > depth:
            raise BuildError(f"{file.name}: an #if has no #endif")
        if once:
            self.write("#endif")

    def _mark(self, file: File, line: int) -> None:
        """Keeps compilers' messages pointing at the file."""
        self.write(f"#line {line} {file.quoted_name}")

    def _take(self, file: File, piece: Piece, depth: int) -> None:
        directive, counts = piece.directive, self._branches[-1].counts
        if directive == "include" and counts:
            self._follow(file, piece)
        elif piece[2:] != ("pragma", "once"):
            self._output.append(piece.text)
        if directive is None:
            self.code.append((file, piece.text, counts > _NO))
            return
        if directive == "line":  # the file has its own say on where it is
            return
        if directive in ("if", "ifdef", "ifndef"):
            self._branches.append(_Branch())
            self._enter(self._condition(directive, piece.argument))
        elif directive in ("elif", "else", "endif"):
            if len(self._branches) == depth:
                raise BuildError(f"{file.name}:{piece.line}: this #{directive} has no #if")
            if directive == "endif":
                self._branches.pop()
            else:
                self._enter(_YES if directive == "else" else self._condition("if", piece.argument))
        elif directive in ("define", "undef") and counts and (name := re.match(r"\w+", piece.argument)):
            self._macros[name[0]] = piece.argument[name.end() :] if counts == _YES else None
            if directive == "undef" and counts == _YES:
                del self._macros[name[0]]
        self._mark(file, piece.line + piece.text.count("\n"))  # the compiler skips marks in a false branch

    def _follow(self, file: File, piece: Piece) -> None:
        if found := file.includes.get(piece.argument) or self._generated.get(piece.argument[1:-1]):
            self.include(found)
            return
        if piece.argument.startswith("<"):
            problem = f"cannot include {piece.argument}, {_NO_LIBRARY}"
        else:
            problem = f"cannot find the included file {piece.argument}"
        if self._branches[-1].counts == _YES:
            raise BuildError(f"{file.name}:{piece.line}: {problem}")
        self.write(f"#error {problem}")

    def _enter(self, condition: float) -> None:
        outer, earlier = self._branches[-2].counts, self._branches[-1].earlier
        self._branches[-1] = _Branch(min(outer, 1 - earlier, condition), max(earlier, condition))

    def _condition(self, directive: str, text: str) -> float:
        if directive != "if":
            text = f"{'!' * (directive == 'ifndef')}defined {text}"
        text = re.sub(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))", r"defined__\1\2", text)
        value = arithmetic.evaluate(text, self._value_of)
        return _OPEN if value is None else float(bool(value))

    def _value_of(self, word: str) -> int:
        name = word.removeprefix("defined__")
        if name not in self._macros and not name.startswith(("_", "OPTION_")):
            return int(word == "true")
        if (text := self._macros[name]) is None:
            raise KeyError(name)
        value = 1 if name != word else arithmetic.evaluate(text, dict[str, int]().__getitem__)
        if value is None:
            raise KeyError(name)
        return int(value)
