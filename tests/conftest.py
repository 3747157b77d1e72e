import functools
import gc
import io
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from vecsim import systems
from vecsim.backends import devices
from vecsim.compiler import host

os.environ.setdefault("VECSIM_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "kernels"))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # or the threads of each worker's libraries would spin
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles its imports
os.environ.pop("RAY_ADDRESS", None)  # or tests would join a real cluster
if sys.platform == "win32":  # the files that tests read and write through `Path` are UTF-8 there too
    io.text_encoding = lambda encoding, stacklevel=2: encoding or "utf-8"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Groups of few tests that take long. If one began last, the other workers would stand idle.
LONG_GROUPS = ("ray", "test_benchmarks", "test_sanitizers", "test_against_mctx", "test_search")
FIND_TOOLCHAIN = host.toolchain


@pytest.fixture(scope="session")
def cupy():
    try:
        return devices.open_device("cuda").xp
    except RuntimeError as error:
        pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cupy")
    return request.param


@pytest.fixture(scope="session")
def xp(device):
    return devices.open_device(device).xp


@pytest.fixture(scope="session")
def unoptimising_compiler():
    """A value for CXX: the usual compiler with -O0 last. vecsim often asks its version, so a shell says."""
    usual = host.toolchain()
    # Given to zig itself, -O0 would turn on its sanitizer.
    version, level = ("clang", "-Xclang -O0") if usual.is_clang else ("gcc", "-O0")
    if sys.platform == "win32":  # which has no shell. What follows -Xclang comes last in any case.
        return shlex.join([*usual.command, *level.split()])
    answer = shlex.join(["echo", version, usual.identity])
    script = f'if [ "$1" = --version ]; then {answer}; else exec {shlex.join(usual.command)} "$@" {level}; fi'
    return shlex.join(["sh", "-c", script, "sh"])


@functools.cache
def _toolchain_named(compiler, target):
    return FIND_TOOLCHAIN(target)


@pytest.fixture(autouse=True)
def _optimisation(request, monkeypatch):
    """That compiler never changes, so it need not be asked its version for every kernel."""
    if request.node.get_closest_marker("unoptimised") and not request.config.getoption("optimised"):
        monkeypatch.setenv("CXX", compiler := request.getfixturevalue("unoptimising_compiler"))

        def toolchain(target=systems.HERE):
            is_ours = os.environ.get("CXX") == compiler
            return _toolchain_named(compiler, target) if is_ours else FIND_TOOLCHAIN(target)

        monkeypatch.setattr(host, "toolchain", toolchain)


@pytest.fixture(autouse=True)
def _small_stacks(request):
    """The driver keeps room for a process's largest stack, so a few workers would fill the card."""
    runtime = request.node.get_closest_marker("gpu") and request.getfixturevalue("cupy").cuda.runtime
    yield
    if runtime and runtime.deviceGetLimit(runtime.cudaLimitStackSize) > 8192:
        runtime.deviceSetLimit(runtime.cudaLimitStackSize, 1024)


@pytest.fixture(autouse=True)
def _no_jax():
    """JAX's threads make a fork unsafe, and Ray forks, as do some tests. Which follow is up to chance."""
    yield
    assert "jax" not in sys.modules, "use JAX in a process of its own"


def pytest_addoption(parser):
    parser.addoption("--optimised", action="store_true", help="ignore the mark `unoptimised`")


def pytest_configure(config):
    config.option.loadscopereorder = False  # the order is set below


def group_of(item):
    return item.get_closest_marker("xdist_group").args[0]


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """`-m gpu` selects every test that runs on a GPU.

    A file's tests go to one worker unless they name a group, or two workers would compile the same kernels.
    The long groups go first, and then those with the most tests.
    """
    for item in items:
        on_cuda = hasattr(item, "callspec") and item.callspec.params.get("device") == "cuda"
        if on_cuda or "cupy" in item.fixturenames:
            item.add_marker("gpu")
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    yield
    sizes = Counter(map(group_of, items))
    items.sort(key=lambda item: (group_of(item) not in LONG_GROUPS, -sizes[group_of(item)], group_of(item)))


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk all that the libraries have made
    gc.set_threshold(20_000)  # The usual 700 spends a twelfth of the tests' time on collecting.


@pytest.fixture(scope="session")
def sanitizing():
    """An environment in which the CPU's kernels are built with both sanitizers."""
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    runtime = subprocess.check_output(["g++", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(runtime).is_file():
        pytest.skip("needs g++'s sanitizers")
    # The last -O counts. Optimising these builds would take minutes.
    flags = "-O0 -fsanitize=address,undefined,bounds-strict -fno-sanitize-recover=all"
    compiler = f"""sh -c 'env -u LD_PRELOAD g++ "$@" {flags}' g++"""
    return os.environ | {"CXX": compiler, "LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
