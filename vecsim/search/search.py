"""The public face of the search."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import Array
from vecsim.engine.batch import Batch
from vecsim.engine.players.policy import Policy
from vecsim.engine.simulator import Simulator
from vecsim.search.settings import Settings
from vecsim.search.trees import Found, Network, Trees


class Search:
    """A tree search in every game of a simulator, guided by a network.

    The tree plays by the game's own rules and parameters, so a player may move twice in a row, `max_turns`
    applies, and a repeated board counts whether it stood in the real game or on the way down. An error in
    Python rules raises, but does not stop the real game. If two players each have a reward, the search plays
    for half the difference. Values are scaled to each node's own range, and may be as large as 10^28.

    Each simulation draws its own chance. Each outcome gets its own node, so the search can plan on what it
    will have seen, and a move's value is the mean over its draws. Many outcomes make for shallow trees.
    If every draw is new, as with Gaussian noise, the search looks only one move ahead.

    Both methods follow the library mctx and its defaults, and with `noise=0` give the same visits at the
    root. The noise depends on the episode and the move, so searching a position twice gives the same result.
    Given the same answers from the network, the result has the same bits on every device and in any batch.

    Trees that cannot fit the device raise a `MemoryError` before anything is allocated.

    Args:
        sim: its games must have `Discrete` actions, no hidden information, and one player or two in turns.
        network: a function from `(boards, legal)` to `(logits, values)`, or an agent that `vecsim.train` has
            made without memory. The arguments are like the simulator's arrays of those names, and the next
            call overwrites them. The results are floats of any width, of shape (N, actions) and (N,) or
            (N, 1), and are read in place. Logits need not be masked or normalised. A value is the sum of the
            rewards to come, for the player to move. Where a path has ended, the network sees the final board
            with every action legal, and its answer is ignored. torch's gradients are off, and moving the
            simulator's games from within the call raises.
        simulations: how many paths each game tries, up to 65,000. Each is one launch and one call of the
            network.
        method: "gumbel", which improves on the network even with few simulations, or AlphaZero's "puct",
            which needs hundreds.
        noise: scales the exploration at the root. With 0 there is none, and the search is deterministic.
        discount: multiplies later rewards, once for each move.
        considered: how many of the root's moves "gumbel" draws and compares, up to 1,024.
        exploration: the weight of the network's priors in "puct".
        alpha: the concentration of the Dirichlet noise in "puct". That noise makes up `noise / 4` of the
            root's priors, and `noise` is also the temperature at which the move is drawn.
        seed: decides the chance within the trees and, with the simulator's seed, the noise.
        decisive: only for games that are won or lost. Each new node tries all its moves, and if one ends the
            game with a reward for the mover and no chance, the node is worth that, whatever the network
            thinks. Each move costs a step, and a copy of the game's `Memory` if it has one.
        hidden: False says that the game hides nothing, for a game in Python that does not state `hidden`
            and is not yours to edit. By default such a game is first tested for a secret, unless it is built
            in. The test is seeded, takes about half a second for a small game, and is remembered within the
            process. It uses the first game's present parameters, and for `mcts` also the defaults.
    """

    def __init__(
        self,
        sim: Simulator,
        network: Network | Policy,
        *,
        simulations: int,
        method: str = "gumbel",
        noise: float = 1.0,
        discount: float = 1.0,
        considered: int = 16,
        exploration: float = 1.25,
        alpha: float = 0.3,
        seed: int = 0,
        decisive: bool = False,
        hidden: bool | None = None,
    ) -> None:
        if not isinstance(sim, Simulator):
            raise TypeError(f"sim must be a Simulator, not {type(sim).__name__}")
        if not (callable(network) or isinstance(network, Policy)):
            raise TypeError(
                f"network must be a function of (boards, legal) or an agent, not {type(network).__name__}"
            )
        self.simulator, self.network = sim, network
        self._settings = Settings(
            simulations, method, noise, discount, considered, exploration, alpha, seed, decisive, hidden
        )
        self._trees = Trees(sim.batch, sim.batch, self._settings)
        if isinstance(network, Policy):
            self._trees.own_network(network)

    def run(self) -> Found:
        """Searches from where the games stand, and moves none. On a GPU it neither waits nor allocates."""
        return self._trees.grow(self.network)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_trees"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._trees = Trees(self.simulator.batch, self.simulator.batch, self._settings)

    # These three make it a player, for `evaluate`, `tournament` and `opponent=`.

    @property
    def keywords(self) -> dict[str, Any]:
        sim = self.simulator
        array = type(sim.legal).__module__.partition(".")[0]
        return {
            "device": sim.device,
            "array": array,
            "options": sim.header.options,
            **sim.batch.config.observation.arguments,
        }

    def changed_parameters(self) -> dict[str, tuple[NDArray[Any], bool]]:
        parameters = self.simulator.parameters
        return {
            name: (values, parameters.is_per_game(name))
            for name, values in parameters.read().items()
            if not np.array_equal(values, self.simulator.batch.default_parameters[name])
        }

    def player_for(self, batch: Batch) -> Callable[[], Array]:
        own = self.simulator.batch
        if (made := _described(own)) != (wanted := _described(batch)):
            raise ValueError(f"the search was made for {made}, so it cannot play {wanted}")
        trees = Trees(batch, own, self._settings)
        return lambda: trees.grow(self.network).actions


def _described(batch: Batch) -> str:
    spec = batch.spec.plain
    return f"{spec.name} with boards of {spec.shape} and {spec.actions:,} actions on {batch.backend.name}"
