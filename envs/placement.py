"""Decides where "auto" puts a vector environment with NumPy arrays. Its results are the same either way."""

from vecsim.backends import devices
from vecsim.building import BuildError
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.description import describe
from vecsim.envs.common import EnvSimulator

# While the host waits for a GPU's launch, a core steps about this many simple games, or draws these bytes.
_MOST_GAMES = 1024
_MOST_BYTES = 2**15
# However slow a game is, a core plays about this many in the time that a GPU's thread takes for one.
_FEW_GAMES = 64


class VectorSimulator(EnvSimulator):
    """This simulator is stepped from the host, and waited for at every step."""

    def prefers_cpu(self, config: BuildConfig, num_games: int) -> bool:
        """An opponent's weights or network may be on the GPU, so it stays with them."""
        if num_games > _MOST_GAMES or config.has_host_opponent:
            return False
        cpu = devices.open_device("cpu")
        try:
            program = cpu.program(config.unit("step"))
        except BuildError:  # a header may be written for a GPU alone
            return False
        facts, (spec, _) = program.facts(), describe(cpu, program, config)
        if facts.opponent.parameter_count:
            return False
        shown = sum(
            each.nbytes for each in spec.outputs(num_games).values() if each.name in ("boards", "legal")
        )
        return num_games <= _FEW_GAMES or shown * facts.step_effort <= _MOST_BYTES
