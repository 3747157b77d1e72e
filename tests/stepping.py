"""One step of a Python game from each of many positions, in the arrays that a simulator would show."""

import copy
from types import SimpleNamespace

import numpy as np

from vecsim.envs.common import EnvSimulator


def rows(positions):
    """From a list of dicts to a dict of arrays with a row per game, as `set_positions` takes them."""
    return {name: np.array([position[name] for position in positions]) for name in positions[0]}


def look(game):
    """What the mover, or everyone who moves, sees and may do; and `views`, what each player sees."""
    views = [game.observe(p) for p in range(game.players)] if game.players > 1 else [game.observe()]
    views = np.array(views, game.observation_space.dtype)
    mover = game.mover() if hasattr(game, "mover") else 0
    seen = {"views": views, "players": mover, "boards": views if game.simultaneous else views[mover]}
    return seen | ({"legal": game.legal()} if hasattr(game, "legal") else {})


def plain(game, positions, actions, parameters=None):
    """`before` and `after` hold what `look` gives, also after an episode's last step."""
    random, before, after, results = np.random.default_rng(0), [], [], []
    for index, action in enumerate(actions):
        one = copy.copy(game)
        vars(one).update(parameters or {})
        for name, values in positions.items():
            assert hasattr(one, name)
            value = values[index]
            setattr(one, name, value.astype(getattr(one, name).dtype) if value.ndim else value.item())
        before.append(look(one))
        reward, terminated = one.step(action if np.ndim(action) else int(action), random)
        after.append(look(one))
        measures = one.measures() if hasattr(one, "measures") else {}
        results.append({"rewards": reward, "terminated": terminated, **measures})
    before, after = SimpleNamespace(**rows(before)), SimpleNamespace(**rows(after))
    return SimpleNamespace(before=before, after=after, **rows(results))


def compiled(game, positions, actions, parameters=None, *, device):
    """The same from a simulator, whose measures are 0 unless the episode has ended."""
    sim = EnvSimulator(
        game, len(actions), device=device, array="numpy", autoreset="disabled", parameters=parameters
    )

    def seen():
        shown = {name: copy.copy(getattr(sim, name)) for name in ("boards", "players", "legal")}
        views = [sim.observe(player) for player in range(game.players)] if game.hidden else [sim.boards]
        return SimpleNamespace(views=np.stack(views, axis=1), **shown)

    sim.set_positions(positions)
    before = seen()
    sim.step(actions)
    results = {"rewards": sim.rewards, "terminated": sim.terminated, **sim.measures_by_env()}
    return SimpleNamespace(before=before, after=seen(), **results)
