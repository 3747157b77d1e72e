"""Functions, the verifier, the dump, the limits on nesting and the stack, and leaving the process alone."""

import gc
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vecsim
from vecsim.translator import ir
from vecsim.translator.errors import InternalError, Site
from vecsim.translator.frontend.calling import functions
from vecsim.translator.interfaces.games import translate
from vecsim.translator.ir.verifier import IllegalIR, verify
from vecsim.translator.passes import narrowing
from vecsim.translator.source import parsing

pytestmark = pytest.mark.unoptimised


def tower(depth):
    """Each function calls the one below twice, and reads and writes numbers and arrays of all kinds."""
    methods = "".join(
        f"""
    def level_{level}(self, x, cells):
        first, maybe = self.level_{level - 1}((x + {level}) % 97, cells)
        if first % 4 == 0:
            self.total += 0.5
            return self.level_{level - 1}(first // 2, cells)
        cells[first % 5] += 1
        self.grid[x % 3][first % 2] += self.weight
        self.mood = "calm" if maybe is None else "wild"
        return first + len(self.mood), (x if first % 3 else None)
"""
        for level in range(1, depth + 1)
    )
    return f"""
class Game(Base):
    parameters = ("weight",)

    def __init__(self):
        self.total, self.grid, self.mood, self.weight, self.shown = 0, np.zeros((3, 2)), "new", 0.25, [0] * 5

    def level_0(self, x, cells):
        return 100 // (x % 90 - 89) + x * x % 89 + 100, None
{methods}
    def step(self, action, random):
        cells = np.zeros(5, int)
        result, _ = self.level_{depth}(action + int(self.total) % 7, cells)
        self.shown = cells.tolist()
        return result, False
"""


def tower_of_containers(depth):
    """Each function makes arrays, lists and dicts, hands them down, and gives others back."""
    methods = "".join(
        f"""
    def level_{level}(self, v, items, named):
        own, odd = v * 3 % 11, [item for item in items if item % 2]
        if (v[0] + {level}) % 4:
            w, rest, found = self.level_{level - 1}(own, [len(odd), named["x"]], {{"x": int(v[1])}})
            v[2] += found["y"]
        else:
            w, rest, _ = self.level_{level - 1}(own[::-1].copy(), [sum(odd), 3], {{"x": items[0]}})
        self.pose = (self.pose + w + own) % 7
        return (w + own) % 13, [item for item in items if item != len(rest)], {{"y": sum(rest) % 5}}
"""
        for level in range(1, depth + 1)
    )
    return f"""
class Game(Base):
    def __init__(self):
        self.pose = np.zeros(3, int)

    def level_0(self, v, items, named):
        return v + items[1], [item for item in items if item > 2], {{"y": named["x"]}}
{methods}
    def step(self, action, random):
        v = self.pose + action
        w, rest, found = self.level_{depth}(v, [action, 5], {{"x": action}})
        return int(w @ v) + sum(rest) + found["y"], False
"""


def test_a_function_that_is_called_often_is_translated_once(written, device):
    kind = written(tower(14))
    small, large = (len(translate(written(tower(depth))()).text) for depth in (14, 42))
    assert "NOINLINE" in translate(kind()).text
    assert large < 4 * small
    sim, plain, raised = vecsim.Simulator(kind, 1, device=device, array="numpy"), kind(), 0
    for action in np.random.default_rng(0).integers(8, size=60).tolist():
        try:
            reward = plain.step(action, None)[0]
        except ZeroDivisionError:
            with pytest.raises(ZeroDivisionError, match="100 //"):
                sim.step([action])
            sim.reset()
            plain, raised = kind(), raised + 1
            continue
        sim.step([action])
        found = sim.instances([0])[0]
        assert (sim.rewards[0], found.total, found.mood, found.shown) == (
            reward,
            plain.total,
            plain.mood,
            plain.shown,
        )
        assert np.array_equal(found.grid, plain.grid)
    assert raised < 30


@pytest.mark.slow
def test_so_is_one_that_takes_and_gives_containers(written):
    small, large = (len(translate(written(tower_of_containers(depth))()).text) for depth in (8, 24))
    assert large < 4 * small


def test_containers_pass_through_functions_as_in_python(written, device, monkeypatch):
    monkeypatch.setattr(functions, "_LONG_IN_ALL", 0)
    kind = written(tower_of_containers(4))
    assert "NOINLINE" in translate(kind()).text
    sim, plain, score = vecsim.Simulator(kind, 1, device=device, array="numpy"), kind(), 0
    for action in np.random.default_rng(0).integers(8, size=40).tolist():
        sim.step([action])
        score += plain.step(action, None)[0]
        assert (sim.scores[0], *sim.positions()["pose"][0]) == (score, *plain.pose)


def chain(depth, first, call):
    return f"def f0(x):\n    return {first}\n" + "".join(
        f"def f{level + 1}(x):\n    return {call.replace('f', f'f{level}')}\n" for level in range(depth)
    )


def test_calls_that_would_take_years_raise(stepping):
    kind = stepping("return f60(action), False", before=chain(60, "x * x % 1009 + 1", "f(f(x))"))
    with pytest.raises(RuntimeError, match="call has not ended"):
        vecsim.Simulator(kind, 1, device="cpu").step([3])


def test_translating_in_two_threads_leaves_the_process_as_it_is(stepping):
    def deep_game(depth):
        total = " + ".join(["action"] * depth)
        return stepping(f"return f{depth}({total}), False", before=chain(depth, "x", "f(x + 1)"))

    def process():
        return list(warnings.filters), sys.getrecursionlimit(), gc.get_threshold(), np.geterr()

    kinds, before, texts = [deep_game(depth) for depth in (300, 200)], process(), []
    threads = [threading.Thread(target=lambda kind=kind: texts.append(translate(kind()))) for kind in kinds]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        assert process() == before
        threads[0].join(0.01)
    assert (len(texts), process()) == (2, before)
    sim = vecsim.Simulator(kinds[0], 1, device="cpu")
    sim.step([2])
    assert sim.rewards[0] == 900


def test_two_threads_may_parse_at_once():
    def parse(depth):
        if depth:
            return parse(depth - 1)
        return parsing._tree((f"x = {[[threading.get_ident()]] * 5000}",))

    gc.callbacks.append(lambda *_: time.sleep(0.001))  # As a finaliser may, it lets the other thread run.
    try:
        with ThreadPoolExecutor(2) as threads:
            assert all(tree.body for tree in threads.map(parse, (0, 9)))
    finally:
        gc.callbacks.pop()


def layers(count, are_kept):
    lines = [
        f"t{i} = np.zeros(30000); t{i}[action * {i + 3}] = 1.5" + f"; x += t{i}[action * 7]" * (not are_kept)
        for i in range(count)
    ]
    total = " + ".join(f"t{i}[action * 7]" for i in range(count)) if are_kept else "x"
    body = "\n        ".join(["x = 0.0", *lines, f"return {total}, False"])
    return f"class Game(Base):\n    def step(self, action, random):\n        {body}\n"


def test_local_arrays_share_the_stack_or_are_refused(written):
    sim = vecsim.Simulator(written(layers(70, are_kept=False)), 1, device="cpu")
    sim.step([1])
    assert sim.rewards[0] == 1.5
    with pytest.raises(vecsim.TranslationError, match=r"(?s)16,800,000 bytes together.*np\.zeros"):
        translate(written(layers(70, are_kept=True))())


def test_a_long_constant_array_is_data(written, device):
    kind = written("""
        class Game(Base):
            def __init__(self):
                self.prices = np.random.default_rng(0).random(200_000)

            def step(self, action, random):
                return self.prices[action * 20_011] - self.prices[-1 - action], False
    """)
    assert len(translate(kind()).text) < 3000
    sim = vecsim.Simulator(kind, 8, device=device, array="numpy")
    sim.step(np.arange(8))
    assert sim.rewards.tolist() == [np.float32(kind().step(action, None)[0]) for action in range(8)]


SIMPLE = ("self.x = (self.x + action) % 10", "return 0, False")


def test_the_dump_shows_each_pass(stepping, tmp_path, monkeypatch):
    (folder := tmp_path / "dump").mkdir()
    monkeypatch.setenv("VECSIM_DUMP", str(folder))
    translate(stepping(*SIMPLE)())
    texts = {path.stem[3:]: path.read_text() for path in folder.iterdir()}
    assert "(%.int (+.int state.x action) 10)" in texts["frontend"]
    assert "state.x: int[0..9]" in texts["fold"]
    assert "state.x: int32[0..9]" in texts["narrow"]


def test_a_fault_of_a_pass_is_not_blamed_on_the_user(stepping, monkeypatch):
    monkeypatch.setattr(narrowing, "holding", None)
    with pytest.raises(InternalError, match="a fault of vecsim's"):
        translate(stepping(*SIMPLE)())


def illegal_bodies():
    whole, real = ir.Variable(ir.INT, "whole"), ir.Variable(ir.FLOAT, "real")
    start = [ir.Assign(whole, ir.literal(1, ir.INT)), ir.Assign(real, ir.literal(1, ir.FLOAT))]
    return {
        "SHIFT_LEFT": [*start, ir.Assign(whole, ir.apply(ir.Op.SHIFT_LEFT, ir.INT, whole, real))],
        "no convert": [*start, ir.Assign(real, whole)],
        "never assigned": [ir.Assign(whole, ir.Variable(ir.INT))],
        "no truth": [*start, ir.If(whole)],
        "outside its block": [ir.Block([], label := ir.Label()), ir.Exit(label)],
        "outside a loop": [ir.Break()],
    }


@pytest.mark.parametrize(("problem", "body"), illegal_bodies().items(), ids=illegal_bodies())
def test_the_verifier_refuses_what_is_illegal(problem, body):
    with pytest.raises(IllegalIR, match=problem):
        verify([ir.Function("step", body, Site("rules.py", 1, ""))])
