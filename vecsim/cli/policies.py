"""Policies as they are typed: `mcts`, `mcts:simulations=100`, `mine.h`, `agent.npz:depth=2`."""

import argparse
from pathlib import Path

from vecsim.cli import files
from vecsim.engine.policy import Policy

HELP = "a name, a header or saved weights, with any options as in mcts:simulations=100"


def parse(text: str) -> Policy:
    source, colon, tail = text.rpartition(":")
    if not colon or Path(text).expanduser().is_file():
        source, tail = text, ""
    settings = [part.strip() for part in tail.split(",") if part.strip()]
    saved = [part.partition("=")[2] for part in settings if part.startswith("weights=")]
    try:
        options = dict(option(part) for part in settings if not part.startswith("weights="))
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"in the policy {text!r}: {error}") from None
    if saved:
        return Policy.load(saved[-1], source=source, options=options)
    if Path(source).suffix.lower() == ".npz":
        return Policy.load(source, options=options)
    return Policy(source, options=options)


def option(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        number = float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected a name and a number, as in width=10, not {text!r}"
        ) from None
    return name.strip(), int(number) if number.is_integer() else number


def weights_file(text: str) -> Path:
    if (path := files.writable(text)).suffix.lower() != ".npz":
        raise argparse.ArgumentTypeError(f"{path} must end in .npz")
    return path
