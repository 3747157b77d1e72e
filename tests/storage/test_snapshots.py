import copy
import dataclasses
import json
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from editing import edited
from helpers import (
    CATCH,
    DICE,
    DUEL,
    HEADERS,
    STORED,
    assert_go_on_alike,
    assert_same,
    everything,
    host,
    whole,
)
from numpy.testing import assert_array_equal

import vecsim
from vecsim import Policy, Simulator
from vecsim.storage import snapshot

pytestmark = pytest.mark.unoptimised

COUNTER, FAVOURITE = HEADERS / "counter.h", HEADERS / "favourite.h"


def resaved(path, **changes):
    """As if by a program that knows the format, checksum and all."""
    saved = snapshot.read(path, None, None)
    snapshot.write(path, dataclasses.replace(saved, **changes))


def test_another_process_goes_on(device, tmp_path):
    sim = Simulator("2048", 1000, seed=1, device=device)
    sim.run(100)
    sim.save(tmp_path / "a.npz")
    program = "import vecsim; sim = vecsim.load('a.npz', device='cpu'); sim.run(100); sim.save('a.npz')"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    sim.run(100)
    assert_go_on_alike(sim, vecsim.load(tmp_path / "a.npz", device=device))


@pytest.mark.parametrize("autoreset", ["next_step", "disabled"])
def test_every_argument_is_kept(autoreset, device, tmp_path):
    opponent = Policy("mcts", options={"simulations": 5})
    sim = Simulator(
        DUEL, 70, device=device, opponent=opponent, seat=1, max_turns=2,
        autoreset=autoreset, history_rows=9, keep_actions=4,
    )  # fmt: skip
    sim.run(5)
    sim.save(tmp_path / "a.npz")
    loaded = vecsim.load(tmp_path / "a.npz", device=device, array="numpy", game=DUEL)
    assert_array_equal(loaded.recent_actions(), host(sim.recent_actions()))
    assert_go_on_alike(sim, loaded)


def test_a_wrapped_ring_and_totals_beyond_a_word_are_kept(device, tmp_path):
    sim = Simulator(DICE, 100, device=device, history_rows=2500)
    sim.run(5000)
    assert sim.history.totals.squares > 2**64
    sim.save(tmp_path / "a.npz")
    assert_go_on_alike(sim, vecsim.load(tmp_path / "a.npz", device=device, game=DICE))


def test_what_policies_remember_is_kept(device, tmp_path):
    sim = Simulator("connect_four", 50, device=device, opponent=COUNTER)
    sim.run(7, COUNTER)
    sim.save(tmp_path / "a.npz")
    vecsim.load(tmp_path / "a.npz", device=device, opponent=COUNTER).save(tmp_path / "b.npz")
    assert_go_on_alike(sim, vecsim.load(tmp_path / "b.npz", device=device, opponent=COUNTER), COUNTER)


def test_an_opponents_parameters_are_kept(device, tmp_path):
    opponent = Policy(FAVOURITE, parameters=np.arange(50.0)[:, None] % 7)
    sim = Simulator("connect_four", 50, device=device, opponent=opponent)
    opponent.parameters[:10] = 3
    sim.save(tmp_path / "a.npz")
    assert_go_on_alike(sim, vecsim.load(tmp_path / "a.npz", device=device, opponent=FAVOURITE))


def test_an_opponent_that_writes_its_parameters_goes_on_alike(device, tmp_path):
    header = edited(tmp_path, "u32(parameters[0])", "u32(++parameters[0]) % 2", original=FAVOURITE)
    sim = Simulator(DUEL, 50, device=device, opponent=Policy(header, parameters=np.zeros((50, 1))))
    sim.save(tmp_path / "a.npz")
    assert_go_on_alike(sim, vecsim.load(tmp_path / "a.npz", device=device, game=DUEL, opponent=header))


def test_a_learner_that_was_only_named_keeps_its_weights(tmp_path):
    sim = Simulator("2048", 8, device="cpu", threads=1)
    sim.run(300, "ntuple")
    sim.save(tmp_path / "a.npz")
    assert_go_on_alike(sim, vecsim.load(tmp_path / "a.npz", device="cpu", threads=1), "ntuple")


@pytest.mark.parametrize("version", [1, 2])
def test_an_opponent_of_each_format_version_opens(version, device):
    """It was saved after 30 steps of such a simulator. Each game's own sample is in its conformance test."""
    sim = Simulator("connect_four", 3, seed=1, device=device, opponent="random")
    sim.run(30)
    assert_go_on_alike(sim, vecsim.load(STORED / f"snapshot-{version}-opponent.npz", device=device))


def test_numpy_reads_the_file_and_it_names_the_rules(tmp_path):
    sim = Simulator("connect_four", 3, device="cpu")
    sim.run(9)
    sim.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz", allow_pickle=False) as file:
        assert all(file[name].dtype != object for name in file)
        about = json.loads(file["about"].item())
        assert_array_equal(file["arrays/boards"], sim.boards)
    assert (
        about["version"],
        about["arguments"]["game"],
        about["rules"],
        about["arguments"]["options"]["width"],
    ) == (4, "connect_four", 1, 7)
    assert [file.name for file in tmp_path.iterdir()] == ["a.npz"]


def test_a_file_cannot_name_code_to_compile(tmp_path, monkeypatch):
    monkeypatch.chdir(CATCH.parent)
    Simulator("catch.h", 3, device="cpu").save(tmp_path / "game.npz")
    with pytest.raises(ValueError, match=r"'catch.h', which is not built in; give that header as the game"):
        vecsim.load(tmp_path / "game.npz")
    Simulator("connect_four", 3, device="cpu", opponent=COUNTER).save(tmp_path / "opponent.npz")
    with pytest.raises(ValueError, match="give that header as the opponent"):
        vecsim.load(tmp_path / "opponent.npz")

    Simulator("snake", 3, device="cpu").save(path := tmp_path / "options.npz")
    tree = snapshot.FORMAT.read(path)
    tree["arguments"]["options"]["width"] = "12; int x"
    snapshot.FORMAT.write(path, tree)
    with pytest.raises(TypeError, match="option 'width' of snake must be an integer"):
        vecsim.load(path)


def test_other_rules_are_refused(tmp_path):
    header = tmp_path / "dice.h"
    header.write_text(DICE.read_text())
    Simulator(header, 3, device="cpu").save(path := tmp_path / "a.npz")
    with pytest.raises(ValueError, match=r"has the game dice.h, not 2048"):
        vecsim.load(path, game="2048")
    with pytest.raises(ValueError, match="no opponent"):
        vecsim.load(path, game=header, opponent="random")
    header.write_text(DICE.read_text().replace("u8 turn;", "u8 turn; u32 more;"))
    with pytest.raises(ValueError, match="is not of this dice"):
        vecsim.load(path, game=header, device="cpu")
    header.write_text(
        DICE.read_text().replace("using Board", "static constexpr int version = 2; using Board")
    )
    with pytest.raises(ValueError, match="version 1 of dice's rules, and these are version 2"):
        vecsim.load(path, game=header, device="cpu")


def test_cut_flipped_foreign_and_newer_files_get_clear_errors(tmp_path):
    stored, path = STORED / "snapshot-1-2048.npz", tmp_path / "a.npz"
    content, expected = stored.read_bytes(), everything(vecsim.load(stored, device="cpu"))
    for place in range(0, len(content), 13):
        path.write_bytes(content[:place])
        with pytest.raises(ValueError, match="is damaged"):
            vecsim.load(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x11]) + content[place + 1 :])
        try:
            outcome = everything(vecsim.load(path, device="cpu"))
        except ValueError as error:
            outcome = expected if "is damaged" in str(error) else {}
        assert_same(outcome, expected)

    with pytest.raises(ValueError, match=r"not a snapshot of vecsim \(its format is 'vecsim weights'"):
        vecsim.load(STORED / "weights-1.npz")
    with np.load(stored) as file:
        members = dict(file)
    np.savez(path, **members | {"history/rows": members["history/rows"] + 1})
    with pytest.raises(ValueError, match="checksum is wrong"):
        vecsim.load(path)
    np.savez(path, **members | {"about": json.dumps(json.loads(members["about"].item()) | {"version": 5})})
    with pytest.raises(ValueError, match="format version 5, and this vecsim reads up to 4"):
        vecsim.load(path)


def test_an_impossible_game_is_refused(device, tmp_path):
    Simulator("tetris", 100, device="cpu").save(path := tmp_path / "a.npz")
    arrays = snapshot.read(path, None, None).arrays
    arrays["slot_state"][71, 10] = 1000  # the piece
    resaved(path, arrays=arrays)
    with pytest.raises(ValueError, match="game 71 is in a state that its rules cannot go on from"):
        vecsim.load(path, device=device)


COPIERS = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))], ids=["deepcopy", "pickle"]
)


@COPIERS
def test_a_copied_simulator_is_independent(duplicate, device, monkeypatch):
    monkeypatch.chdir(CATCH.parent)
    sim = Simulator("catch.h", 100, device=device)
    sim.run(33)
    sim.note = ["mine"]
    monkeypatch.chdir("..")
    twin, rows = duplicate(sim), duplicate(sim.history)
    assert (twin.device, twin.note) == (sim.device, ["mine"])
    assert_same(whole(rows), whole(sim.history))
    assert_go_on_alike(sim, twin)
    assert rows.totals.steps == 33


@COPIERS
@pytest.mark.parametrize("array", ["numpy", "torch"])
def test_a_copied_vector_env_goes_on_alike(duplicate, array, device):
    pytest.importorskip(array)
    envs = gymnasium.make_vec(
        "vecsim/TicTacToe-v0",
        20,
        device=device,
        array=array,
        autoreset_mode="SameStep",
        render_mode="rgb_array",
    )
    envs.reset(seed=3)
    envs.step(envs.simulator.random_actions())
    twin = duplicate(envs)
    for _ in range(12):
        actions = envs.simulator.random_actions()
        (*ours, our_info), (*theirs, their_info) = (each.step(actions) for each in (envs, twin))
        assert type(theirs[0]) is type(ours[0])
        for one, other in zip(
            [*ours, our_info["action_mask"]], [*theirs, their_info["action_mask"]], strict=True
        ):
            assert_array_equal(host(one), host(other))
    assert_array_equal(twin.render(), envs.render())


@COPIERS
def test_a_copied_single_env_goes_on_alike(duplicate):
    env = gymnasium.make("vecsim/2048-v0", render_mode="ansi")
    env.reset(seed=3)
    twin = duplicate(env)
    for turn in range(30):
        assert_array_equal(twin.step(turn % 4)[0], env.step(turn % 4)[0])
    assert_array_equal(twin.reset()[0], env.reset()[0])
    assert twin.render() == env.render()


@COPIERS
@pytest.mark.parametrize(("module", "kind"), [("sb3", "VecEnv"), ("pettingzoo", "AECEnv")])
def test_the_other_adapters_can_be_copied(duplicate, module, kind):
    keywords = {"opponent": "random"} if module == "sb3" else {}
    env = getattr(pytest.importorskip(f"vecsim.envs.{module}"), kind)("connect_four", **keywords)
    env.reset()
    twin = duplicate(env)
    for each in (env, twin):
        each.step(np.array([3]) if keywords else 3)
    assert_same(everything(twin.simulator), everything(env.simulator))
