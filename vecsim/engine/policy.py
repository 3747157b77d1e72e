"""Policies that play inside the kernel."""

import contextlib
import copy
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

import numpy as np

from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.compiler import headers, sources
from vecsim.compiler.headers import Header
from vecsim.storage import weights
from vecsim.storage.atomic import File


class Policy:
    """A policy header, with its parameters and compiled-in options.

    Args:
        source: a built-in policy's name, or a header's path. The file is read now, and later edits
            change only the policies that are made after them.
        parameters: floats of shape (count,), shared by all games, or (num_games, count). Zeros by default.
            On first use they become a float32 array on the simulator's device, copied only if they are
            not one already. `policy.parameters` is that array, which a learner writes in place.
        options: values for the options that the header declares.
    """

    def __init__(
        self,
        source: headers.Source,
        *,
        parameters: ArrayLike | None = None,
        options: headers.Options | None = None,
    ) -> None:
        self.source = source
        self.parameters: Any = parameters  # what was given, until first use; then an array, or None
        self.options = dict(options or {})

    @property
    def source(self) -> headers.Source:
        return self._source

    @source.setter
    def source(self, source: headers.Source) -> None:
        self._source, self._file = source, None
        if headers.is_path(source) and not isinstance(source, Header):
            with contextlib.suppress(OSError):  # `header` will say so, if the file is still missing then
                self._file = sources.read(Path(source).expanduser())

    @property
    def build_key(self) -> Hashable:
        """Equal for two policies that compile to the same."""
        texts = self._file and tuple(file.text for file in self._file.family.values())
        return (
            str(self._source) if not isinstance(self._source, Header) else self._source,
            texts,
            repr(self.options),
        )

    def header(self, game: Header | None) -> Header:
        """Finds it for that game, and checks the options. Nothing is compiled."""
        return headers.find_policy(self._file or self._source, game, self.options)

    def replace(self, *, parameters: ArrayLike | None = None, options: headers.Options | None = None) -> Self:
        """A policy of the same text, with these in place of its own where they are given."""
        other = copy.copy(self)
        other.parameters = self.parameters if parameters is None else parameters
        other.options = dict(self.options if options is None else options)
        return other

    def of_rows(self, rows: int | slice) -> Self:
        """The policy for some of the games: it differs if each game has parameters of its own."""
        return self if np.ndim(self.parameters) < 2 else self.replace(parameters=self.parameters[rows])

    def save(self, path: File) -> None:
        """Writes the parameters and options to a `.npz` file, which is replaced whole or not at all."""
        if self.parameters is None:
            raise ValueError("the policy has no parameters to save; it gets them when it first plays")
        weights.write(path, headers.label_of(self.source), self.options, devices.on_host(self.parameters))

    @classmethod
    def load(
        cls,
        path: File,
        *,
        source: headers.Source | None = None,
        options: headers.Options | None = None,
    ) -> Self:
        """A saved policy, with `options` over the saved ones. One of your own needs its header: `source`."""
        source, saved_options, parameters = weights.read(path, source)
        return cls(source, parameters=parameters, options={**saved_options, **(options or {})})


def as_policy(policy: Policy | headers.Source) -> Policy:
    return policy if isinstance(policy, Policy) else Policy(policy)
