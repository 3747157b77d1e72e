import contextlib
import gc
import subprocess
import sys

import numpy as np
import pytest
from helpers import DICE, HEADERS, OUTPUTS, ROOT, assert_same, everything, host
from numpy.testing import assert_array_equal

from vecsim import Policy, Simulator, stats
from vecsim.envs import VectorEnv

torch = pytest.importorskip("torch")


def keep_busy():
    """Queues about 0.2 s of work on torch's current stream."""
    torch.cuda._sleep(400_000_000)


@contextlib.contextmanager
def on_a_busy_side_stream():
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        yield
    torch.cuda.synchronize()


def stepped_on_the_cpu(*actions):
    sim = Simulator("2048", 50, device="cpu")
    for action in actions:
        sim.step([action] * 50)
    return everything(sim)


@pytest.mark.unoptimised
def test_tensors_are_the_kernels_own_memory(device):
    sim = Simulator("2048", 50, device=device, array="torch", keep_actions=2)
    plain = Simulator("2048", 50, device="cpu", keep_actions=2)
    held = {name: getattr(sim, name) for name in OUTPUTS}
    for each in (sim, plain):
        each.run(150)
        each.step(each.random_actions())
        each.reset(mask=each.turns > 100)
    assert_same(everything(sim), everything(plain))
    assert_array_equal(host(sim.recent_actions()), plain.recent_actions())
    assert sim.boards.data_ptr() == sim.batch.argument.arrays[0]
    assert all(tensor is getattr(sim, name) for name, tensor in held.items())
    for tensor in (*held.values(), sim.random_actions(), sim.recent_actions()):
        assert (type(tensor), tensor.device.type) == (torch.Tensor, device)


@pytest.mark.parametrize("array", ["torch", None, "numpy"])
def test_actions_of_any_integer_type_stride_and_place(device, array):
    sim = Simulator("2048", 50, device=device, array=array)
    for dtype in (torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64):
        sim.reset(seed=0)
        sim.step(torch.full((50,), 1, dtype=dtype, device=device))
        sim.step(torch.tensor([[0, 2]] * 50, dtype=dtype, device=device)[:, 1])
        sim.step(torch.tensor(3, dtype=dtype, device=device).expand(50))
        sim.step(torch.zeros(50, dtype=dtype))
        assert_same(everything(sim), stepped_on_the_cpu(1, 2, 3, 0))


def test_wrong_tensors_get_clear_errors(device):
    sim = Simulator("2048", 3, device=device, array="torch")
    for dtype in (torch.float32, torch.float64, torch.bfloat16):
        with pytest.raises(TypeError, match="actions must be integers"):
            sim.step(torch.zeros(3, dtype=dtype, device=device, requires_grad=True))
    with pytest.raises(ValueError, match=r"shape \(3,\), one per game, not \(3, 1\)"):
        sim.step(torch.zeros(3, 1, dtype=torch.int64, device=device))
    with pytest.raises(ValueError, match="must be contiguous"):
        sim.step([0] * 3, out={"rewards": torch.zeros(3, 2, device=device)[:, 0]})
    assert sim.history.totals.steps == 0


def test_autograd_notices_that_a_step_overwrote_its_mask(device):
    sim, row = Simulator("2048", 3, device=device, array="torch"), torch.ones(3, 4, dtype=bool, device=device)
    for mask, out in ((sim.legal, None), (row, {"legal": row})):
        loss = torch.where(mask, torch.ones(3, 4, device=device, requires_grad=True), 0).sum()
        sim.step([0] * 3, out=out)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
    with torch.inference_mode():
        Simulator("2048", 3, device=device, array="torch").step([0] * 3, out={"legal": row.clone()})


@pytest.mark.unoptimised
def test_a_tensor_of_parameters_is_used_in_place(device):
    sim = Simulator(DICE, 4, device=device, array="torch", keep_actions=1)
    weights = torch.nn.Parameter(torch.ones(1, device=device))
    policy, fresh = Policy(HEADERS / "favourite.h", parameters=weights), Policy(HEADERS / "favourite.h")
    sim.run(1, policy)
    assert policy.parameters is weights
    assert host(sim.recent_actions()).tolist() == [[1]] * 4
    sim.run(1, fresh)
    fresh.parameters += 1
    sim.run(1, fresh)
    assert (type(fresh.parameters), fresh.parameters.device.type) == (torch.Tensor, device)
    assert host(sim.recent_actions()).tolist() == [[1]] * 4


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.unoptimised
def test_the_vector_env_returns_tensors(device, copy):
    def as_numpy(result):
        if isinstance(result, dict):
            return {key: as_numpy(value) for key, value in result.items()}
        if isinstance(result, tuple):
            return tuple(map(as_numpy, result))
        assert (type(result), result.device.type) == (torch.Tensor, device)
        return host(result)

    keywords = {"autoreset_mode": "SameStep", "opponent": "random", "render_mode": "ansi"}
    envs = VectorEnv("connect_four", 200, device=device, array="torch", copy=copy, **keywords)
    plain = VectorEnv("connect_four", 200, device="cpu", **keywords)
    np.testing.assert_equal(as_numpy(envs.reset(seed=0)), plain.reset(seed=0))
    for _ in range(12):
        ours, theirs = (each.step(each.simulator.random_actions()) for each in (envs, plain))
    np.testing.assert_equal(as_numpy(ours), theirs)
    assert (ours[0] is envs.simulator.boards) != copy
    for mask in (ours[2], theirs[2]):
        restarted = envs.reset(options={"reset_mask": mask})
        np.testing.assert_equal(as_numpy(restarted), plain.reset(options={"reset_mask": theirs[2]}))
    assert envs.render() == plain.render()


def test_statistics_take_and_give_tensors(device):
    rng = np.random.default_rng(0)
    vectors, symbols = rng.integers(9, size=(40, 6)).astype(np.float32), rng.integers(3, size=(5, 30))
    calls = [
        lambda to: stats.nearest(to(vectors), to(vectors[:7] + 0.25)),
        lambda to: stats.first_k(to(symbols[0]), to(vectors[:30]), 2),
        lambda to: stats.repetition(to(symbols), 3),
    ]
    for call in calls:
        for ours, plain in zip(
            call(lambda array: torch.tensor(array, device=device)), call(np.array), strict=True
        ):
            assert (type(ours), ours.device.type) == (torch.Tensor, device)
            assert_array_equal(host(ours), plain)
    learned = torch.tensor(vectors, device=device, dtype=torch.bfloat16, requires_grad=True)
    assert stats.minmax(learned) == (0, 8)
    assert stats.nearest(learned, vectors[3]) == (3, 0)

    recorder, scores = stats.Recorder(), torch.tensor([5, 6, 7], dtype=torch.int32, device=device)
    recorder.record(scores, scores != 6, reset=True)
    assert (recorder.history.sum.tolist(), scores.tolist()) == ([12], [0, 6, 0])

    ours = stats.evaluate("2048", lambda _, legal: legal.byte().argmax(1), 99, device=device, array="torch")
    plain = stats.evaluate("2048", lambda _, legal: legal.argmax(1), 99, device="cpu")
    assert_array_equal(ours.scores, plain.scores)


@pytest.mark.parametrize("array", ["torch", "cupy"])
def test_step_waits_for_actions_written_behind_slow_work_on_a_side_stream(cupy, array):
    sim = Simulator("2048", 50, device="cuda", array=array)
    actions = torch.zeros(50, dtype=torch.int64, device="cuda").fill_(0)
    with on_a_busy_side_stream():
        sim.step(actions.fill_(2))
        assert not torch.cuda.current_stream().query()  # so the host did not wait
        assert sim.history.totals.steps == 1
        assert_same(everything(sim), stepped_on_the_cpu(2))


def test_a_cupy_array_is_waited_for_too(cupy):
    sim, actions = Simulator("2048", 50, device="cuda", array="torch"), cupy.zeros(50, np.int32)
    actions.fill(1)  # compiles
    with on_a_busy_side_stream():
        busy = cupy.cuda.Stream.from_external(torch.cuda.current_stream())
        with busy, torch.cuda.stream(torch.cuda.Stream()):
            actions.fill(2)
            sim.step(actions)
    assert_same(everything(sim), stepped_on_the_cpu(2))


def test_another_librarys_actions_live_until_the_kernel_has_read_them(cupy):
    sim = Simulator("2048", 50, device="cuda")
    with on_a_busy_side_stream():
        busy = cupy.cuda.Stream.from_external(torch.cuda.current_stream())
        with busy, torch.cuda.stream(torch.cuda.Stream()):
            for action in (1, 2, 3):  # torch would give each the memory of the one before
                sim.step(torch.full((50,), action, device="cuda"))
    assert_same(everything(sim), stepped_on_the_cpu(1, 2, 3))


def test_every_other_call_is_on_torchs_stream(cupy):
    sim, plain = Simulator("2048", 50, device="cuda", array="torch"), Simulator("2048", 50, device="cpu")
    recorder, scores = stats.Recorder(), torch.zeros(50, dtype=torch.int32, device="cuda")

    def play(each):
        each.reset(seed=4)
        each.run(200)
        each.step([1] * 50)
        return each.history.totals

    expected = play(plain)
    sim.run(0)
    recorder.record(scores, scores.fill_(0) > 0, reset=True)
    stats.minmax(scores)
    with on_a_busy_side_stream():
        assert play(sim) == expected
        keep_busy()
        assert stats.minmax(scores.fill_(7)) == (7, 7)
        keep_busy()
        recorder.record(scores.fill_(2), scores > 0, reset=True)
        assert recorder.history.totals.sum == 100


def test_a_captured_policy_and_step_replay_as_eager_calls_do(cupy):
    torch.manual_seed(0)
    network = torch.nn.Linear(42, 7, device="cuda")

    def rollout_on(sim):
        rewards = torch.zeros(5, 1001, device="cuda")

        @torch.no_grad()
        def roll_out():
            for row in rewards:
                odds = network(sim.boards.flatten(1).float()).masked_fill(~sim.legal, -torch.inf)
                sim.step(odds.argmax(1), out={"rewards": row})

        return roll_out, rewards

    eager, replayed = (Simulator("connect_four", 1001, array="torch", opponent="random") for _ in range(2))
    (call, expected), (captured, rewards) = rollout_on(eager), rollout_on(replayed)
    for _ in range(40):
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured()
    for _ in range(40):
        graph.replay()
    assert torch.equal(rewards, expected)
    assert rewards.any()
    assert_same(everything(replayed), everything(eager))


def test_the_env_neither_waits_nor_allocates(cupy):
    """Capture fails if anything waits for the device."""
    envs = VectorEnv("2048", 50, array="torch", copy=False, autoreset_mode="SameStep")
    envs.reset(seed=0)
    actions, graph = torch.ones(50, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), cupy.cuda.using_allocator(lambda size: pytest.fail("allocated")):
        before = torch.cuda.memory_stats()["allocation.all.allocated"]
        envs.step(actions)
        assert torch.cuda.memory_stats()["allocation.all.allocated"] == before
    graph.replay()
    graph.replay()
    assert_same(everything(envs.simulator), stepped_on_the_cpu(1, 1))


def test_another_simulator_may_be_freed_during_a_capture(cupy):
    """The garbage collector picks its own time, and some ways of freeing would break the capture."""
    sim = Simulator("2048", 50, array="torch")
    others = [Simulator("cartpole", 50, device="cuda", array=array) for array in ("torch", "numpy", "cupy")]
    for other in others:
        other.step(torch.zeros(50, dtype=torch.int64, device="cuda"))
        other.collect(2)
        assert len(other.history.step) == 3
    actions = torch.ones(50, dtype=torch.int64, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        del others, other
        gc.collect()
        sim.step(actions)
    graph.replay()
    assert_same(everything(sim), stepped_on_the_cpu(1))


@pytest.mark.parametrize("first", [pytest.param("import torch", marks=pytest.mark.slow), "pass"])
def test_torch_may_be_imported_before_or_after(device, first):
    program = f"""
{first}
import sys, vecsim
earlier = vecsim.Simulator("2048", 9, device={device!r})
earlier.run(9)
assert ("torch" in sys.modules) == ({first!r} != "pass")
import torch
sim = vecsim.Simulator("2048", 9, device={device!r}, array="torch")
sim.run(9)
assert (sim.scores * 2).tolist() == (earlier.scores * 2).tolist()
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)
