"""Gives every kernel the worst input that can reach it. test_sanitizers.py runs this under each checker.

python tests/kernels/hostile.py DEVICE PART, where a part is a game,
`largest`, `opponent`, `opponents`, `network` or `statistics`.
"""

import contextlib
import dataclasses
import re
import sys
from pathlib import Path

import numpy as np

from vecsim import Policy, Search, Simulator, stats, train
from vecsim.backends import devices
from vecsim.engine.memory.actions import ActionInput
from vecsim.engine.memory.games import Games

HEADERS = Path(__file__).parents[1] / "headers"
GAMES = 133  # tiles and warps, both whole and in part
SEARCH = Policy("mcts", options={"simulations": 20})
AGENTS = {
    "2048": Policy("ntuple", options={"coherence": 1}),
    "tetris": "dt10",
    "go": SEARCH,
    str(HEADERS / "market.h"): SEARCH,
}
SEARCHED = {"2048": 50, "go": 20, "chess": 20}  # with chance, and with a Memory and more moves than edges
# These declare no `is_sound`, so their own rules would overflow on forged words.
TRUSTING = ("dials", "forage", "kuhn_three", "lander", "market")

device, part = sys.argv[1:]
rng, xp = np.random.default_rng(0), devices.open_device(device).xp
if xp is not np:
    xp.cuda.set_allocator(None)  # a pool would hide the ends of arrays


# Actions and rows in host memory then reach the kernel as those on a GPU do.
ActionInput._check_range = lambda self, actions: None
Games.checked = lambda self, name, rows, are_targets=False: np.asarray(rows)


def play(sim):
    shape, action = sim.random_actions().shape, sim.spec.action
    for dtype in (
        np.int8,
        np.uint16,
        np.int32,
        np.int64,
        *[np.float16, np.float32, np.float64] * action.is_box,
    ):
        wild = rng.integers(256, size=(2 * GAMES, *shape[1:], np.dtype(dtype).itemsize), dtype=np.uint8)
        sim.step(xp.asarray(wild.view(dtype)[..., 0])[::-2])
        sim.step(xp.asarray(rng.integers(-2, (sim.num_actions or 7) + 2, shape)))
    sim.run(40)
    sim.reset(mask=rng.random(GAMES) < 0.1)
    sim.copy_games(rng.integers(GAMES, size=GAMES))
    with contextlib.suppress(ValueError):
        sim.copy_games(*xp.asarray(rng.integers(-GAMES, 2 * GAMES, (2, GAMES))))
        sim.backend.wait()


def set_damaged(sim):
    """One value of a position is that of another game, or any at all."""
    fields = sim.positions()
    for row in range(GAMES):
        position = {name: values[[row]] for name, values in fields.items()}
        name = rng.choice([*fields.keys() & {"boards"}, *fields])
        own, others = position[name], fields[name]
        wild = rng.integers(-(2**31), 2**31) >> rng.integers(32)
        if own.dtype.kind == "U":  # its characters, of which 0 ends it
            own, others, wild = own.view(np.uint32), others.view(np.uint32), wild % 256
        own.flat[rng.integers(own.size)] = rng.choice(others.ravel()) if row % 2 else wild.astype(own.dtype)
        with contextlib.suppress(ValueError):
            sim.set_positions(position, [row])


def restore_damaged(sim, saved):
    """A bit or a word is wrong in every game, and all else is noise. Games that are refused are mended."""
    arrays = {name: array.copy() for name, array in saved.arrays.items()}
    slots = [name for name in arrays if name.startswith("slot_")]
    for name in arrays.keys() - slots:
        arrays[name].view(np.uint8)[...] = rng.integers(256, size=arrays[name].view(np.uint8).shape)
    words = np.hstack([arrays[name] for name in slots])
    noise = np.where(
        rng.random(GAMES) < 0.5, 1 << rng.integers(32, size=GAMES), rng.integers(2**32, size=GAMES)
    )
    words[np.arange(GAMES), rng.integers(words.shape[1], size=GAMES)] ^= noise.astype(np.uint32)
    arrays |= zip(
        slots, np.hsplit(words, np.cumsum([arrays[name].shape[1] for name in slots[:-1]])), strict=True
    )
    for refused in range(GAMES):
        try:
            sim.restore(dataclasses.replace(saved, arrays=arrays))
            return GAMES - refused
        except ValueError as error:
            game = int(re.search(r"game (\d+) is in a state", str(error))[1])
            for name in slots:
                arrays[name][game] = saved.arrays[name][game]
    return 0


def search(sim, simulations):
    """With any bits for the network's answers."""

    def network(boards, legal):
        wild = xp.asarray(
            rng.integers(2**16, size=(GAMES, sim.num_actions + 1), dtype=np.uint16).view(np.float16)
        )
        return wild[:, 1:], wild[:, 0]

    sim.step(Search(sim, network, simulations=simulations, decisive=part != "2048").run().actions)


def redrawn(parameter):
    """For each game, with zeros among them, and a table of another length."""
    shape = (GAMES, *[rng.integers(1, 4)] * parameter.is_table, *parameter.shape)
    return rng.integers(2 if parameter.dtype == bool else 5, size=shape)


if part == "statistics":
    stats.nearest(xp.asarray(rng.random((1001, 33), np.float32)), xp.asarray(rng.random((3, 33), np.float32)))
    stats.minmax(xp.asarray(rng.random(300_003))[1:])
    stats.repetition(xp.asarray(rng.integers(-(2**63), 2**63, size=(7, 300)) >> 61), 5)
    scores = xp.asarray(rng.integers(-(2**31), 2**31, 10_007, np.int32))
    stats.Recorder().record(scores, xp.asarray(rng.random(10_007) < 0.3), reset=True)
    stats.evaluate(HEADERS / "recall.h", "random", 100, 33, device=device, keep_boards=True, quiet=True)
elif part == "network":
    for game, memory in (("tic_tac_toe", False), (HEADERS / "forage.h", True), (HEADERS / "lander.h", False)):
        odd = {"num_games": GAMES, "horizon": 7, "minibatches": 3, "epochs": 2}
        agent, _ = train(game, steps=21, width=32, memory=memory, device=device, quiet=True, **odd)
        wild = rng.integers(2**32, size=agent.parameters.shape, dtype=np.uint32).view(np.float32)
        sim = Simulator(game, GAMES, device=device)
        sim.run(20, agent.replace(parameters=wild))
        if game == "tic_tac_toe":
            sim.step(Search(sim, agent.replace(parameters=wild), simulations=9).run().actions)
else:
    keywords = {"game": part}
    if part == "largest":
        keywords = {
            "game": HEADERS / "limits.h",
            "options": {"seats": 9, "values": 5001, "choices": 4673, "words": 300},
        }
    if part == "opponents":
        keywords = {"game": HEADERS / "forage.h", "opponent": "random", "options": {"animals": 9}}
    if part == "opponent":
        keywords = {"game": HEADERS / "coins.h", "opponent": SEARCH, "autoreset": "next_step"}
    sim = Simulator(**keywords, num_games=GAMES, device=device, keep_actions=3, history_rows=5)
    play(sim)
    if "set_position(" in sim.header.code:
        set_damaged(sim)
        play(sim)
    if part in SEARCHED:
        search(sim, SEARCHED[part])
    for _ in range(4):
        sim.run(0, AGENTS.get(part, "random"))
        if Path(keywords["game"]).stem in TRUSTING:
            sim.restore(sim.snapshot())
        else:
            assert restore_damaged(sim, sim.snapshot()) > 0
        sim.parameters.update({parameter.name: redrawn(parameter) for parameter in sim.spec.parameters})
        for player in range(sim.num_players * sim.spec.has_views):
            sim.observe(player)
        sim.run(2, AGENTS.get(part, "random"))
        sim.run(5)
        play(sim)
print("survived")
