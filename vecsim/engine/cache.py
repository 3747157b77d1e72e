"""Compiled kernels on disk, named by everything that they depend on."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from vecsim.engine.headers import BuildError


def folder() -> Path:
    if chosen := os.environ.get("VECSIM_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vecsim"


def cached(ingredients: Iterable[str], suffix: str, build: Callable[[Path], object]) -> Path:
    """The file for these ingredients. If it is missing, `build(path)` makes it in a scratch folder."""
    name = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:32] + suffix
    target = folder() / name
    if target.exists():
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
        draft.replace(target)  # atomic: another process sees the whole file or none
    return target
