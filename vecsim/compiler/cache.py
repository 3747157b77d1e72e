"""Compiled kernels on disk, named by everything that they depend on."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from vecsim.compiler.headers import BuildError

_SEAL_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    if chosen := os.environ.get("VECSIM_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vecsim"


def cached(ingredients: Iterable[str], suffix: str, build: Callable[[Path], object]) -> Path:
    """The file for these ingredients. If it is missing or damaged, `build(path)` makes it elsewhere first."""
    name = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:32] + suffix
    target = folder() / name
    if _is_whole(target):
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=target.parent)
    except OSError as error:
        raise BuildError(
            f"cannot write compiled kernels to {target.parent} ({error.strerror}); "
            "set VECSIM_CACHE to a writable folder"
        ) from None
    with scratch:
        draft = Path(scratch.name) / name
        build(draft)
        built = draft.read_bytes()
        draft.write_bytes(built + _seal(name, built))  # loaders ignore what follows an ELF file
        draft.replace(target)  # atomic: another process sees the whole file or none
    return target


def _is_whole(file: Path) -> bool:
    """Loading a damaged library would crash the process, or worse, not."""
    try:
        content = file.read_bytes()
    except OSError:
        return False
    return content[-_SEAL_BYTES:] == _seal(file.name, content[:-_SEAL_BYTES])


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
