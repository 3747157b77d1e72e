import dataclasses
import importlib.util
import json
import os
import signal
import socket
import subprocess
import threading

import numpy as np
import pytest
from helpers import CATCH, HEADERS, VECSIM, assert_same, everything, whole

import vecsim
from vecsim import Policy, Simulator, cli, distributed, stats
from vecsim.distributed import connection, team

pytestmark = [
    pytest.mark.xdist_group("ray"),
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"),
]  # Ray leaves files and processes to the collector

COUNTER, FAVOURITE = HEADERS / "counter.h", HEADERS / "favourite.h"


@pytest.fixture(scope="module")
def ray():
    """A real one, on this machine."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the extra ray")
    with connection.connected(None) as module:
        yield module


def alone(game, games, steps, policy="random", **keywords):
    sim = Simulator(game, games, device="cpu", **keywords)
    sim.run(steps, policy)
    return sim


def process_of(ray, cluster, index):
    return ray.get(cluster._team.workers[index].__ray_call__.remote(lambda _: os.getpid()))


def test_workers_give_the_same_bits_as_one_machine(ray, device, tmp_path):
    keywords = {"seed": 3, "first_game": 5, "history_rows": 1500, "keep_actions": 2}
    with distributed.Cluster("2048", 1000, workers=3, device=device, **keywords) as cluster:
        with stats.Live(cluster.history, steps=2500, quiet=True) as live:
            while not live.done:
                cluster.run(1250)
                live.update()
        cluster.save(tmp_path / "a.npz")
    sim = alone("2048", 1000, 2500, **keywords)
    assert cluster.device == device
    assert_same(whole(cluster.history), whole(sim.history))
    assert live.totals == sim.history.totals
    loaded = vecsim.load(tmp_path / "a.npz", device="cpu")
    for each in (sim, loaded):
        each.run(10)
    assert_same(everything(loaded), everything(sim))
    cluster.close()
    with pytest.raises(RuntimeError, match="this cluster is closed"):
        cluster.run(1)


def test_a_worker_that_dies_is_replaced_and_nothing_changes(ray, device, tmp_path, monkeypatch):
    """The header is gone by then, as on another machine."""
    (header := tmp_path / "counter.h").write_text('#include "parts/rest.h"')
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "rest.h").write_text(COUNTER.read_text())
    keywords = {"opponent": Policy(FAVOURITE, parameters=np.arange(101)[:, None] % 7)}
    monkeypatch.setattr(team, "_BACKUP_SECONDS", 1e9)
    long = 60_000 if device == "cpu" else 300_000  # steps that outlast the timer below
    with distributed.Cluster("connect_four", 101, header, workers=2, device=device, **keywords) as cluster:
        header.unlink()
        cluster.run(50)
        os.kill(process_of(ray, cluster, 1), signal.SIGKILL)  # before any backup, and idle
        with pytest.warns(RuntimeWarning, match="worker 1 died"):
            cluster.run(50)
        cluster._team._backup_due = 0
        cluster.run(33)
        assert all(cluster._team._backups)
        threading.Timer(0.05, os.kill, (process_of(ray, cluster, 0), signal.SIGKILL)).start()  # at work
        with pytest.warns(RuntimeWarning, match="worker 0 died"):
            cluster.run(long)
    expected = alone("connect_four", 101, 133 + long, COUNTER, **keywords)
    assert_same(whole(cluster.history), whole(expected.history))


def test_a_worker_that_always_dies_ends_the_run(ray, monkeypatch):
    monkeypatch.setattr(team, "_MOST_REPLACEMENTS", 1)
    with pytest.warns(RuntimeWarning), pytest.raises(RuntimeError, match="died 2 times in a row"):
        distributed.evaluate("2048", lambda *_: os._exit(1), 10, workers=1, device="cpu", quiet=True)


@pytest.mark.parametrize(
    ("game", "policy", "keywords"),
    [
        ("2048", "random", {"keep_boards": True}),
        ("2048", lambda boards, legal: legal.argmax(axis=1), {}),
        ("tic_tac_toe", Policy(FAVOURITE, parameters=np.arange(100)[:, None] % 9), {"opponent": "random"}),
    ],
)
def test_an_evaluation_is_the_same_as_on_one_machine(ray, device, game, policy, keywords):
    arguments, keywords = (game, policy, 341, 100, 7), {"quiet": True, "device": device, **keywords}
    results = distributed.evaluate(*arguments, workers=2, **keywords), stats.evaluate(*arguments, **keywords)
    assert_same(*(dataclasses.asdict(result) | {"device": None} for result in results))


def test_the_commands_share_out_and_resume_with_other_workers(ray, capsys, tmp_path):
    def result(line):
        cli.main([*line.split(), "--device", "cpu", "--json"])
        return {
            name: value for name, value in json.loads(capsys.readouterr().out).items() if "second" not in name
        }

    run = f"run {CATCH} --games 99 --policy {COUNTER}"
    result(f"{run} --steps 100 --checkpoint {tmp_path}/c.npz")
    result(f"{run} --steps 200 --checkpoint {tmp_path}/c.npz --workers 2")
    resumed = result(f"{run} --steps 300 --checkpoint {tmp_path}/c.npz --workers 1")
    expected = result(f"{run} --steps 300")
    assert resumed == expected | {"ema": pytest.approx(expected["ema"])}
    assert result("eval 2048 --episodes 3 --workers 1") == result("eval 2048 --episodes 3")


def test_the_command_joins_a_ray_by_its_address(ray, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # or Ray swaps loopback for another address
    line = "run 2048 --games 9 --steps 500 --device cpu --json --workers 1 --ray-address"
    printed = subprocess.check_output(
        [*VECSIM, *line.split(), ray.get_runtime_context().gcs_address], timeout=120
    )
    assert json.loads(printed)["sum"] == alone("2048", 9, 500).history.totals.sum


def test_mistakes_get_the_errors_that_they_get_on_one_machine(ray):
    for arguments, keywords, message in (
        (("chess", 4), {}, "unknown game"),
        (("2048", 4), {"max_turns": 0}, "max_turns must be from 1"),
        (("2048", 4), {"workers": 0}, "workers must be at least 1"),
        (("2048", 4), {"device": "cuda:1"}, "device must be one of"),
        (("2048", 4, "ntuple"), {}, "cannot learn"),
        (("2048", 4, Policy(FAVOURITE, parameters=[[1]] * 5)), {}, "one per game, not 5"),
    ):
        with pytest.raises(ValueError, match=message):
            distributed.Cluster(*arguments, **{"workers": 1, "device": "cpu", **keywords})


@pytest.mark.parametrize(
    ("listens", "message"),
    [(False, "cannot reach a Ray at"), pytest.param(True, "Failed to connect", marks=pytest.mark.slow)],
)
def test_an_address_with_no_ray_is_refused(ray, listens, message, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        line = f"run 2048 --device cpu --workers 2 --ray-address 127.0.0.1:{deaf.getsockname()[1]}"
        result = subprocess.run([*VECSIM, *line.split()], capture_output=True, text=True, timeout=60)
    assert f"vecsim: error: {message}" in result.stderr
