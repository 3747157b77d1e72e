"""`--plot` and `--csv`. Their paths are checked before the run, so that a mistake costs none of it."""

import argparse
import os
from pathlib import Path

from vecsim.history.rows import Rows
from vecsim.stats import export
from vecsim.stats.evaluation import Evaluation


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plot", metavar="FILE", type=_picture, help="save a picture of the scores (.png, .svg, .pdf)"
    )
    parser.add_argument("--csv", metavar="FILE", type=writable, help="save the scores as a table")


def write_files(chosen: argparse.Namespace, data: Rows | Evaluation) -> None:
    if chosen.csv:
        export.write_csv(data, chosen.csv)
    if chosen.plot:
        export.plot(data, chosen.plot)


def writable(text: str) -> Path:
    path = Path(text).expanduser()
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write a file at {path}")
    return path


def _picture(text: str) -> Path:
    try:
        export.require_matplotlib()
    except RuntimeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    from matplotlib.backend_bases import FigureCanvasBase

    path, kinds = writable(text), FigureCanvasBase.get_supported_filetypes()
    if path.suffix[1:].lower() not in kinds:
        raise argparse.ArgumentTypeError(f"{path} must end in one of .{', .'.join(kinds)}")
    return path
