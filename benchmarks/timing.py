"""Clocks, sizes and units."""

import contextlib
import functools
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from tqdm import tqdm

from vecsim.backends.base import Backend

_Size = TypeVar("_Size")
Call = Callable[[], object]
Row = tuple[str, str, str, str]  # the work, vecsim's figure, what it stands beside, and their ratio


class Mode:
    is_quick = False  # if so, all the code runs at tiny sizes, and the figures mean nothing


def sized(full: _Size, quick: _Size) -> _Size:
    return quick if Mode.is_quick else full


def stopwatch(backend: Backend, call: Call, calls: int = 1) -> float:
    """Seconds per call, from an idle device to an idle device."""
    backend.wait()
    started = time.perf_counter()
    for _ in range(calls):
        call()
    backend.wait()
    return (time.perf_counter() - started) / calls


def medians(*trials: Callable[[], float], rounds: int = 7) -> list[float]:
    """Each trial's median. They take turns, so that drift hits all alike; the first round only warms up."""
    results = [[trial() for trial in trials] for _ in range(sized(rounds, 1) + 1)]
    return [statistics.median(column) for column in zip(*results[1:], strict=True)]


def seconds(backend: Backend, *works: Call, calls: int = 1, rounds: int = 7) -> list[float]:
    calls = sized(calls, 1)
    return medians(*(functools.partial(stopwatch, backend, work, calls) for work in works), rounds=rounds)


@contextlib.contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Freeing an earlier graph, or what JAX has left behind, during a capture would break that."""
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def captured(work: Call) -> Call:
    """The same work as one CUDA graph."""
    import torch

    with no_garbage_collection(), torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        work()
    return graph.replay


def from_cold(script: str, *arguments: str, runs: int = 1) -> list[float]:
    """The numbers that a script prints, in new processes whose shared cache starts empty."""
    with tempfile.TemporaryDirectory() as cache:
        # CUDA's own cache would otherwise answer for NVRTC.
        cold = os.environ | {"VECSIM_CACHE": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, "-c", script, *arguments]
        return [
            float(word) for _ in range(runs) for word in subprocess.check_output(command, env=cold).split()
        ]


@functools.cache
def copy_bandwidth(backend: Backend) -> float:
    """Bytes read plus bytes written per second, in a copy of 1 GiB."""
    source = backend.xp.ones(sized(2**30, 2**20), "uint8")
    target = source.copy()
    return 2 * len(source) / seconds(backend, lambda: backend.xp.copyto(target, source), calls=10)[0]


def rate(per_second: float, unit: str = "steps/s") -> str:
    number = tqdm.format_sizeof(per_second)
    return (
        f"{number[:-1]} {number[-1]}{' ' * (unit != 'B/s')}{unit}"
        if number[-1].isalpha()
        else f"{number} {unit}"
    )


def duration(time_taken: float) -> str:
    scale, unit = (1, "s") if time_taken >= 0.1 else (1e3, "ms") if time_taken >= 1e-3 else (1e6, "µs")
    return f"{time_taken * scale:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x"
