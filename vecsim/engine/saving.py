"""From a simulator to a snapshot, and back."""

from typing import TYPE_CHECKING

import numpy as np

from vecsim import checks
from vecsim.engine.policy import Notes, Policy
from vecsim.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from vecsim.engine.simulator import Simulator


def take(sim: "Simulator") -> Snapshot:
    backend, last = sim._backend, sim._last_player
    arrays = {name: backend.fetch(array) for name, array in sim._device_arrays().items() if array.size}
    if isinstance(last, Policy):
        runner = sim._runner(last)
        last = Notes(runner.player, backend.fetch(runner.equipment.notes))
    return Snapshot(
        arguments=sim._arguments | {"opponent": sim._opponent and sim._opponent.on_host()},
        rules=sim._facts.version,
        arrays={"games": sim._games.read(), **arrays, **({"policy_memory": last.memory} if last else {})},
        history=sim.history.since(0),
        learned={
            name: backend.fetch(backend.adopt("parameters", policy.parameters))
            for name, policy in sim._named_policies.items()
            if policy.parameters is not None
        },
        player=last.player if last else None,
    )


def restore(sim: "Simulator", saved: Snapshot) -> None:
    """Into a new simulator, made with the snapshot's arguments. If this raises, that is unfit for use."""
    name, arrays = sim._game.name, saved.arrays
    if saved.rules != sim._facts.version:
        raise ValueError(
            f"the snapshot is of version {saved.rules} of {name}'s rules, and these are version "
            f"{sim._facts.version}: load it with the vecsim or the header that saved it"
        )
    try:
        checks.like("games", arrays["games"], np.int32, sim._games.shape)
        sim._games.write(arrays["games"])
        for part, array in sim._device_arrays().items():
            if array.size:
                checks.like(part, arrays[part], array.dtype, array.shape)
                sim._backend.write(array, arrays[part])
        if saved.player:
            sim._last_player = Notes(saved.player, arrays["policy_memory"])
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the snapshot is damaged, or is not of this {name} ({error})") from None
    sim._ledger.restore(saved.history.head, saved.history.fields)
    sim._named_policies = {source: Policy(source, parameters=own) for source, own in saved.learned.items()}
    sim._show_outputs()
