"""How a command ends when something goes wrong."""

import contextlib
import os
import signal
import sys
import warnings
from collections.abc import Iterator

import gymnasium

from vecsim import systems
from vecsim.engine.memory import errors

INPUT_ERRORS = (
    ValueError,
    TypeError,
    RuntimeError,
    OSError,
    MemoryError,
    OverflowError,
    gymnasium.error.Error,
)
_SIGPIPE = 13  # which `signal` lacks on Windows


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the program with a message, not a traceback, on the errors that vecsim raises for its input.

    On Ctrl-C, or if the output's reader has left, it says nothing, and the status is that of the signal.
    """
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"vecsim: warning: {message}", file=sys.stderr)
        try:
            try:
                yield
            except SystemExit as ending:
                if not ending.code:  # as after --help
                    print(end="", flush=True)
                raise
            print(end="", flush=True)
        except Exception as error:
            if systems.is_broken_pipe(error):
                sys.exit(128 + _SIGPIPE)
            if errors.is_fault(error):
                sys.exit(f"vecsim: error: {type(error).__name__}: {error}")
            # gymnasium's error for an id's missing package has no `name`; a user's import keeps its line.
            if not (
                isinstance(error, INPUT_ERRORS) or (isinstance(error, ModuleNotFoundError) and not error.name)
            ):
                raise
            sys.exit(f"vecsim: error: {error}")
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        finally:
            drop_unwritable_output()


def drop_unwritable_output() -> None:
    """Otherwise the next bar would try it again and fail, and so would Python on its way out."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
