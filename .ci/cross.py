"""Compiles and links every game for macOS, and the demo's kernels for Windows too. It runs none of them."""

from vecsim import Policy
from vecsim.compiler import headers
from vecsim.compiler.base import ENTRIES, Unit
from vecsim.compiler.host import HostCompiler
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.description import describe_on_host
from vecsim.engine.sinks import Statistics
from vecsim.systems import Target
from vecsim.training.ppo.learner import Plan

APPLE = Target("darwin", "aarch64", "apple_m1")
# What a library must hold: its format and processor, and for Apple's the signature that they insist on.
MARKS = {
    APPLE: [b"\xcf\xfa\xed\xfe\x0c\0\0\x01", b"\xfa\xde\x0c\xc0"],
    Target("darwin", "x86_64", "skylake"): [b"\xcf\xfa\xed\xfe\x07\0\0\x01"],
    Target("win32", "x86_64", "skylake"): [b"PE\0\0\x64\x86"],
    Target("win32", "aarch64", "oryon_1"): [b"PE\0\0\x64\xaa"],
}


def config(game: str) -> BuildConfig:
    return BuildConfig(headers.find_game(game), sinks=(Statistics(),))


def link(name: str, unit: Unit, target: Target = APPLE) -> None:
    """The linker refuses a call of anything that the system lacks."""
    print(f"{name}, for {target.system} on {target.model}", flush=True)
    code = HostCompiler(target=target).build(unit).read_bytes()
    assert all(mark in code for mark in MARKS[target])


for game in headers.all_games():
    link(game, config(game).unit("step"))
demo = config("2048")
for target in MARKS:
    link("the demo's learner", demo.unit("run", headers.find_policy("ntuple", demo.game)), target)
network = Policy("network").header(demo.game)
plan = Plan.of(network.shape, describe_on_host(demo.game)[0], on_gpu=False)
for target in MARKS:
    link("PPO's learner", plan.learner_unit(), target)
link("PPO's rollout", plan.rollout_unit(demo, network))
link("copies", demo.unit(ENTRIES / "copy.cpp"))
link("the audit", demo.unit("audit"))
