"""The policy that replies to a learner's moves, inside the same launch."""

from vecsim.backends.base import Backend
from vecsim.compiler.headers import Header
from vecsim.engine.players.policy import Policy
from vecsim.engine.players.policy_buffers import PolicyBuffers
from vecsim.kernels import abi
from vecsim.storage.snapshot import SavedPolicy


class Opponent:
    def __init__(
        self, backend: Backend, policy: Policy, header: Header, facts: abi.PolicyFacts, games: int
    ) -> None:
        self._backend, self._header, self._games = backend, header, games
        self._seat(policy, facts)

    def make_room(self, facts: abi.PolicyFacts) -> None:
        """A Memory that holds a State starts blank if that has another size now."""
        if facts.memory_bytes != self.buffers.facts.memory_bytes:
            self._seat(Policy(self._header, parameters=self.buffers.parameters), facts)

    def _seat(self, policy: Policy, facts: abi.PolicyFacts) -> None:
        self.buffers = PolicyBuffers(self._backend, facts, self._games)
        self.buffers.use_parameters_of(policy)

    def write(self, saved: SavedPolicy) -> None:
        """It may have changed its parameters since, as it opened the games that a snapshot replaces."""
        if self.buffers.parameters is not None and saved.parameters is not None:
            self._backend.write(self.buffers.parameters, saved.parameters)

    def read(self) -> SavedPolicy:
        """The policy as it now plays."""
        parameters = self.buffers.parameters
        return SavedPolicy(
            self._header,
            self._header.options,
            None if parameters is None else self._backend.to_host(parameters),
        )
