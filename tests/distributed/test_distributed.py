import contextlib
import dataclasses
import importlib.util
import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from helpers import CAREER, CATCH, DUEL, HEADERS, STORED, VECSIM, assert_same, everything, whole
from little_envs import Parts

import vecsim
from vecsim import Policy, Simulator, cli, distributed, stats
from vecsim.distributed import connection, team

pytestmark = [
    pytest.mark.unoptimised,
    pytest.mark.xdist_group("ray"),
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"),
]  # Ray leaves files and processes to the collector

COUNTER, HABIT = HEADERS / "counter.h", Path(__file__).with_name("habit.h")
HABITS = np.arange(101)[:, None] % 7
LANDER, FORAGE = HEADERS / "lander.h", HEADERS / "forage.h"
SPREAD = np.linspace(1, 3, 101)
HAS_GPU = Path("/dev/nvidiactl").exists()


class Stuck(LookupError):
    pass


class Race(vecsim.Game):
    players, parameters = 2, ("pace",)

    def __init__(self, goal=3, trouble=None):
        self.observation_space, self.action_space = Discrete(9), Discrete(2)
        self.goal, self.trouble, self.pace, self.place, self.turn = goal, trouble, 1, 0, 0

    def reset(self, random):
        self.place = 0

    def mover(self):
        return self.turn

    def step(self, action, random):
        if self.pace < 0:
            raise Stuck("backwards")
        self.place, self.turn = self.place + action * self.pace, 1 - self.turn
        return int(self.place >= self.goal), self.place >= self.goal

    def observe(self, player):
        return self.place


@pytest.fixture(scope="module")
def holder():
    """Keeps one Ray open between the tests, as each start takes seconds."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the extra ray")
    import ray  # before vecsim does, as a program may

    with contextlib.ExitStack() as stack:
        yield stack
        assert ray.is_initialized()
    assert not ray.is_initialized()


@pytest.fixture(scope="module")
def ray(holder, unoptimising_compiler, pytestconfig):
    """A real one, on this machine. Without an NVIDIA GPU, it counts one as it would another vendor's."""
    with pytest.MonkeyPatch.context() as patch:
        if not pytestconfig.getoption("optimised"):
            patch.setenv("CXX", unoptimising_compiler)
        if not HAS_GPU:
            patch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')
        before = dict(os.environ)
        module = holder.enter_context(connection.connected(None))
        assert {name: os.environ.get(name) for name in before} == before
    return module


def alone(game, games, steps, policy="random", **keywords):
    sim = Simulator(game, games, device="cpu", **keywords)
    sim.run(steps, policy)
    return sim


def process_of(ray, cluster, index):
    return ray.get(cluster._team.workers[index].__ray_call__.remote(lambda _: os.getpid()))


def test_our_ray_listens_on_loopback_only_and_cannot_ask_a_cloud(ray):
    import psutil  # Ray brings it

    processes = psutil.Process().children(recursive=True)
    servers = [each for each in processes if each.name() in ("gcs_server", "raylet")]
    assert len(servers) == 2
    for server in servers:
        hosts = [
            ipaddress.ip_address(each.laddr.ip.removeprefix("::ffff:"))
            for each in server.net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
        assert {host.is_loopback for host in hosts} == {True}
        assert (server.environ()["http_proxy"], server.environ()["no_proxy"]) == ("none://", "")
    assert os.environ.get("http_proxy") != "none://"


def test_workers_give_the_same_bits_as_one_machine(ray, holder, device, tmp_path):
    keywords = {"seed": 3, "first_game": 5, "history_rows": 1500, "keep_actions": 2}
    with distributed.Cluster(CATCH, 1000, workers=3, device=device, **keywords) as cluster:
        holder.close()  # Ray outlives the user that started it
        holder.enter_context(connection.connected(None))
        with stats.Live(cluster.history, steps=2500, quiet=True) as live:
            while not live.done:
                cluster.run(1250)
                live.update()
        cluster.save(tmp_path / "a.npz")
    sim = alone(CATCH, 1000, 2500, **keywords)
    assert cluster.device == device
    assert_same(whole(cluster.history), whole(sim.history))
    assert live.totals == sim.history.totals
    loaded = vecsim.load(tmp_path / "a.npz", device="cpu", game=CATCH)
    for each in (sim, loaded):
        each.run(10)
    assert_same(everything(loaded), everything(sim))
    cluster.close()
    with pytest.raises(RuntimeError, match="this cluster is closed"):
        cluster.run(1)


def test_workers_write_planes(ray, device, tmp_path):
    form = {"observation": "planes", "dtype": "float16"}
    with distributed.Cluster(CATCH, 9, workers=2, device=device, **form) as cluster:
        cluster.run(25)
        cluster.save(tmp_path / "a.npz")
    loaded, plain = vecsim.load(tmp_path / "a.npz", device="cpu", game=CATCH), alone(CATCH, 9, 25)
    planes = np.stack([plain.boards == value for value in plain.cell_values if value], axis=1)
    np.testing.assert_array_equal(loaded.boards, planes.astype(np.float16), strict=True)


def test_workers_play_an_env(ray, device, tmp_path):
    with distributed.Cluster(Parts, 9, workers=2, device=device) as cluster:
        cluster.run(25)
        cluster.save(tmp_path / "a.npz")
    loaded, sim = vecsim.load(tmp_path / "a.npz", device="cpu", game=Parts), alone(Parts, 9, 25)
    for each in (loaded, sim):
        each.run(5)
    assert loaded.history.totals == sim.history.totals
    np.testing.assert_array_equal(loaded.boards["dice"], sim.boards["dice"])


def test_a_second_address_is_not_ignored_in_silence(ray):
    address = ray.get_runtime_context().gcs_address
    with pytest.warns(RuntimeWarning, match="is ignored"), connection.connected(f"ray://{address}"):
        pass


@pytest.mark.skipif(HAS_GPU, reason="needs a GPU that vecsim cannot use")
def test_auto_leaves_a_gpu_that_it_cannot_use(ray):
    with distributed.Cluster(CATCH, 9, workers=1) as cluster:
        cluster.run(30)
        held = ray.get(
            cluster._team.workers[0].__ray_call__.remote(lambda _: sys.modules["ray"].get_gpu_ids())
        )
    assert (cluster.device, held) == ("cpu", [])
    assert cluster.history.totals == alone(CATCH, 9, 30).history.totals
    with pytest.raises(RuntimeError, match="no NVIDIA GPU"):
        distributed.Cluster(CATCH, 9, workers=1, device="cuda")


def test_auto_takes_a_gpu_that_it_can_use(ray, cupy):
    with distributed.Cluster(CATCH, 9, workers=2) as cluster:
        assert cluster.device == "cuda"


def test_a_worker_that_dies_is_replaced_and_nothing_changes(ray, device, tmp_path, monkeypatch):
    """Both sides write to their games' parameters and Memory. The header is gone, as on another machine."""
    (header := tmp_path / "habit.h").write_text('#include "parts/rest.h"')
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "rest.h").write_text(HABIT.read_text())
    policy, opponent, learner, rival = (Policy(header, parameters=HABITS) for _ in range(4))
    expected = alone(DUEL, 101, 183, learner, opponent=rival)
    monkeypatch.setattr(team, "_BACKUP_SECONDS", 1e9)
    with distributed.Cluster(DUEL, 101, policy, workers=2, device=device, opponent=opponent) as cluster:
        header.unlink()
        cluster.run(50)
        os.kill(process_of(ray, cluster, 1), signal.SIGKILL)  # before any backup, and idle
        with pytest.warns(RuntimeWarning, match="worker 1 died"):
            cluster.run(50)
        cluster._team._backup_due = 0
        cluster.run(33)
        assert all(cluster._team._backups)
        cluster.run(20)
        die = lambda shard: setattr(shard, "_at", lambda _: os._exit(1))  # noqa: E731
        ray.get(cluster._team.workers[0].__ray_call__.remote(die))  # at work
        with pytest.warns(RuntimeWarning, match="worker 0 died"):
            cluster.run(30)
        np.testing.assert_array_equal(cluster.policy_parameters(), learner.parameters)
        saved = cluster.snapshot()
    assert (learner.parameters != HABITS).all()
    assert_same(whole(cluster.history), whole(expected.history))
    assert_same(saved.arrays, expected.snapshot().arrays)
    np.testing.assert_array_equal(saved.opponent.parameters, rival.parameters)


def test_parameters_reach_the_shards_and_their_snapshot(ray, device, tmp_path):
    """The first table is as long as there are games, yet it is shared."""
    first = {"gravity": SPREAD, "winds": SPREAD - 2, "heights": [0.5, 1]}
    sim = alone(LANDER, 101, 0, parameters=first)
    with distributed.Cluster(LANDER, 101, workers=2, device=device, parameters=first) as cluster:
        for each in (sim, cluster):
            each.run(30)
            each.parameters["gravity"][60:] = 5
            each.run(30)
            each.parameters["winds"] = np.outer(SPREAD, [1, -1, 0])
            with pytest.raises(ValueError, match="'heights' must have shape"):
                each.parameters.update({"scale": 9, "heights": [1, 2, 3]})
            each.run(30)
            each.parameters["scale"] = SPREAD
        cluster.save(tmp_path / "a.npz")
    assert_same(whole(cluster.history), whole(sim.history))
    assert_same(cluster.history.measures, sim.history.measures)
    loaded = vecsim.load(tmp_path / "a.npz", device="cpu", game=LANDER)
    assert_same(dict(loaded.parameters), dict(sim.parameters))
    assert_same(everything(loaded), everything(sim))


@pytest.mark.slow
def test_parameters_outlive_a_checkpoint_and_a_worker(ray, device, monkeypatch):
    sim = alone(LANDER, 101, 30, parameters={"gravity": SPREAD, "winds": [1, 2], "scale": 5})
    keywords = {"device": device, "resume_from": sim.snapshot(), "parameters": {"scale": SPREAD}}
    sim.parameters["scale"] = SPREAD
    monkeypatch.setattr(team, "_BACKUP_SECONDS", 1e9)
    with distributed.Cluster(LANDER, 101, workers=2, **keywords) as cluster:
        for each in (sim, cluster):
            each.run(30)
        monkeypatch.setattr(team, "_MOST_LOGGED_BYTES", 0)
        for scale in (0.001, 1000):  # before any backup, and after one that the changes have called for
            os.kill(process_of(ray, cluster, 1), signal.SIGKILL)
            sim.parameters["scale"] = cluster.parameters["scale"] = scale
            sim.run(30)
            with pytest.warns(RuntimeWarning, match="worker 1 died"):
                cluster.run(30)
            assert cluster._team._log == [[], []]
    assert_same(whole(cluster.history), whole(sim.history))


def test_a_policy_that_writes_shared_parameters_is_stopped(ray, device):
    with distributed.Cluster(CATCH, 9, HABIT, workers=2, device=device) as cluster:
        for _ in range(2):
            with pytest.raises(ValueError, match=r"habit\.h cannot learn: it wrote"):
                cluster.run(5)
        with pytest.raises(ValueError, match="cannot learn"):
            cluster.snapshot()
    assert cluster.history.totals.steps == 0
    with pytest.raises(ValueError, match=r"habit\.h cannot learn: it wrote"):  # with its first moves
        distributed.Cluster(DUEL, 101, workers=2, device=device, opponent=HABIT)


@pytest.mark.parametrize(("games", "workers", "parameters"), [(9, 2, [-1.0]), (1, 1, [1.0])])
def test_shared_parameters_may_be_read_or_be_one_workers(ray, games, workers, parameters):
    policy = Policy(HABIT, parameters=parameters)
    with distributed.Cluster(CATCH, games, policy, workers=workers, device="cpu") as cluster:
        cluster.run(40)
        expected = alone(CATCH, games, 40, policy)
        assert cluster.policy_parameters() == policy.parameters
    assert_same(whole(cluster.history), whole(expected.history))


def test_a_game_and_policies_in_python_need_no_code_on_the_workers(ray, device, tmp_path):
    """No worker can import this module, just as none has a program's `__main__`."""

    def choose(board, legal, weights, random):
        return int(random.random() < weights[0])

    policy, options = Policy(choose, parameters=HABITS / 7), {"goal": 5, "trouble": Stuck}
    keywords = {"options": options, "opponent": Policy(choose, parameters=[0.5])}
    with distributed.Cluster(Race, 101, policy, workers=2, device=device, **keywords) as cluster:
        cluster.run(30)
        cluster.save(path := tmp_path / "a.npz")
        cluster.parameters["pace"] = -1
        with pytest.raises(LookupError, match="backwards, in game"):
            cluster.run(5)
    loaded = vecsim.load(path, device="cpu", game=Race, opponent=choose, options={"trouble": Stuck})
    assert_same(everything(loaded), everything(alone(Race, 101, 30, policy, **keywords)))
    resumed = {"device": device, "resume_from": loaded.snapshot(), **keywords}
    with distributed.Cluster(Race, 101, policy, workers=1, **resumed) as cluster:
        cluster.run(10)
    loaded.run(10, policy)
    assert cluster.history.totals == loaded.history.totals


def test_workers_resume_from_values_that_widen_the_state(ray):
    """One worker's seams fit int64, and the other's do not."""
    sim, fields = (
        Simulator(STORED / "miner.py", 2, device="cpu"),
        {"depth": [10**12, 0], "seam": [3, 2**64 - 1]},
    )
    sim.set_positions(fields)
    with distributed.Cluster(
        STORED / "miner.py", 2, workers=2, device="cpu", resume_from=sim.snapshot()
    ) as cluster:
        arrays = cluster.snapshot().arrays
        cluster.run(30)
    sim.run(30)
    assert {name: arrays[f"slot_state.{name}"].tolist() for name in fields} == fields
    assert cluster.history.totals == sim.history.totals


def test_a_workers_warnings_reach_the_program(ray):
    """By the way that "running on the CPU" takes from a worker without CuPy."""
    saved = dataclasses.replace(alone(CATCH, 9, 5).snapshot(), fingerprints={"game": "another"})
    with pytest.warns(UserWarning, match="not the text that saved") as caught:
        distributed.Cluster(CATCH, 9, workers=2, device="cpu", resume_from=saved).close()
    assert [each.filename for each in caught if each.category is UserWarning] == [__file__]


def test_a_worker_that_always_dies_ends_the_run(ray, monkeypatch):
    monkeypatch.setattr(team, "_MOST_REPLACEMENTS", 1)
    with pytest.warns(RuntimeWarning), pytest.raises(RuntimeError, match="died 2 times in a row"):
        distributed.evaluate(CATCH, lambda *_: os._exit(1), 10, workers=1, device="cpu", quiet=True)


@pytest.mark.parametrize(
    ("game", "policy", "keywords"),
    [
        (CATCH, lambda boards, legal: legal.argmax(axis=1), {"keep_boards": True}),
        (DUEL, Policy(HABIT, parameters=-1 - HABITS[:100]), {"opponent": "random"}),
        (
            DUEL,
            "random",
            {"opponent": lambda boards, legal: legal.argmax(axis=1), "openings": 2, "first_game": 1},
        ),
        (FORAGE, "random", {"parameters": {"meals": 1 + np.arange(100) % 4}, "keep_boards": True}),
        pytest.param(
            DUEL,
            "random",
            {
                "opponent": [
                    Policy(HABIT, parameters=-1 - HABITS[:100]),
                    lambda boards, legal: legal.argmax(axis=1),
                ]
            },
            marks=pytest.mark.slow,
        ),
        pytest.param(CAREER, "random", {"positions": {"left": [1, 40, 7]}}, marks=pytest.mark.slow),
    ],
)
def test_an_evaluation_is_the_same_as_on_one_machine(ray, device, game, policy, keywords):
    arguments, keywords = (game, policy, 341, 100, 7), {"quiet": True, "device": device, **keywords}
    results = distributed.evaluate(*arguments, workers=2, **keywords), stats.evaluate(*arguments, **keywords)
    assert_same(*(dataclasses.asdict(result) | {"device": None} for result in results))
    assert list(results[0].measures) == ["eaten", "score_1", "score_2"] * (game == FORAGE)
    assert_same(*(result.to_dict() | {"lines": str(result)} for result in results))
    assert_same(*(result.replay(275)._asdict() for result in results))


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
    assert result(f"eval {CATCH} --episodes 3 --workers 1") == result(f"eval {CATCH} --episodes 3")


def test_the_command_joins_a_ray_by_its_address(ray, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # or Ray swaps loopback for another address
    line = f"run {CATCH} --games 9 --steps 500 --device cpu --json --workers 1 --ray-address"
    printed = subprocess.check_output(
        [*VECSIM, *line.split(), ray.get_runtime_context().gcs_address], timeout=120
    )
    assert json.loads(printed)["sum"] == alone(CATCH, 9, 500).history.totals.sum


def test_mistakes_get_the_errors_that_they_get_on_one_machine(ray, tmp_path):
    learner = tmp_path / "learner.h"
    learner.write_text(
        HABIT.read_text().replace("count = 1;", "count = 1; static constexpr bool learns = true;")
    )
    for arguments, keywords, message in (
        (("shogi", 4), {}, "unknown game"),
        ((CATCH, 4), {"max_turns": 0}, "max_turns must be from 1"),
        ((CATCH, 4), {"workers": 0}, "workers must be at least 1"),
        ((CATCH, 4), {"device": "cuda:1"}, "device must be one of"),
        ((CATCH, 4), {"parameters": {"gravity": 1}}, "has no parameter 'gravity'"),
        ((LANDER, 4), {"parameters": {"gravity": [1, 2]}, "workers": 2}, r"or \(4,\) with a row for each"),
        ((CATCH, 4, learner), {}, "cannot learn: give it options"),
        ((CATCH, 4, Policy(HABIT, parameters=[[1]] * 5)), {}, "one per game, not 5"),
    ):
        with pytest.raises(ValueError, match=message):
            distributed.Cluster(*arguments, **{"workers": 1, "device": "cpu", **keywords})


@pytest.mark.parametrize(
    ("scheme", "error", "message"),
    [("", ConnectionError, "cannot reach a Ray at"), ("ray://", RuntimeError, r"needs .*ray\[client\]")],
)
def test_an_address_that_cannot_be_joined_is_refused(ray, scheme, error, message, monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setitem(sys.modules, "grpc", None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(error, match=message):
            distributed.Cluster(
                CATCH, 4, workers=1, ray_address=f"{scheme}127.0.0.1:{closed.getsockname()[1]}"
            )


@pytest.mark.slow
def test_a_server_that_is_no_ray_is_refused(ray, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        line = f"run 2048 --device cpu --workers 2 --ray-address 127.0.0.1:{deaf.getsockname()[1]}"
        result = subprocess.run([*VECSIM, *line.split()], capture_output=True, text=True, timeout=60)
    assert "vecsim: error: Failed to connect" in result.stderr


@pytest.mark.slow
def test_the_command_joins_a_ray_through_its_client_server(ray, monkeypatch):
    pytest.importorskip("grpc")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = f"-m ray.util.client.server --mode legacy --host 127.0.0.1 --port {port} --address"
    line = f"run {CATCH} --games 9 --steps 500 --device cpu --json --workers 2 --ray-address"
    with subprocess.Popen([sys.executable, *serve.split(), ray.get_runtime_context().gcs_address]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            assert server.poll() is None
            # Should it hang, it says where.
            watched = "import faulthandler as f, vecsim.cli as c; f.dump_traceback_later(100); c.main()"
            command = [sys.executable, "-c", watched, *line.split(), f"ray://127.0.0.1:{port}"]
            printed = subprocess.check_output(command, timeout=120)
        finally:
            server.kill()
    assert json.loads(printed)["sum"] == alone(CATCH, 9, 500).history.totals.sum
