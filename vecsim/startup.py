"""Ctrl-C while the `vecsim` command starts.

The package's imports run before any code of the command, and cannot wait, since they register the gymnasium
ids. So this module is imported first, and in the command alone lets Ctrl-C end the process with no exception.
"""

import signal
import sys


def _is_command() -> bool:
    """Python was told to run `vecsim`: as a script, or with -m, which `sys.argv` does not show yet."""
    program = next(iter(sys.orig_argv[-len(sys.argv) :]), "")
    return program.replace("\\", "/").rpartition("/")[2] in ("vecsim", "vecsim.exe", "-mvecsim")


def finish() -> None:
    """From here on, Ctrl-C raises KeyboardInterrupt again."""
    if _IS_SILENCED:
        signal.signal(signal.SIGINT, signal.default_int_handler)


# A background job ignores Ctrl-C, and goes on doing so.
_IS_SILENCED = _is_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
if _IS_SILENCED:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
