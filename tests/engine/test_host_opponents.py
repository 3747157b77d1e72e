"""Functions and searches as the opponent. The oracle is a compiled opponent that plays the same moves."""

import copy
import functools
import gc
import pickle
import weakref

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from helpers import DUEL, FORAGE, HEADERS, KUHN_THREE, MARKET, assert_same, everything, host
from numpy.testing import assert_array_equal
from players import CHECKSUM, checksum, first_legal

import vecsim
from vecsim import Policy, Simulator, stats
from vecsim.envs import Env, VectorEnv

pytestmark = pytest.mark.unoptimised

EXTRA_TURNS, TUG = HEADERS / "extra_turns.h", HEADERS / "tug.h"
GAME, GAMES = "tic_tac_toe", 70


def twins(game, games=GAMES, **keywords):
    return [Simulator(game, games, opponent=opponent, **keywords) for opponent in (checksum, CHECKSUM)]


def assert_alike(ours, theirs):
    assert_same(everything(ours), everything(theirs))
    assert_same(*(sim.snapshot().arrays for sim in (ours, theirs)))


@pytest.mark.parametrize(
    ("game", "keywords"),
    [
        (GAME, {}),
        (GAME, {"seat": 1, "max_turns": 3, "array": "numpy"}),
        (EXTRA_TURNS, {"options": {"length": 7, "limit": 6}, "autoreset": "next_step", "keep_actions": 3}),
        (FORAGE, {}),
        *(
            pytest.param(game, keywords, marks=pytest.mark.slow)
            for game, keywords in [
                (KUHN_THREE, {"autoreset": "disabled"}),
                (TUG, {}),
                (TUG, {"options": {"at_once": 0}}),
                (MARKET, {"parameters": {"stalls": np.arange(GAMES) % 5}}),
                ("go", {"options": {"size": 4}, "autoreset": "next_step"}),
                ("leduc_poker", {}),
                (HEADERS / "limits.h", {"options": {"seats": 9, "choices": 2000, "at_once": 1}}),
            ]
        ),
    ],
)
def test_a_function_gives_the_same_bits_as_a_compiled_opponent(device, game, keywords):
    sims, random = twins(game, device=device, seed=4, first_game=3, **keywords), np.random.default_rng(0)
    for step in range(40):
        assert_alike(*sims)
        actions, mask = host(sims[1].random_actions()), random.random(GAMES) < 0.4
        actions[random.random(GAMES) < 0.05] = 0
        for sim in sims:
            sim.step(actions)
            if step % 7 == 6:
                sim.reset(mask=mask, seed=step if step % 2 else None)
            if step % 10 == 9:
                sim.run(3)
    assert sims[0].history.totals.count > GAMES


def test_run_tells_a_policy_the_same_of_each_turn(device):
    sims = twins(GAME, device=device)
    for sim in sims:
        sim.run(30, HEADERS / "tally.h")
    assert_alike(*sims)


def test_out_gets_the_boards_after_the_opponents_opening(device, xp):
    results = []
    for sim in twins(GAME, device=device):
        out = {name: xp.zeros_like(getattr(sim, name)) for name in ("boards", "legal", "players", "rewards")}
        for _ in range(5):
            sim.step(sim.random_actions(), out=out)
        results.append(everything(sim) | {f"out {name}": host(array) for name, array in out.items()})
    assert_same(*results)


def test_choose_and_collect_give_the_same_data(device, xp):
    results = []
    for sim in twins(GAME, device=device):
        sim.step(sim.random_actions(), out={"boards": xp.zeros_like(sim.boards)})
        data = {"chosen": sim.choose("random")} | sim.collect(12)
        results.append(everything(sim) | {f"data {name}": host(array) for name, array in data.items()})
    assert_same(*results)


def test_a_finished_game_that_is_copied_restarts_with_the_opponents_move(device):
    source = Simulator(GAME, GAMES, device=device, opponent=CHECKSUM, autoreset="disabled")
    for _ in range(3):
        source.step(source.random_actions())
    assert 0 < host(source.terminated).sum() < GAMES
    for sim in (sims := twins(GAME, device=device)):
        sim.copy_games(np.arange(GAMES), source=source)
    assert_alike(*sims)


def test_a_position_that_is_set_gets_the_opponents_move(device):
    board = [[-1, 0, 0], [0, 0, 0], [0, 0, 0]]
    for sim in (sims := twins(GAME, 2, device=device)):
        sim.set_positions({"boards": [board] * 2, "players": [1, 1]})
    assert_alike(*sims)
    assert abs(host(sims[0].boards)).sum(axis=(1, 2)).tolist() == [2, 1]


def test_an_opponent_that_keeps_the_move_is_cut_off():
    sim = Simulator(
        EXTRA_TURNS, 2, device="cpu", options={"length": 9000}, opponent=lambda *_: [1, 1], seat=1
    )
    sim.step([0, 0])
    assert sim.truncated.all()
    assert sim.rewards.tolist() == [-1000] * 2


class Counter:
    """A recurrent player, whose state is the number of its moves in the episode."""

    def __init__(self):
        self.moves, self.calls = np.full(GAMES, -99), 0

    def __call__(self, boards, legal, *, begun, active):
        begun, active = host(begun), host(active)
        self.moves = np.where(begun, 0, self.moves + active)
        self.calls += 1
        assert active.any()
        assert not (begun & ~active).any()
        assert_array_equal(self.moves[active], (host(boards) > 0).sum(axis=(1, 2))[active])
        return first_legal(boards, legal)


def test_a_recurrent_function_is_told_of_each_move_and_is_called_only_when_needed(device):
    sim = Simulator(GAME, GAMES, device=device, opponent=(counter := Counter()), seat=0)
    assert counter.calls == 0
    sim.run(20)
    assert counter.calls <= 20
    sim = Simulator(GAME, GAMES, device=device, opponent=Counter())
    sim.run(7)
    sim.reset(mask=np.arange(GAMES) % 3 == 0)
    sim.run(20)


def test_in_a_simultaneous_game_it_is_asked_for_each_other_seat():
    asked = []

    def note(boards, legal, players, begun):
        asked.append((players.tolist(), begun.tolist()))
        return first_legal(boards, legal)

    Simulator(FORAGE, 3, device="cpu", opponent=note).run(2)
    assert [players for players, _ in asked] == [[1, 0, 0], [2, 2, 1]] * 2
    assert [begun for _, begun in asked] == [[True] * 3] + [[False] * 3] * 3


def test_modules_and_partials_get_what_their_signatures_name(device):
    torch = pytest.importorskip("torch")

    class Net(torch.nn.Module):
        def forward(self, boards, legal, players, active, begun=None, shift=0):
            assert not torch.is_grad_enabled()
            assert begun is shift or begun.dtype == torch.bool
            return torch.as_tensor(checksum(boards, legal, players, active), device=boards.device)

    expected = Simulator(GAME, GAMES, device=device, opponent=CHECKSUM)
    expected.run(9)
    for player in (Net(), functools.partial(Net(), shift=1), functools.partial(Net(), begun=0)):
        sim = Simulator(GAME, GAMES, device=device, array="torch", opponent=player)
        sim.run(9)
        assert_alike(sim, expected)


@pytest.mark.slow
def test_it_sees_the_simulators_form_of_observation(device):
    seen = []

    def note(boards, legal):
        seen.append(host(boards))
        return first_legal(boards, legal)

    keywords = {"device": device, "observation": "planes", "dtype": "float32"}
    Simulator(GAME, GAMES, opponent=note, seat=0, **keywords).step(np.arange(GAMES) % 9)
    (alone := Simulator(GAME, GAMES, **keywords)).step(np.arange(GAMES) % 9)
    assert_array_equal(seen[0], host(alone.boards), strict=True)


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        (lambda boards, legal: 1 / 0, ZeroDivisionError, "division"),
        (lambda boards, legal: legal, ValueError, r"the opponent's actions must have shape \(70,\)"),
        (lambda boards, legal: np.zeros(GAMES), TypeError, "the opponent's actions must be integers"),
        (lambda boards, legal: None, (TypeError, ValueError), "the opponent's actions"),
    ],
)
def test_after_a_failure_it_says_that_it_needs_a_reset(device, wrong, error, message, tmp_path):
    players = [first_legal]
    sim = Simulator(GAME, GAMES, device=device, opponent=lambda boards, legal: players[-1](boards, legal))
    players.append(wrong)
    with pytest.raises(error, match=f"(?s){message}.*needs a `reset"):
        sim.step(sim.random_actions())
    players.pop()
    other = Simulator(GAME, GAMES, device=device, opponent=first_legal)
    for call in (
        lambda: sim.step([0] * GAMES),
        lambda: sim.run(1),
        lambda: sim.reset(mask=[True] * GAMES),
        lambda: sim.save(tmp_path / "sim.npz"),
        lambda: sim.copy_games(0),
        lambda: other.copy_games(0, source=sim),
    ):
        with pytest.raises(RuntimeError, match="needs a `reset"):
            call()
    sim.reset(seed=0)
    for each in (sim, other):
        each.run(9)
    assert_alike(sim, other)


def test_a_function_of_one_game_is_refused_with_advice():
    with pytest.raises(TypeError, match=r"missing .* 'weights'.*vecsim.Policy\(choose\)"):
        Simulator(GAME, 1, opponent=lambda board, legal, weights, random: 0)
    with pytest.raises(ValueError, match="one player, so it takes no opponent"):
        Simulator(HEADERS / "dice.h", 1, device="cpu", opponent=first_legal)


class Brittle(vecsim.Game):
    def __init__(self):
        self.observation_space, self.action_space = Box(0, 9, (1,), np.int32), Discrete(2)
        self.players, self.moves = 2, 0

    def reset(self, random):
        pass

    def mover(self):
        return self.moves % 2

    def step(self, action, random):
        if action == 1:
            raise KeyError("broken")
        self.moves += 1
        return 1, self.moves == 4

    def observe(self, player):
        return (self.moves,)


def test_rules_that_raise_on_a_reply_stop_that_game_alone(device):
    replies = [0, 1, 0]
    sim = Simulator(Brittle, 3, device=device, array="numpy", opponent=lambda *_: replies, seat=0)
    with pytest.raises(KeyError, match="broken, in game 1"):
        sim.step([0] * 3)
    replies[1] = 0
    sim.reset(mask=[False, True, False])
    sim.step([0] * 3)
    assert sim.terminated.tolist() == [True, False, True]


def test_a_snapshot_takes_the_function_again_and_a_pickle_holds_it(device, tmp_path):
    sim = Simulator(GAME, GAMES, device=device, opponent=(counter := Counter()))
    sim.run(5)
    sim.save(path := tmp_path / "sim.npz")
    others = [
        vecsim.load(path, device=device, opponent=copy.deepcopy(counter)),
        pickle.loads(pickle.dumps(sim)),
    ]
    sim.run(9)
    for other in others:
        other.run(9)
        assert_alike(other, sim)
    for opponent in (None, "random", Policy("random")):
        with pytest.raises(ValueError, match="a function or a search as the opponent; give it again"):
            vecsim.load(path, opponent=opponent)


def uniform(boards, legal):
    return legal.astype(np.float32), legal[:, 0].astype(np.float32) * 0


def test_a_search_replies_as_it_plays_by_itself(device):
    alone = Simulator(GAME, 9, device=device, autoreset="disabled")
    search = vecsim.Search(alone, uniform, simulations=24, noise=0)
    sim = Simulator(GAME, 9, device=device, opponent=search, seat=0, autoreset="disabled")
    actions = np.arange(9)
    for _ in range(5):
        sim.step(actions)
        alone.step(actions)
        alone.step(search.run().actions)
        assert_array_equal(abs(host(sim.boards)), abs(host(alone.boards)))
        actions = host(sim.random_actions())
    assert_array_equal(host(sim.scores), host(alone.scores))
    assert host(sim.scores).sum() < 0


def test_a_simulator_is_freed_without_the_collector():
    gc.disable()
    try:
        batch = weakref.ref(Simulator(GAME, GAMES, device="cpu", opponent=first_legal).batch)
        assert batch() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("game", "seat"), [(GAME, "alternate"), (GAME, 0), (FORAGE, "alternate")])
def test_the_calls_of_a_graph_need_no_wait(game, seat, monkeypatch):
    sims = twins(game, device="cpu", seat=seat)
    monkeypatch.setattr(sims[0].backend, "is_capturing", lambda: True)
    monkeypatch.setattr(sims[0].backend, "synchronize", lambda: pytest.fail("waited"))
    for sim in sims:
        sim.run(30)
    assert_alike(*sims)


def test_a_graph_is_refused_where_turns_may_repeat(monkeypatch):
    sim = Simulator(EXTRA_TURNS, 2, device="cpu", options={"length": 9000}, opponent=first_legal)
    monkeypatch.setattr(sim.backend, "is_capturing", lambda: True)
    with pytest.raises(RuntimeError, match="a CUDA graph cannot hold"):
        sim.step([0, 0])
    monkeypatch.undo()
    sim.step([0, 0])
    assert sim.turns.tolist() == [1, 1]


def test_a_graph_replays_steps_against_a_function(cupy):
    torch = pytest.importorskip("torch")
    sim, expected = (Simulator(GAME, GAMES, device="cuda", array="torch", opponent=first_legal) for _ in "ab")
    sim.step(sim.random_actions())
    gc.collect()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        sim.step(sim.random_actions())
    for _ in range(20):
        graph.replay()
    for _ in range(21):
        expected.step(expected.random_actions())
    assert_alike(sim, expected)


def test_the_adapters_hand_it_on(device):
    random = np.random.default_rng(0)
    single = [Env(DUEL, opponent=opponent) for opponent in (checksum, CHECKSUM)]
    vector = [
        VectorEnv(DUEL, 9, device=device, array="numpy", opponent=each) for each in (checksum, CHECKSUM)
    ]
    for envs in (single, vector):
        np.testing.assert_equal(*(env.reset(seed=1) for env in envs))
        for _ in range(20):
            actions = random.integers(3, size=9 if envs is vector else None)
            np.testing.assert_equal(*(steps := [env.step(actions) for env in envs]))
            if envs is single and steps[0][2]:
                np.testing.assert_equal(*(env.reset() for env in envs))


@pytest.mark.slow
def test_stable_baselines_plays_its_past_self():
    maskable = pytest.importorskip("sb3_contrib").MaskablePPO
    past, calls = [], []

    def past_self(boards, legal):
        calls.append(len(past))
        return past[-1].predict(boards, action_masks=legal)[0] if past else first_legal(boards, legal)

    envs = pytest.importorskip("vecsim.envs.sb3").VecEnv(DUEL, 8, opponent=past_self)
    model = maskable("MlpPolicy", envs, n_steps=8, n_epochs=1, device="cpu", seed=0)
    past.append(copy.deepcopy(model.policy))
    model.learn(128)
    totals = envs.simulator.history.totals
    assert calls.count(1) >= 16
    assert (totals.steps, totals.illegal) == (16, 0)
    assert totals.min < 0 < totals.max


@pytest.mark.slow
def test_the_best_game_against_a_function_replays():
    sim = Simulator(GAME, GAMES, device="cpu", opponent=checksum)
    sim.run(20)
    ours, theirs = (stats.replay(GAME, sim.history.best, opponent=each) for each in (checksum, CHECKSUM))
    np.testing.assert_equal(ours, theirs)
