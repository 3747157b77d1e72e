"""Records the episodes that a trainer ends from outside the rules. kernels/entries/cut.cpp is its peer."""

import numpy as np

from vecsim import checks
from vecsim.arrays import ArrayLike
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi

_Cuts = abi.job(done=abi.Integers, terminated=abi.Integers)


def cut(sim: Simulator, done: ArrayLike, terminated: ArrayLike) -> None:
    """Ends the episodes of some games, as if on the latest step. It does not wait.

    A game that has ended already, or has not moved yet, is left alone, so no episode is recorded twice.

    Args:
        sim: a simulator whose autoreset is "disabled".
        done: bool (N,). True for the games whose episodes end.
        terminated: bool (N,). False where such an episode counts as truncated.
    """
    batch, backend = sim.batch, sim.backend
    batch.check_may_move()
    job, kept = _Cuts(count=sim.num_games), []
    for name, given in {"done": done, "terminated": terminated}.items():
        flags = backend.arrays.kernel_view(name, given)
        checks.like(name, flags, np.bool_, (sim.num_games,))
        kept.append(backend.to_device(flags) if isinstance(flags, np.ndarray) else flags)
        getattr(job, name).point_at(kept[-1], backend.address(kept[-1]))
    batch.parameters.upload()
    batch.games.launch("cut", job)
    batch.buffers.refresh()
    batch.errors.check()
