"""Compiled kernels and translations on disk, named by everything that they depend on.

An entry is the machine code, then the compiler's messages, their length, and a seal over it all.
Loaders ignore what follows the code: that of macOS checks a file only as far as its signature.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from vecsim import systems
from vecsim.building import BuildError

_SEAL_BYTES = hashlib.sha256().digest_size
_LENGTH_BYTES = 4


class Entry(NamedTuple):
    path: Path
    log: str


def folder() -> Path:
    if chosen := os.environ.get("VECSIM_CACHE"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("vecsim", appauthor=False)


def cached(ingredients: Iterable[str], suffix: str, build: Callable[[Path], str]) -> Entry:
    """If the entry is missing or damaged, `build(path)` makes the code elsewhere, and returns its log."""
    target = _file_for(ingredients, suffix)
    return _open(target) or _make(target, build)


def read(ingredients: Iterable[str], suffix: str) -> bytes | None:
    """Gives what `write` has left, if that is there and whole."""
    content = _unsealed(_file_for(ingredients, suffix))
    return content and content[:-_LENGTH_BYTES]


def write(ingredients: Iterable[str], suffix: str, content: bytes) -> None:
    def build(draft: Path) -> str:
        draft.write_bytes(content)
        return ""

    _make(_file_for(ingredients, suffix), build)


def _file_for(ingredients: Iterable[str], suffix: str) -> Path:
    return folder() / (hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:32] + suffix)


def _make(target: Path, build: Callable[[Path], str]) -> Entry:
    name = target.name
    with contextlib.ExitStack() as stack:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = stack.enter_context(systems.scratch_folder(target.parent)) / name
        except OSError as error:
            raise BuildError(
                f"cannot write compiled kernels to {target.parent} ({error.strerror}); "
                "set VECSIM_CACHE to a writable folder"
            ) from None
        log = build(draft)
        content = draft.read_bytes() + log.encode() + len(log.encode()).to_bytes(_LENGTH_BYTES)
        draft.write_bytes(content + _seal(name, content))
        try:
            systems.replace(draft, target)  # atomic: another process sees the whole file or none
        except PermissionError:  # on Windows, if another process was quicker and has loaded its own
            if not _open(target):
                raise
    return Entry(target, log)


def log_of(code: Path) -> str:
    return entry.log if (entry := _open(code)) else ""


def _open(file: Path) -> Entry | None:
    if (content := _unsealed(file)) is None:
        return None
    length = int.from_bytes(content[-_LENGTH_BYTES:])
    return Entry(file, content[-_LENGTH_BYTES - length : -_LENGTH_BYTES].decode())


def _unsealed(file: Path) -> bytes | None:
    """Loading a damaged library would crash the process, or worse, not."""
    try:
        whole = file.read_bytes()
    except OSError:
        return None
    content = whole[:-_SEAL_BYTES]
    return content if whole[-_SEAL_BYTES:] == _seal(file.name, content) else None


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
