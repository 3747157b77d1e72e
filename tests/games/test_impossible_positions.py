"""The built-in games in Python refuse what cannot be, and take all that play reaches."""

import functools
import itertools

import numpy as np
import pytest
from helpers import PYTHON_GAMES, assert_same, everything

from vecsim import Simulator
from vecsim.games.kuhn_poker import KuhnPoker
from vecsim.games.leduc_poker import LeducPoker
from vecsim.games.mountain_car import MountainCar

pytestmark = pytest.mark.unoptimised


@functools.cache
def simulator(game, device):
    return Simulator(game, 200, device=device, array="numpy", autoreset="next_step")


def checkers(first, second):
    return [np.bincount(list(side), list(side.values()), 26).astype(int) for side in (first, second)]


def level(*rows):
    cells = [[" .$*@+??#".index(symbol) for symbol in row.ljust(10, "#")] for row in rows]
    return {"grid": np.pad(cells, ((1, 9 - len(rows)), (0, 0)), constant_values=8), "row": 1, "column": 1}


CAR = [({"x": -1.21}, "`x` must be from"), ({"x": 0.61}, "`x` must be from"), ({"speed": -0.071}, "`speed`")]
IMPOSSIBLE = {
    "acrobot": [({"spin_1": -12.6}, "4 pi"), ({"spin_2": 28.3}, "9 pi"), ({"angle_2": np.inf}, "finite")],
    "backgammon": [
        ({"checkers": checkers({6: 105}, {6: 105})}, "must have 15 checkers"),
        ({"checkers": checkers({6: 15}, {6: 14})}, "must have 15 checkers"),
        ({"checkers": checkers({6: 127, 5: 127, 4: 17}, {6: 15})}, "must have 15 checkers"),  # 15 in an int8
        ({"checkers": checkers({6: 16, 5: -1}, {6: 15})}, "negative"),
        ({"checkers": checkers({6: 15}, {6: 14, 19: 1})}, "on one point"),
        ({"checkers": checkers({0: 15}, {6: 15}), "player": 1}, "already won"),
        ({"player": 2}, "0 or 1"),
        ({"low": 0}, "dice"),
        ({"high": 7}, "dice"),
        ({"low": 4, "high": 3}, "dice"),
        ({"low": 3, "high": 4, "is_second_half": True}, "doubles"),
        ({"turns": -1}, "`turns`"),
        ({"turns": 502}, "`turns`"),
    ],
    "cartpole": [({"x": np.nan}, "`x` must be finite"), ({"spin": -np.inf}, "`spin` must be finite")],
    "kuhn_poker": [
        ({"card_1": 3}, "from 0 to 2"),
        ({"card_0": 1, "card_1": 1}, "same card"),
        ({"betting": 3}, "`betting`"),
    ],
    "hearts": [
        ({"leader": 4}, "from 0 to 3"),
        ({"hands": [[*range(13)]] * 4}, "each card must be in one hand"),
        ({"hands": [[*range(52)], [], [], []]}, "the sizes of `hands`"),
        ({"hands": [[*range(seat, 52, 4)] for seat in range(4)], "leader": 1}, "lead the two of clubs"),
        ({"lacks": np.ones((4, 4), bool)}, "holds a suit"),
        ({"taken": [1, 0, 0, 0]}, "share out the points"),
    ],
    "leduc_poker": [
        ({"public_card": -1}, "from 0 to 5"),
        ({"card_0": 2, "card_1": 0, "public_card": 2}, "twice"),
        ({"round": 2}, "0 or 1"),
        ({"round": 1, "betting": 0}, "`betting`"),
    ],
    "mountain_car": CAR,
    "mountain_car_continuous": CAR,
    "pendulum": [({"spin": 8.01}, "from -8 to 8"), ({"angle": np.nan}, "finite")],
    "sokoban": [
        (level("#@$.?"), "a cell must be one of"),
        (level("# $."), "0 players"),
        (level("#@$.@"), "2 players"),
        (level(" @$."), "not walled in"),
        (level("#@$$."), "has 2 and 1"),
        (level("# @$.") | {"misplaced": 1}, "must be the player's"),
        (level("#@$.") | {"misplaced": 2}, "`misplaced`"),
    ],
    "spread": [({"landmarks": [[0, 0], [0, 0], [0, np.nan]]}, "`landmarks` must be finite")],
}


@pytest.mark.parametrize("game", PYTHON_GAMES)
def test_an_impossible_position_is_refused_with_its_row_and_changes_nothing(game, device):
    sim = simulator(game, device)
    sim.reset(seed=0)
    sound, before = sim.positions(), everything(sim)
    for changes, reason in IMPOSSIBLE[game]:
        fields = {name: [values[0], *[changes.get(name, values[1])] * 2] for name, values in sound.items()}
        with pytest.raises(ValueError, match=rf"row 66 \(row 1 of the fields\) is impossible: .*{reason}"):
            sim.set_positions(fields, [3, 66, 5])
    sim.set_positions({}, [])
    assert_same(everything(sim) | sim.positions(), before | sound)


@pytest.mark.parametrize("game", PYTHON_GAMES)
def test_every_position_of_random_play_is_taken(game, device):
    """With `next_step`, these include the last position of each episode."""
    sim = simulator(game, device)
    other = Simulator(game, 200, device=device, array="numpy")
    sim.reset(seed=0)
    # Objects are slow to fetch, and the last position of a deal has no card to play.
    for steps in [1, 2, 18, 30] if game == "hearts" else [1] * 130:
        sim.run(steps)
        other.set_positions(fields := sim.positions())
        assert_same(other.positions(), fields)


@pytest.mark.parametrize(
    ("game", "parameter", "limits"),
    [
        ("acrobot", "torque", {"spin_1": 4 * np.pi, "spin_2": 9 * np.pi}),
        ("pendulum", "gravity", {"spin": 8}),
        ("mountain_car", "force", {"x": 1.2, "speed": 0.07}),
        ("mountain_car_continuous", "force", {"x": 1.2, "speed": 0.07}),
    ],
)
def test_a_position_at_the_limits_is_taken(game, parameter, limits, device):
    sim, reached = Simulator(game, 200, device=device, parameters={parameter: 30}), set()
    for _ in range(30):
        sim.run(1)
        sim.set_positions(fields := sim.positions())
        reached |= {name for name in limits if abs(fields[name]).max() == np.float32(limits[name])}
    assert reached == set(limits)


def bettings(game):
    """Yields the round and the betting at each node of the game's tree."""
    before = dict(vars(game))
    yield before.get("round", 0), game.betting
    for action in np.flatnonzero(game.legal() if hasattr(game, "legal") else (1, 1)).tolist():
        _, is_over = game.step(action, None)
        yield from [(vars(game).get("round", 0), game.betting)] if is_over else bettings(game)
        vars(game).update(before)


@pytest.mark.parametrize("rules", [KuhnPoker, LeducPoker])
def test_poker_takes_exactly_the_bettings_of_its_tree(rules):
    rounds = (0, 1) if rules is LeducPoker else (0,)
    tried = np.array(list(itertools.product(rounds, range(-2, 2**16 + 300))))
    fields = {"card_0": 0, "card_1": 1, "betting": tried[:, 1]}
    fields |= {"public_card": 2, "round": tried[:, 0]} if rules is LeducPoker else {}
    flaws = rules.flaws(**{name: np.broadcast_to(values, len(tried)) for name, values in fields.items()})
    is_refused = np.column_stack(list(flaws.values())).any(axis=1)
    assert set(map(tuple, tried[~is_refused].tolist())) == set(bettings(rules()))


def test_a_users_class_is_not_checked_and_keeps_its_own_names():
    class Wider(MountainCar):
        def flaws(self):
            raise AssertionError

    sim = Simulator(Wider, 1, device="cpu")
    sim.set_positions({"x": [5]})
    assert sim.positions()["x"].tolist() == [5]
    with pytest.raises(ValueError, match="impossible"):
        Simulator(MountainCar(), 1, device="cpu").set_positions({"x": [5]})
