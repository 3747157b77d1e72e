"""Compiles and links every game for macOS, on any system. It runs nothing: see docs/systems.md."""

from vecsim.compiler import headers
from vecsim.compiler.base import KERNELS, Unit
from vecsim.compiler.host import HostCompiler
from vecsim.engine.blueprint import Blueprint
from vecsim.engine.sinks import Statistics
from vecsim.systems import Target

APPLE, INTEL = Target("darwin", "aarch64", "apple_m1"), Target("darwin", "x86_64", "skylake")
HEADS = {APPLE: bytes.fromhex("cffaedfe0c000001"), INTEL: bytes.fromhex("cffaedfe07000001")}  # of Mach-O
SIGNATURE = bytes.fromhex("fade0cc0")  # without which Apple's processors load no code


def blueprint(game: str) -> Blueprint:
    return Blueprint(headers.find_game(game), sinks=(Statistics(),))


def link(unit: Unit, function: str, target: Target = APPLE) -> None:
    """The linker refuses a call of anything that macOS lacks."""
    code = HostCompiler(target=target).build(unit).read_bytes()
    assert code.startswith(HEADS[target])
    assert f"\0_{function}\0".encode() in code
    assert SIGNATURE in code or target == INTEL
    print(f"linked {function} of {unit.game and unit.game.label} for {target.model}", flush=True)


for game in headers.all_games():
    link(blueprint(game).unit("step"), "step")
demo = blueprint("2048")
learning = demo.unit("run", headers.find_policy("ntuple", demo.game))
link(learning, "run")
link(learning, "run", INTEL)
link(demo.unit(KERNELS / "copy.cpp"), "kernel")
link(demo.unit("audit"), "audit")
