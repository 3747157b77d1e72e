"""Keeps a second process off a file. The system drops the lock when its holder ends, however it ends."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from vecsim import systems


@contextlib.contextmanager
def holding(path: Path) -> Iterator[None]:
    """The lock is on a file beside it, since the file itself is replaced at every save."""
    target = path.resolve()
    beside = target.with_name(f".{target.name}.lock")
    while True:
        with beside.open("ab") as lock:
            try:
                if not systems.lock(lock):
                    raise RuntimeError(
                        f"another process is using {path}; wait for it to end, or name another file"
                    )
            except OSError as error:  # some network file systems have no locks
                warnings.warn(f"cannot keep other processes off {path}: {error}", stacklevel=1)
            if beside.exists() and os.path.samestat(beside.stat(), os.fstat(lock.fileno())):
                try:
                    yield
                finally:
                    systems.remove_locked(lock)
                return
            # Its last holder removed it between our opening and our locking.
