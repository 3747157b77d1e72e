"""The `vecsim` command."""

import argparse
import contextlib
import sys
import warnings
from collections.abc import Iterator, Sequence

from vecsim.cli import evaluate, games, match, play, run, watch
from vecsim.cli.files import add_file_arguments

__all__ = ["add_file_arguments", "main", "plain_errors"]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="vecsim", description="Millions of games at once, on the GPU or the CPU."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (run, evaluate, match, play, watch, games):
        module.add_commands(commands)
    chosen = parser.parse_args(arguments)
    with plain_errors():
        chosen.command(chosen)
    return 0


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the program with a message, not a traceback, on the errors that vecsim raises for its input."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"vecsim: warning: {message}", file=sys.stderr)
        try:
            yield
        except (ValueError, TypeError, RuntimeError, OSError, MemoryError) as error:
            sys.exit(f"vecsim: error: {error}")
        except KeyboardInterrupt:
            sys.exit(130)
