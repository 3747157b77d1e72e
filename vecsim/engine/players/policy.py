"""Policies that play inside the kernel."""

import contextlib
import copy
import os
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from vecsim import network
from vecsim.arrays import ArrayLike
from vecsim.backends import devices
from vecsim.compiler import headers, sources, translated
from vecsim.compiler.headers import Header
from vecsim.engine.build.description import describe_on_host
from vecsim.engine.players import naming, peeking
from vecsim.network.header import Fitted
from vecsim.network.shape import Shape
from vecsim.network.spaces import Spaces
from vecsim.spec import Spec, Values
from vecsim.storage import weights
from vecsim.storage.atomic import File

if TYPE_CHECKING:
    from vecsim.network.module import Network


class Policy:
    """A policy that plays inside the kernel, with its parameters and options.

    Args:
        source: a function `choose(board, legal, weights, random)`, a built-in policy's name, or the path of
            a header or of a `.py` file with such a function. The file is read now, and later edits change
            only the policies that are made after them. As in a command, a name may carry options
            (`"mcts:simulations=10"`), name saved weights (`"agent.npz"`, `"agent.npz:greedy=1"`), or give a
            file of your own its weights (`"mine.h:weights=mine.npz"`). Every call that takes a policy's name
            takes these forms. The two keywords below take the place of what the name says.
        parameters: floats of shape (count,), shared by all games, or (num_games, count). By default a
            header's are zeros, and a function has none.
        options: values for the options that the header declares. They are compiled in.

    Attributes:
        parameters: on first use they become a float32 array of the same shape on the simulator's device.
            Yours is used without a copy if it is such an array already, contiguous and aligned to 8 bytes.
            A policy that learns writes into it as it plays.
    """

    def __init__(
        self,
        source: headers.PolicySource,
        *,
        parameters: ArrayLike | None = None,
        options: headers.Options | None = None,
    ) -> None:
        code, named_options, path = naming.parse(source)
        self.spaces: Spaces | None = None  # that a network was trained for
        if path:
            code, saved_options, saved, self.spaces = weights.read(path, code)
            named_options = {**saved_options, **named_options}
            parameters = saved if parameters is None else parameters
        self.source = cast(headers.PolicySource, code)
        self.parameters: Any = parameters  # what was given, until first use; then an array, or None
        self.options = {**named_options, **(options or {})}
        self._played: Spaces | None = None  # in which it has last played

    @property
    def source(self) -> headers.PolicySource:
        return self._source

    @source.setter
    def source(self, source: headers.PolicySource) -> None:
        self._source, self._file = source, None
        self._chooser = headers.chooser_of(source)
        if isinstance(source, str | os.PathLike) and headers.is_path(source):
            with contextlib.suppress(OSError):  # `header` will say so, if the file is still missing then
                self._file = sources.read(Path(source).expanduser())

    @property
    def build_key(self) -> Hashable:
        """This is equal for two policies that compile to the same."""
        if self._chooser:
            return self._chooser.key, self._weight_count(), repr(self.options)
        texts = self._file and tuple(file.text for file in self._file.family.values())
        return (
            str(self._source) if not isinstance(self._source, Header) else self._source,
            texts,
            repr(self.options),
            self.spaces,
        )

    @property
    def is_network(self) -> bool:
        return not self._chooser and headers.label_of(self._source) == network.NAME

    def header(self, game: Header | None, spec: Spec | None = None) -> Header:
        """Finds it for that game, and checks the options, and that it would not peek.

        Nothing is compiled, unless a policy in Python needs the spaces of a header, and `spec` is not given.
        """
        if not self._chooser:
            header = headers.find_policy(self._file or cast(headers.Named, self._source), game, self.options)
            if game:
                peeking.check_policy(header, game)
            return self._fitted(header, game, spec) if game and self.is_network else header
        if self.options:
            raise ValueError(f"a policy in Python has no options, so it cannot take {min(self.options)!r}")
        assert game
        return translated.policy(self._chooser, *_spaces_of(game, spec), self._weight_count())

    def _fitted(self, header: Header, game: Header, spec: Spec | None) -> Fitted:
        spaces = Spaces.of(game.name, *_spaces_of(game, spec))
        if self.spaces not in (None, spaces):
            raise ValueError(f"the network was trained for {self.spaces}, but {game.name} has {spaces}")
        self._played = spaces
        return Fitted.of(header, spaces)

    def to_torch(self) -> "Network":
        """Gives a copy of a network as a `torch.nn.Module`, on the CPU.

        `module(boards, legal)` gives the logits or the means, and the values. With memory, it takes the last
        step's memory after those, or None at first, and gives the new one too.
        """
        if not (self.is_network and (spaces := self.spaces or self._played) and self.parameters is not None):
            raise ValueError("only a network that has been trained, or has played, can become a module")
        from vecsim.network.module import Network  # which imports torch

        return Network(
            Shape.of(spaces, self.header(None).options),
            np.asarray(devices.on_host(self.parameters), np.float32),
        )

    def _weight_count(self) -> int:
        if self.parameters is None:
            return 0
        shape = devices.device_of(self.parameters).arrays.asarray("parameters", self.parameters).shape
        if len(shape) not in (1, 2):
            raise ValueError(f"parameters must have shape (count,) or (num_games, count), not {shape}")
        return int(shape[-1])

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
        parameters, spaces = devices.on_host(self.parameters), self.spaces or self._played
        weights.write(path, headers.label_of(self.source), self.options, parameters, spaces)

    @classmethod
    def load(
        cls,
        path: File,
        *,
        source: headers.PolicySource | None = None,
        options: headers.Options | None = None,
    ) -> Self:
        """Reads a policy that `save` wrote.

        Args:
            path: the file.
            source: the code of a policy of your own, which a file never holds.
            options: values that take the place of the saved ones.
        """
        source, saved_options, parameters, spaces = weights.read(path, source)
        policy = cls(source, parameters=parameters, options={**saved_options, **(options or {})})
        policy.spaces = spaces
        return policy


def _spaces_of(game: Header, spec: Spec | None) -> tuple[Values, Values]:
    described = (spec and spec.plain) or game.description or describe_on_host(game)[0]
    return described.board, described.action


def as_policy(policy: Policy | headers.Named) -> Policy:
    if hasattr(policy, "player_for"):
        raise TypeError("a search cannot play inside the kernel; call `sim.step(search.run().actions)`")
    if callable(policy):
        raise TypeError(
            f"a policy must be a name, a path or a Policy, not {policy!r}; "
            "to compile a function `choose(board, legal, weights, random)`, give `vecsim.Policy(choose)`"
        )
    return policy if isinstance(policy, Policy) else Policy(policy)
