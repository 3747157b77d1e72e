"""Same seed, same bits."""

import hashlib

import numpy as np
import pytest
from helpers import DICE, DUEL, GAMES, HEADERS, assert_same, columns, everything, host, outputs

from vecsim import Policy, Simulator

MODES = ["same_step", "next_step", "disabled"]


def after(steps, game="2048", games=1000, **keywords):
    sim = Simulator(game, games, **keywords)
    sim.run(steps)
    return sim


HASHES = {
    "2048": "3b498b0541ca3a29",
    "connect_four": "443b7fe0f3016ab5",
    "go": "509ab9896ac1cb13",
    "hex": "716173089f756644",
    "minesweeper": "8a47e197f39e0974",
    "othello": "0cd0e552aee88ae0",
    "snake": "368eb946aba06473",
    "tetris": "66a228b83556ea15",
    "tic_tac_toe": "740c03f07baded7f",
}


@pytest.mark.parametrize("game", GAMES)
def test_a_seeded_run_has_the_recorded_hash(device, game):
    """A speed-up must keep these. A change of rules or randomness breaks users' seeds."""
    sim = after(500, game, seed=2048, device=device)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in outputs(sim).values()))
    digest.update(repr([column.tolist() for column in columns(sim.history).values()]).encode())
    assert digest.hexdigest()[:16] == HASHES[game]


@pytest.mark.parametrize("game", GAMES)
def test_steps_with_some_illegal_actions_agree_on_both_back_ends(cupy, game):
    sims = [Simulator(game, 3003, device=device, array="numpy") for device in ("cpu", "cuda")]
    for sim in sims:
        rng = np.random.default_rng(0)
        for _ in range(200):
            anything = rng.integers(sim.num_actions, size=3003)
            sim.step(np.where(rng.random(3003) < 0.01, anything, sim.random_actions()))
        sim.run(200)
    assert_same(*map(everything, sims))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("games", [1, 33, 1000])
def test_step_and_run_agree(device, mode, games):
    stepped, ran = (Simulator("2048", games, device=device, autoreset=mode, max_turns=150) for _ in range(2))
    for steps in (1, 2, 127, 128, 129):
        for _ in range(steps):
            stepped.step(stepped.random_actions())
        ran.run(steps)
        assert_same(everything(ran), everything(stepped))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("games", [1, 33, 1000, 100_003])
def test_cpu_and_gpu_agree(cupy, mode, games):
    sims = [
        Simulator("2048", games, device=device, autoreset=mode, max_turns=150) for device in ("cpu", "cuda")
    ]
    for sim in sims:
        rng = np.random.default_rng(0)
        sim.run(100)
        for _ in range(30):
            sim.step(rng.integers(4, size=games))
        sim.reset(mask=rng.random(games) < 0.3)
        sim.run(300)
    assert_same(*map(everything, sims))


@pytest.mark.parametrize("game", [DICE, DUEL], ids=["dice", "duel"])
def test_cpu_and_gpu_agree_when_a_block_plays_several_rounds(cupy, game):
    sims = [after(12, game, 4_500_001, device=device) for device in ("cpu", "cuda")]
    for sim in sims:
        sim.step(sim.random_actions())
    assert_same(*map(everything, sims))


def test_frozen_floats_agree_between_cpu_and_gpu(cupy):
    weights = np.random.default_rng(0).standard_normal(4 << 24, np.float32) * 100
    sims = [Simulator("2048", 300, device=device) for device in ("cpu", "cuda")]
    for sim in sims:
        sim.run(400, Policy("ntuple", parameters=weights, options={"rate": 0}))
    assert_same(*map(everything, sims))


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_the_thread_count_changes_nothing(threads):
    sims = [after(200, games=40_001, device="cpu", threads=count) for count in (1, threads)]
    for sim in sims:
        sim.step(sim.random_actions())
    assert_same(*map(everything, sims))


def test_a_batch_cut_in_two_plays_the_same_games(device):
    whole = after(400, device=device)
    parts = [after(400, games=333, device=device), after(400, games=667, first_game=333, device=device)]
    first, second = map(outputs, parts)
    assert_same({name: np.concatenate([first[name], second[name]]) for name in first}, outputs(whole))
    first, second = (columns(part.history) for part in parts)
    combine = {"min": np.minimum, "max": np.maximum, "step": np.maximum}
    merged = {name: combine.get(name, np.add)(first[name], second[name]) for name in first}
    assert_same(merged, columns(whole.history))


def test_reset_with_a_seed_is_as_if_new(device):
    used = after(300, seed=1, device=device)
    used.reset(seed=5)
    assert_same(everything(used), everything(Simulator("2048", 1000, seed=5, device=device)))
    used.run(300)
    assert_same(everything(used), everything(after(300, seed=5, device=device)))


def test_seeds_games_and_episodes_all_draw_different_chance():
    """In particular, game i + 1 of one seed is not game i of the next."""
    rolls = []
    for seed in (0, 1, 2, 2**32, 2**64 - 1):
        sim = Simulator(DICE, 100, seed=seed, device="cpu")
        for _ in range(5):
            sim.run(1)
            rolls.append(host(sim.final_scores))
    assert len(np.unique(rolls)) == 5 * 5 * 100


def test_a_policy_in_the_kernel_matches_its_actions_through_step(device):
    choices = np.arange(100) % 4
    stepped, ran = Simulator("2048", 100, device=device), Simulator("2048", 100, device=device)
    ran.run(150, Policy(HEADERS / "favourite.h", parameters=choices[:, None]))
    for _ in range(150):
        stepped.step(choices)
    assert_same(everything(ran), everything(stepped))
