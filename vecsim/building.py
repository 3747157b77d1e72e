"""What the translator and the compilers share."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


class BuildError(RuntimeError):
    """A compiler is missing, or refused the source."""
