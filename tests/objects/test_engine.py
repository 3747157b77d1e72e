"""All that the engine does with a game also works when that has objects."""

import collections
import contextlib
import enum
import json
import pickle
import random
import runpy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from helpers import ROOT, host
from objects.cards import Card, Hoard, Pile

import vecsim
from vecsim.checker import advice, check_game
from vecsim.compiler import headers

pytestmark = pytest.mark.unoptimised


def boards_after(sim, steps):
    sim.run(steps)
    return host(sim.boards).tolist()


def test_results_depend_neither_on_the_device_nor_on_the_room(device):
    small, large = (
        vecsim.Simulator(Pile, 200, device=device),
        vecsim.Simulator(Pile, 200, device="cpu", heap_bytes=9000),
    )
    assert boards_after(small, 50) == boards_after(large, 50)
    assert small.history.totals.count == large.history.totals.count > 1000


def test_saved_pickled_and_copied_games_go_on_alike(device, tmp_path):
    sim = vecsim.Simulator(Pile, 40, device=device)
    sim.run(3)
    sim.save(tmp_path / "pile.npz")
    others = [vecsim.load(tmp_path / "pile.npz", game=Pile, device="cpu"), pickle.loads(pickle.dumps(sim))]
    for place in (device, "cpu"):
        others.append(vecsim.Simulator(Pile, 40, device=place, seed=5))
        others[-1].copy_games(np.arange(40), source=sim)
    ranks = [
        [[card.rank for card in game.cards] for game in each.instances(range(40))] for each in (sim, *others)
    ]
    assert ranks == [ranks[0]] * 5
    assert boards_after(sim, 20) == boards_after(others[0], 20) == boards_after(others[1], 20)


def test_a_copy_shares_nothing_with_its_original(device):
    sim = vecsim.Simulator(Pile, 2, device=device, options={"refills": 0.0})
    sim.copy_games(0, 1)
    sim.step([0, 1])
    one, other = ([card.rank for card in game.cards] for game in sim.instances([0, 1]))
    assert (len(one), one[:5]) == (6, other)


def test_positions_are_pythons_own_objects(device):
    sim = vecsim.Simulator(Pile, 3, device=device)
    assert [len(cards) for cards in sim.positions()["cards"]] == [7] * 3
    sim.set_positions({"cards": [[Card(3), Card(700)]], "turn": [1]}, rows=[1])
    assert host(sim.boards)[:, 0].tolist() == [7, 2, 7]
    assert [card.rank for card in sim.instances([1])[0].cards] == [3, 700]
    with pytest.raises(ValueError, match="`cards` is compiled for the values that the rules give it"):
        sim.set_positions({"cards": [["ace"]]}, rows=[0])


def test_a_member_of_an_int_enum_comes_back_from_a_position():
    rank = enum.IntEnum("Rank", "JACK QUEEN KING")

    class Burning(Pile):
        def reset(self, random):
            super().reset(random)
            self.deck = list(rank)
            random.shuffle(self.deck)
            self.burnt = self.deck.pop()

    sim = vecsim.Simulator(Burning, 2, device="cpu")
    sim.set_positions(sim.positions() | {"burnt": np.array([3, 1])})
    assert [game.burnt.name for game in sim.instances([0, 1])] == ["KING", "JACK"]


def test_a_set_and_a_deque_that_need_no_arena_are_pythons_own_on_the_host():
    class Fixed(vecsim.Game):
        observation_space, action_space = spaces.Discrete(1), spaces.Discrete(4)

        def reset(self, random):
            self.mines = {(0, place := int(random.integers(4)))}
            self.body = collections.deque([(place, 1)], 2)

        def step(self, action, random):
            return int((0, action) in self.mines) + self.body[0][0], True

        def observe(self):
            return 0

    (game,) = (sim := vecsim.Simulator(Fixed, 1, device="cpu")).instances([0])
    assert not sim.header.has_arena
    assert (type(game.body), game.body.maxlen, game.mines) == (collections.deque, 2, {(0, game.body[0][0])})
    assert "agreed" in vecsim.check_game(Fixed, num_games=1, steps=9, device="cpu")


def test_a_damaged_snapshot_is_refused_or_harmless():
    sim, choices, refused = vecsim.Simulator(Pile, 1, device="cpu"), random.Random(0), 0
    sim.run(3)
    saved = sim.snapshot()
    name = next(name for name in saved.arrays if name.endswith("objects"))
    document = json.loads(saved.arrays[name][0])
    for _ in range(100):
        holder = damaged = json.loads(json.dumps(document))
        while True:
            key = choices.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], list | dict) or not holder[key] or choices.random() < 0.2:
                break
            holder = holder[key]
        holder[key] = choices.choice(
            [0, 1, -1, 5, 2**40, None, "list", "Card", [], ["object", 0], ["object", 3], 1.5]
        )
        saved.arrays[name] = np.array([json.dumps(damaged).encode()])
        try:
            sim.restore(saved)
        except ValueError:
            refused += 1
            continue
        with contextlib.suppress(LookupError, ValueError, RuntimeError, MemoryError):
            sim.run(8)
    assert 50 < refused < 100


def test_a_search_finds_the_winning_move(device):
    sim = vecsim.Simulator(Pile, 64, device=device, options={"refills": 0.01})
    before = sim.snapshot().arrays

    def network(boards, legal):
        return np.zeros((64, 2), np.float32), np.zeros(64, np.float32)

    assert (
        host(vecsim.Search(sim, network, simulations=200).run().actions).mean() < 0.1
    )  # Taking one leaves six.
    assert host(sim.choose(vecsim.Policy("mcts", options={"simulations": 300}))).mean() < 0.1
    np.testing.assert_equal(sim.snapshot().arrays, before)


def test_garbage_takes_no_room_for_long(device):
    sim = vecsim.Simulator(Hoard, 2, device=device, array="numpy")
    for _ in range(3000):
        sim.step([0, 0])
    assert sim.boards.tolist() == [[5], [5]]
    assert sim.batch.games.arenas.sizes().max() <= 2048


def test_a_whole_batch_may_grow_in_step_long_after_the_trial(device):
    class Diary(Hoard):
        def reset(self, random):
            self.twin = []

        def step(self, action, random):
            self.kept += [len(self.kept) + 0.5] * 8
            self.twin += self.kept[-8:]
            return 0, False

    sim = vecsim.Simulator(Diary, 1024, device=device, array="numpy")
    for _ in range(400):
        sim.step(np.zeros(1024, int))
    assert (sim.boards == 3200).all()


def test_a_state_may_take_a_megabyte(device):
    sim = vecsim.Simulator(Hoard, 2, device=device, array="numpy")
    for _ in range(18):
        sim.step([1, 2])
    assert (sim.boards.tolist(), sim.rewards.tolist()) == ([[90_000], [0]], [0, 900])
    assert sim.batch.games.arenas.tops()[0] > 2**20


@pytest.mark.parametrize(
    ("action", "kind", "text"),
    [
        (3, RecursionError, "self.descend"),
        (4, RuntimeError, "while action == 4"),
        (5, (MemoryError, RuntimeError), "cards.py"),
        pytest.param(6, MemoryError, "1 GB", marks=pytest.mark.slow),
    ],
)
def test_no_handler_catches_a_limit_and_no_other_game_is_harmed(action, kind, text, device):
    sim = vecsim.Simulator(Hoard, 2, device=device, array="numpy")
    with pytest.raises(kind, match=text):
        sim.step([0, action])
    assert sim.instances([0])[0].kept[0].itself[0].rank == 0
    sim.reset(seed=1)
    sim.step([0, 0])
    assert sim.boards.tolist() == [[1], [1]]


def test_a_batch_that_is_too_large_is_refused(device):
    with pytest.raises(MemoryError, match="1,048,576 bytes of objects each"):
        vecsim.Simulator(Hoard, 2**20, device=device, heap_bytes=2**20)


def test_check_compares_objects_and_tells_of_the_arena():
    report = check_game(Pile, num_games=4, steps=40, device="cpu")
    assert "agreed" in report
    assert "a game's arena held up to" in report
    assert any("Card(9)" in each or "Card(int" in each for each in advice(headers.find_game(Pile)))


def test_attributes_of_environments_are_read_set_and_changed_by_calls(device):
    envs = vecsim.make_vec("Blackjack-v1", 3, device=device)
    plain = gymnasium.make_vec("Blackjack-v1", 3, vectorization_mode="sync")
    for each in (envs, plain):
        each.reset(seed=0)
    assert envs.get_attr("player") == plain.get_attr("player")
    envs.set_attr("player", [[2, 3], [10, 10, 1], [1]])
    for env, hand in zip(plain.envs, [[2, 3], [10, 10, 1], [1]], strict=True):
        env.unwrapped.player = hand
    np.testing.assert_equal(*(each.step(np.array([1, 0, 1]))[:3] for each in (envs, plain)))

    envs = vecsim.make_vec(
        runpy.run_path(str(ROOT / "examples" / "queueing.py"))["Queueing"], 2, device=device
    )
    envs.reset(seed=0)
    envs.step(np.array([0, 0]))
    before = [len(events) for events in envs.get_attr("events")]
    envs.call("step", 2)
    assert [len(servers[2].queue) for servers in envs.get_attr("servers")] == [1, 1]
    assert [len(events) for events in envs.get_attr("events")] != before


def test_a_count_of_episodes_needs_persistent_as_it_does_without_objects():
    class Counting(Pile):
        persistent, games = None, 0

        def reset(self, random):
            self.games += 1
            super().reset(random)

    with pytest.raises(vecsim.TranslationError, match=r"(?s)persistent.*self.games \+= 1"):
        headers.find_game(Counting)


def test_what_only_reads_the_state_cannot_change_an_object():
    class Meddling(Pile):
        def observe(self, player):
            self.cards[0].rank = 1
            return [0, 0]

    with pytest.raises(RuntimeError, match=r"(?s)only in `reset` and `step`.*rank = 1"):
        vecsim.Simulator(Meddling, 1, device="cpu")


def test_a_stored_game_with_objects_goes_on(device):
    game = ROOT / "tests" / "stored" / "bazaar.py"
    loaded = vecsim.load(game.with_name("snapshot-4-bazaar.py.npz"), game=game, device=device)
    fresh = vecsim.Simulator(game, 3, seed=5, device=device)
    assert boards_after(loaded, 40) == boards_after(fresh, 60)
    assert loaded.history.totals == fresh.history.totals


def test_check_follows_objects_of_init_that_change_places():
    class Swapping(Pile):
        def __init__(self):
            super().__init__()
            self.top, self.under = Card(1), Card(2)

        def step(self, action, random):
            self.top.rank += 1
            self.top, self.under = self.under, self.top if action else Card(self.top.rank)
            return super().step(action, random)

    assert "agreed" in check_game(Swapping, num_games=2, steps=40, device="cpu")


@pytest.mark.slow
def test_an_evaluation_of_many_games_stays_within_its_arrays(sanitizing):
    """A batch first tries a few games to size its arenas, and starts those afresh several times."""
    line = "-m vecsim eval Blackjack-v1 --device cpu --episodes 1000 --games 500 --json"
    result = json.loads(subprocess.check_output([sys.executable, *line.split()], env=sanitizing))
    assert result["mean"] == pytest.approx(-0.39, abs=0.1)  # as gymnasium's own gives with random play
