"""`opponent=` as a list."""

import copy
import json
import pickle

import numpy as np
import pebbles
import pytest
from helpers import DUEL, FORAGE, HEADERS, assert_same, host, outputs, slow
from pebbles import Pebbles
from players import CHECKSUM, checksum, first_legal

import vecsim
from vecsim import Policy, Simulator, envs, stats
from vecsim.cli import main
from vecsim.engine.players import thinker

pytestmark = pytest.mark.unoptimised


def most(boards, legal):
    return host(legal).sum(axis=1) - 1


def at_most(board, legal, weights, random):
    assert weights[0] >= 1, "it must take a pebble"
    return min(int(weights[0]), int(board[0])) - 1


def taking(count):
    return Policy(at_most, parameters=[count])


def taking_on_host(count):
    return lambda boards, legal: np.minimum(count, host(boards)[:, 0]) - 1


def played_by_hand(count_for, seat, games, rounds):
    """Each episode's scores, from the learner's seat on. The learner takes one pebble."""
    sim, logs = Simulator(Pebbles, games, device="cpu"), [[] for _ in range(games)]
    while min(map(len, logs)) < rounds:
        seats = [(game + len(log)) % 3 if seat is None else seat for game, log in enumerate(logs)]
        counts = [
            1 if mover == own else count_for(mover, own)
            for mover, own in zip(sim.players, seats, strict=True)
        ]
        sim.step(np.minimum(counts, sim.boards[:, 0]) - 1)
        for game in np.flatnonzero(sim.terminated):
            logs[game].append(np.roll(sim.final_scores[game], -seats[game]))
    return np.array([log[:rounds] for log in logs]).swapaxes(0, 1).reshape(-1, 3)


@pytest.mark.parametrize(
    ("makers", "counts", "seat"),
    [
        ((taking, taking), (3, 2), None),
        slow((taking, taking), (3, 2), 1),
        ((taking_on_host, taking, taking_on_host), (1, 2, 3), None),
        slow((taking_on_host, taking_on_host), (2, 3), None),
        slow((taking, None, taking_on_host), (3, 0, 2), 1),
    ],
)
def test_each_seat_is_played_by_its_entry(device, makers, counts, seat):
    def count_for(mover, own):
        return counts[mover if len(counts) == 3 else (mover - own - 1) % 3]

    opponent = [make and make(count) for make, count in zip(makers, counts, strict=True)]
    keywords = {} if seat is None or None in makers else {"seat": seat}
    result = stats.evaluate(
        Pebbles, first_legal, 140, 70, opponent=opponent, device=device, quiet=True, **keywords
    )
    scores = played_by_hand(count_for, seat, 70, 2)
    assert result.scores.tolist() == scores[:, 0].tolist()
    seats = result.episode_seats
    for place, figures in result.opponents.items():
        ahead = np.full(140, place + 1) if len(counts) == 2 else (place - seats) % 3
        own = scores[np.arange(140), ahead][ahead > 0]
        assert (figures.episodes, figures.mean) == (len(own), pytest.approx(own.mean()))
    assert len(result.opponents) == len(counts) - (None in makers)
    assert f"opponent 0: mean {result.opponents[0].mean:.3f}" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "single", "listed"),
    [
        (Pebbles, "random", ["random", Policy("random")]),
        (FORAGE, "random", ["random", Policy("random")]),
        (FORAGE, CHECKSUM, [CHECKSUM, checksum]),
        (DUEL, "mcts:simulations=20", ["mcts:simulations=20", Policy("mcts", options={"simulations": 20})]),
    ],
)
def test_copies_of_one_opponent_play_as_it_does(device, monkeypatch, game, single, listed):
    monkeypatch.setattr(thinker, "_LEAST_CPU_MOVES", 0)
    sims = [Simulator(game, 70, opponent=opponent, device=device) for opponent in (single, listed)]
    assert bool(sims[1].batch.thinker) == (game == DUEL)
    for sim in sims:
        sim.run(15)
        sim.step(sim.random_actions())
    assert_same(*map(outputs, sims))


@pytest.mark.slow
def test_a_compiled_entry_has_the_same_chance_beside_a_function(device):
    sims = [
        Simulator(FORAGE, 70, opponent=["random", other], device=device) for other in (CHECKSUM, checksum)
    ]
    for sim in sims:
        sim.run(15)
    assert_same(*map(outputs, sims))


@pytest.mark.slow
def test_a_search_sits_beside_a_policy(device):
    def network(boards, legal):
        return legal * 0.0, boards[:, 0] * 0.0

    search = vecsim.Search(Simulator(DUEL, 1, device=device), network, simulations=8)
    for seat, single in enumerate((search, "random")):
        keywords = {"episodes": 70, "seat": seat, "device": device, "quiet": True}
        results = [stats.evaluate(DUEL, opponent=each, **keywords) for each in (single, ["random", search])]
        assert_same(*({"scores": result.scores, "lengths": result.lengths} for result in results))


@pytest.mark.slow
@pytest.mark.parametrize("make", [taking, taking_on_host])
def test_a_list_plays_on_after_the_game_is_widened(device, make):
    sim = Simulator(Pebbles, 1, opponent=[taking(1), make(2)], seat=0, device=device)
    narrow = sim.header
    with pytest.raises(OverflowError):  # No board can show it, but that is found only after the widening.
        sim.set_positions({"heap": [5], "turn": [0], "spilt": [-(2**40)]})
    assert sim.header is not narrow
    sim.set_positions({"heap": [20], "turn": [1], "spilt": [0]})
    sim.collect(2, taking(1))
    assert sim.positions()["heap"].tolist() == [20 - 3 - 2 * 4]


class Counter:
    """Counts its moves in each game's episode."""

    def __init__(self, games):
        self.moves, self.seats = np.zeros(games, int), set()

    def __call__(self, boards, legal, players, begun, active):
        self.moves = np.where(host(begun), 0, self.moves) + host(active)
        self.seats |= set(host(players)[host(active)].tolist())
        return first_legal(boards, legal)


def test_each_function_gets_cues_of_its_own_also_after_a_copy(device):
    sim = Simulator(Pebbles, 40, opponent=[Counter(40), taking(1), Counter(40)], seat=1, device=device)
    for step in range(12):
        sim = copy.deepcopy(sim) if step % 4 == 1 else sim
        sim.step(np.zeros(40, int))
        before, _, after = (saved.player for saved in sim.snapshot().opponent)
        turns = host(sim.turns)
        assert before.moves.tolist() == (turns + 1).tolist()
        assert after.moves[turns > 0].tolist() == turns[turns > 0].tolist()
    assert (before.seats, after.seats) == ({0}, {2})


@pytest.mark.parametrize("second", [taking(2), slow(most)], ids=["compiled", "function"])
def test_files_and_pickles_go_on_bit_for_bit(device, tmp_path, second):
    sim = Simulator(Pebbles, 70, opponent=(taking(3), second), device=device)
    sim.run(3)
    sim.save(path := tmp_path / "a.npz")
    loaded = vecsim.load(path, game=Pebbles, opponent=[taking(1), second], device=device)
    for other in (loaded, pickle.loads(pickle.dumps(sim)), sim):
        other.run(9)
        assert_same(outputs(other), outputs(loaded))
    for wrong, message in ((None, "as the opponent 0"), (second, "a list of 2 opponents")):
        with pytest.raises(ValueError, match=message):
            vecsim.load(path, game=Pebbles, opponent=wrong, device=device)


@pytest.mark.slow
def test_each_entry_has_its_own_memory_which_a_file_keeps(device, tmp_path):
    counter = HEADERS / "counter.h"
    sim = Simulator(DUEL, 70, opponent=[counter, "random"], device=device)
    sim.run(7)
    first = outputs(sim)
    sim.save(path := tmp_path / "a.npz")
    loaded = vecsim.load(path, game=DUEL, opponent=[counter, None], device=device)
    for each in (sim, loaded):
        each.run(7)
    assert_same(outputs(sim), outputs(loaded))
    sim.reset(seed=0, mask=np.ones(70, bool))
    sim.run(7)
    assert_same(*({name: arrays[name] for name in ("boards", "turns")} for arrays in (first, outputs(sim))))


@pytest.mark.slow
def test_an_error_names_its_own_policys_line(device):
    def fussy(board, legal, weights, random):
        assert board[0] > 0, "never"
        assert board[1] == 0, "a pebble was spilt"
        return 0

    for opponent, message in (
        ([taking(3), Policy(fussy)], "was spilt"),
        ([taking(0), Policy(fussy)], "must take"),
    ):
        with pytest.raises(AssertionError, match=message):
            stats.evaluate(Pebbles, episodes=200, opponent=opponent, seat=0, device=device, quiet=True)


def test_weights_are_used_in_place(device):
    sim = Simulator(Pebbles, 1, opponent=[taking(1), second := taking(1)], seat=0, device=device)
    for count, left in ((1, 17), (2, 16)):
        second.parameters[0] = count
        sim.set_positions({"heap": [20], "turn": [0]})
        sim.step([0])
        assert host(sim.boards)[0, 0] == left


@pytest.mark.slow
def test_environments_training_and_commands_take_a_list(device, tmp_path, capsys):
    env = envs.Env(Pebbles, opponent=[taking(1), taking(2)], seat=0, device=device)
    assert env.reset(seed=0)[0][0] - env.step(0)[0][0] == 4
    agent, _ = vecsim.train(Pebbles, steps=1, num_games=32, opponent=["random", taking(2)], device=device)
    agent.save(saved := tmp_path / "agent.npz")
    line = [pebbles.__file__, "--opponent", "random", "--opponent", str(saved), "--json", "--device", device]

    def result(command, *more):
        capsys.readouterr()
        main([command, *line, *more])
        return json.loads(capsys.readouterr().out)

    expected = stats.evaluate(Pebbles, episodes=90, opponent=["random", agent], device=device, quiet=True)
    assert result("eval", "--episodes", "90")["opponents"]["1"]["mean"] == expected.opponents[1].mean
    resumed = ["--games", "9", "--checkpoint", str(tmp_path / "run.npz")]
    result("run", "--steps", "5", *resumed)
    assert (
        result("run", "--steps", "20", *resumed)["sum"]
        == result("run", "--steps", "20", "--games", "9")["sum"]
    )
    with pytest.raises(SystemExit, match="the order of --opponent"):
        main(["run", pebbles.__file__, *resumed])


@pytest.mark.parametrize(
    ("opponent", "seat", "message"),
    [
        ([], "alternate", "has none"),
        ([None, None, "random"], "alternate", "only the learner's seat may be None"),
        ([None, "random", "random"], 1, "only the learner's seat may be None"),
        slow(["random"], "alternate", "needs 3 entries, one for each seat, or 2 without None"),
        slow([None, "random"], "alternate", "needs 3 entries"),
        (["random", "nobody"], "alternate", "unknown policy 'nobody'"),
    ],
)
def test_a_bad_list(opponent, seat, message):
    with pytest.raises(ValueError, match=message):
        Simulator(Pebbles, 1, opponent=opponent, seat=seat, device="cpu")
