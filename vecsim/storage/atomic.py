"""The one way in which a user's file is written: whole or not at all."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from vecsim import systems

File = str | os.PathLike[str]

_DRAFT = ".draft"
_STANDARD_OUTPUTS = (1, 2)


@contextlib.contextmanager
def replacing(path: File) -> Iterator[BinaryIO]:
    """Gives a draft that takes the file's place, and its mode, if the block ends without an error.

    A link stays a link. A stream cannot be replaced, so it is written directly.
    """
    path = require_writable(path)
    try:
        with _open_stream(path) if is_stream(path) else _open_draft(path.resolve()) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise OSError(f"cannot write a file at {path}: {error}") from error
        raise OSError(error.errno, error.strerror, str(path)) from error


def require_writable(path: File) -> Path:
    """Raises now what `replacing` is sure to raise later. Returns the path with `~` expanded."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"cannot write a file at {path}: it is a folder")
    if is_stream(path):
        return path
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"there is no folder {folder}, to write {path.name} in")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write a file at {path}: the folder {folder} is read-only")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(f"cannot write a file at {path}: it is read-only")
    return path


def is_stream(path: Path) -> bool:
    """A stream is a pipe, a device, or a file that this process prints to."""
    return path.exists() and (not path.is_file() or _descriptor_of(path) is not None)


def remove_drafts(path: File) -> None:
    """Removes the drafts that a process left when it was killed while writing this file."""
    target = Path(path).expanduser().resolve()
    prefix = _draft_prefix(target)
    for draft in target.parent.glob(f"{glob.escape(prefix)}*{_DRAFT}"):
        if "." not in draft.stem.removeprefix(prefix):  # or it is of a file with a longer name
            shutil.rmtree(draft, ignore_errors=True)


@contextlib.contextmanager
def _open_draft(target: Path) -> Iterator[BinaryIO]:
    """The draft has a folder of its own, which keeps it private while the file gets the usual mode."""
    with systems.scratch_folder(target.parent, _draft_prefix(target), _DRAFT) as scratch:
        draft = scratch / target.name
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        systems.replace(draft, target)


def _open_stream(path: Path) -> BinaryIO:
    """Opening a redirected /dev/stdout anew would erase what was printed."""
    descriptor = _descriptor_of(path)
    return path.open("wb") if descriptor is None else os.fdopen(descriptor, "wb", closefd=False)


def _descriptor_of(path: Path) -> int | None:
    for descriptor in _STANDARD_OUTPUTS:
        with contextlib.suppress(OSError):  # it is closed
            # Windows gives every pipe and device the number 0.
            if (status := path.stat()).st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def _draft_prefix(target: Path) -> str:
    return f".{target.name}."
