"""What a compiler said, cut down to what concerns the user's own files."""

import re
import warnings
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vecsim.building import BuildError
from vecsim.compiler.sources import LITERAL, File

_MOST_ERRORS = 3  # later ones mostly follow from these
# Clang and GCC write file:line:column, and NVRTC file(line).
_START = re.compile(r"^(.+?)(?::(\d+)(?::\d+)?|\((\d+)\)): (?:fatal )?(warning|error)\b", re.MULTILINE)
_NO_RETURN = re.compile(r"-Wreturn-type|-Wreturn-mismatch|#940-D|#117-D")
_ASSERTION = re.compile(
    r"""static assertion failed(?: due to requirement '.*?': |: | with ")(.*?)"?$""", re.MULTILINE
)
# Clang, at each call of a template whose own error it has reported.
_KNOCK_ON = re.compile(r"substitution failure \[with [^\]]*\]$", re.MULTILINE)
# A loop that was not vectorised or unrolled, and the size of a function's frame, are no faults in the code.
_REMARK = re.compile("-Wpass-failed|-Wframe-larger-than")
# GCC puts this before the next message, if that is about another function.
_NEXT_FUNCTION = r"(?:.*: )?In (?:[a-z ]+ )?(?:function|constructor)\b"


class _Message(NamedTuple):
    file: str
    line: int
    is_error: bool
    text: str


def review(log: str, own: Mapping[str, File]) -> None:
    """Passes on a successful build's warnings about these files. A missing return is an error."""
    messages = [each for each in _messages(log) if each.file in own and not _REMARK.search(each.text)]
    for message in messages:
        if _NO_RETURN.search(message.text) and not _ends_in_switch(own[message.file], message.line):
            place = f"{message.file}:{message.line}"
            raise BuildError(f"{place}: this function can end without returning a value\n{message.text}")
    for text in dict.fromkeys(message.text for message in messages):
        warnings.warn(text, stacklevel=1)


def explain(error: BuildError, own: Mapping[str, File], subject: str = "") -> BuildError:
    """The first errors in these files, which may be where a later one in ours began. A limit of ours that the
    `subject` has passed needs no more than its message."""
    errors = [message for message in _messages(str(error)) if message.is_error]
    if errors and errors[0].file not in own and (limit := _ASSERTION.search(errors[0].text)):
        return BuildError(f"{subject}: {limit[1]}" if subject else limit[1])
    if not (errors and own):
        return error
    for file in own.values():
        if problem := _unmatched_brace(file):
            return BuildError(problem)
    errors[1:] = [message for message in errors[1:] if not _KNOCK_ON.search(message.text)]
    theirs = [message for message in errors if any(name in message.text for name in own)]
    shown = "\n".join(message.text for message in (theirs or errors)[:_MOST_ERRORS])
    return BuildError(shown if theirs else f"{next(iter(own))} does not declare what vecsim needs:\n{shown}")


def _messages(log: str) -> Iterator[_Message]:
    """Each has the lines that follow it: the source, a caret, and notes."""
    starts = list(_START.finditer(log))
    for start, stop in zip(starts, [*(start.start() for start in starts[1:]), len(log)], strict=False):
        text = re.split(
            rf"\n(?:\d+ (?:warning|error)s? |ptxas |Remark: |{_NEXT_FUNCTION})", log[start.start() : stop]
        )[0]
        yield _Message(start[1], int(start[2] or start[3]), start[4] == "error", text.strip())


def _braces(file: File) -> Iterator[tuple[str, int, str]]:
    """Gives each brace with its line's number and text."""
    for number, line in enumerate(re.sub(LITERAL, '""', file.text).split("\n"), 1):
        for brace in re.findall("[{}]", line):
            yield brace, number, line


def _unmatched_brace(file: File) -> str | None:
    """Counting alone would blame the outermost block. Indentation shows where the mistake began."""
    braces = list(_braces(file))
    surplus = sum(1 if brace == "{" else -1 for brace, _, _ in braces)
    if surplus == 0 or any(piece.directive in ("else", "elif") for piece in file.pieces):
        return None
    opened: list[tuple[int, int]] = []
    for brace, number, line in braces:
        indent = len(line) - len(line.lstrip())
        if brace == "{":
            opened.append((number, indent))
        elif surplus < 0 and (not opened or (line[indent] == "}" and indent > opened[-1][1])):
            return f"{file.name}:{number}: this }} closes nothing; is a {{ missing above it?"
        elif surplus > 0 and opened and line[indent] == "}" and indent < opened[-1][1]:
            break
        elif opened:
            opened.pop()
    return f"{file.name}:{opened[-1][0]}: a {{ here or below it is never closed" if opened else None


def _ends_in_switch(file: File, line: int) -> bool:
    """A switch may well have a case for every value that can come, which no compiler can know."""
    text = "\n".join(re.sub(LITERAL, '""', file.text).split("\n")[:line])
    if not (last := re.search(r"\}[\s;\\]*\}[^{}]*$", text)):
        return False
    text, count = text[: last.start() + 1], 1
    while count and not text.endswith("@"):
        text, count = re.subn(r"\{[^{}]*\}", "@", text)
    return bool(re.search(r"\bswitch\s*\([^;@]*\)\s*@$", text))
