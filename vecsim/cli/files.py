"""The files that a command writes. Their paths are checked before the run, so a mistake costs none of it."""

import argparse
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from vecsim import systems
from vecsim.cli.errors import INPUT_ERRORS, drop_unwritable_output
from vecsim.history.rows import Rows
from vecsim.stats import export
from vecsim.stats.evaluation import Evaluation
from vecsim.storage import atomic

Delivery = Callable[[], object]  # prints or writes one result

_SOURCES = {".h": "header", ".hpp": "header", ".py": "program"}


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the commands' `--plot` and `--csv`, with their checks, to a parser of yours."""
    add_output(parser, "--plot", "save a picture of the scores (.png, .svg, .pdf)", _require_picture)
    add_output(parser, "--csv", "save the scores as a table")


def add_output(
    parser: argparse.ArgumentParser, flag: str, description: str, *checks: Callable[[Path], None]
) -> None:
    """Adds a flag for a file to write. Each check raises if the path does not suit it."""

    def checked(text: str) -> Path:
        try:
            path = atomic.require_writable(text)
            for check in (_require_no_source, *checks):
                check(path)
        except INPUT_ERRORS as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        return path

    parser.add_argument(flag, metavar="FILE", type=checked, action=_Output, help=description)


def flags_writing(chosen: argparse.Namespace, path: Path) -> list[str]:
    """Names the arguments that would replace this file."""
    return [
        name
        for name, other in vars(chosen).items()
        if isinstance(other, Path) and other.resolve() == path.resolve() and not atomic.is_stream(path)
    ]


def exports(chosen: argparse.Namespace, data: Rows | Evaluation) -> list[Delivery]:
    writers = ((export.write_csv, chosen.csv), (export.plot, chosen.plot))
    return [functools.partial(write, data, path) for write, path in writers if path]


def deliver(*deliveries: Delivery) -> None:
    """Tries them all before it raises, so that one failure loses no other result."""
    failures: list[Exception] = []
    for delivery in deliveries:
        try:
            delivery()
        except INPUT_ERRORS as error:
            failures.append(error)
            drop_unwritable_output()
    if serious := [str(error) for error in failures if not systems.is_broken_pipe(error)]:
        raise OSError("; ".join(serious))
    if failures:
        raise failures[0]


class _Output(argparse.Action):
    """Refuses a file that an earlier argument has named."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[object] | None,
        option_string: str | None = None,
    ) -> None:
        assert isinstance(values, Path)
        for name in flags_writing(namespace, values):
            if name != self.dest:
                raise argparse.ArgumentError(self, f"--{name} names {values} too; give each its own file")
        setattr(namespace, self.dest, values)


def _require_no_source(path: Path) -> None:
    """Refuses every source file, since a game or policy may include or import it."""
    if (kind := _SOURCES.get(path.resolve().suffix.lower())) and path.exists():
        raise ValueError(f"it would overwrite the {kind} {path}; name another file")


def _require_picture(path: Path) -> None:
    export.require_matplotlib()
    from matplotlib.backend_bases import FigureCanvasBase

    if path.suffix[1:].lower() not in (kinds := FigureCanvasBase.get_supported_filetypes()):
        raise ValueError(f"{path} must end in one of .{', .'.join(kinds)}")
