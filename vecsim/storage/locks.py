"""Keeps a second process off a file. The system drops the lock when its holder ends, however it ends."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def holding(path: Path) -> Iterator[None]:
    """The lock is on a file beside it, since the file itself is replaced at every save."""
    import filelock

    target = path.resolve()
    beside = target.with_name(f".{target.name}.lock")
    try:
        held = filelock.FileLock(beside).acquire(blocking=False)
    except filelock.Timeout:
        raise RuntimeError(
            f"another process is using {path}; wait for it to end, or name another file"
        ) from None
    with held:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows removes no open file
                beside.unlink()  # while it is held, or it could vanish under the next holder
