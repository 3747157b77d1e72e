"""`make_vec`: any gymnasium environment, compiled, behind gymnasium's vector interface."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.vector import AutoresetMode

from vecsim import checks
from vecsim.compiler import environments
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.envs.common import mode_of
from vecsim.envs.compiled.simulator import CompiledSimulator
from vecsim.history import buffer

if TYPE_CHECKING:
    from vecsim.envs.compiled.vector import CompiledVectorEnv

__all__ = ["make_vec"]


def make_vec(
    env: str | gymnasium.Env[Any, Any] | Callable[..., gymnasium.Env[Any, Any]],
    num_envs: int = 1,
    *,
    wrappers: Sequence[Callable[[Any], gymnasium.Env[Any, Any]]] | None = (),
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    array: str = "numpy",
    device: str = "auto",
    copy: bool = True,
    info: bool = True,
    parameters: ParameterValues | None = None,
    keep: Sequence[str] = (),
    verify: bool = True,
    max_episode_steps: int | None = None,
    threads: int | None = None,
    history_rows: int = buffer.DEFAULT_ROWS,
    heap_bytes: int | None = None,
    **kwargs: Any,
) -> "CompiledVectorEnv":
    """Takes the place of `gymnasium.make_vec`. The same seeds and actions give `SyncVectorEnv`'s episodes.

    Attributes last from one episode to the next. A number has the type that Python would give it at each
    step, and an action reaches the rules in the dtype in which you give it.

    If `__init__` draws random numbers that outlast the first `reset`, such as the arms of a bandit, it runs
    once for each environment. To find that out, `make_vec` makes up to 65 instances, which then become the
    first environments. Such draws must be numbers or arrays, and reading any other kind is an error.

    If all instances hold one object of yours, such as a config, you may change its numbers, its strings and
    its arrays of up to 256 values. A change takes effect at the next `step` or `reset`.

    Args:
        env: an id, a class, a function that makes an environment, or an instance. An instance is copied as
            it is, so all environments share what its `__init__` has drawn.
        num_envs: how many run side by side.
        wrappers: each is called on every environment, in order, and is compiled with it.
        autoreset_mode: one of gymnasium's three.
        array: "numpy", "cupy" or "torch", the kind of every array returned.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one. With NumPy arrays, "auto"
            leaves a small batch to the CPU, by the rule that `VectorEnv` gives.
        copy: if False, the simulator's own arrays are returned, and the next step or reset overwrites them.
        info: if False, infos are empty, and what only they needed is not computed.
        parameters: first values for attributes, each for all environments or with a row for each. They stay
            settable in `simulator.parameters`.
        keep: the names of containers that the rules only add to, such as a list or a dict by step, and that
            must not be dropped. A `render_mode` keeps all such containers.
        verify: on first use, plays 300 steps in plain Python too, and raises on a difference. The plain side
            runs a private copy of the rules with vecsim's inexact functions and global generators, so the
            comparison is exact and nothing is patched. A success is remembered in the cache of kernels.
        max_episode_steps: truncates an episode, in place of the environment's own limit; -1 for no limit.
        threads: the most CPU threads to use. By default there is one for each core.
        history_rows: how many of the latest steps `simulator.history` keeps.
        heap_bytes: the room for objects that each environment starts with. By default a trial decides.
        **kwargs: for the environment, such as `render_mode`.

    Raises:
        TranslationError: with the line that cannot be compiled, or the step and the value that differ.
    """
    from vecsim.envs.compiled.vector import CompiledVectorEnv  # which imports the translator
    from vecsim.translator.interfaces.envs.making import Maker

    if not environments.is_env(env) and not isinstance(env, str):
        raise TypeError(
            f"make_vec takes a gymnasium.Env, its id, its class or a function that makes one, not {env!r}; "
            "a vecsim.Game goes to vecsim.envs.VectorEnv"
        )
    if foreign := {"vectorization_mode", "vector_kwargs"} & kwargs.keys():
        raise TypeError(
            f"make_vec takes no {min(foreign)}: it has one way to run, "
            "and takes `autoreset_mode` and `copy` itself"
        )
    if isinstance(keep, str) or callable(wrappers):
        raise TypeError("`wrappers` and `keep` must each be a list, even of one item")
    if not isinstance(parameters := {} if parameters is None else parameters, Mapping):
        raise TypeError(
            f"parameters must be a dict, such as {{'gravity': 9.8}}, not {type(parameters).__name__}"
        )
    if max_episode_steps not in (None, -1):
        max_episode_steps = checks.whole_number("max_episode_steps, unless -1,", max_episode_steps, 1)
    mode, count = mode_of(autoreset_mode), checks.whole_number("num_envs", num_envs, 1)
    maker = Maker(env, kwargs, tuple(wrappers or ()), max_episode_steps, bool(info), tuple(keep))
    # A reset with nothing but a mask leaves the environments an empty dict of options.
    game = environments.made_by(
        maker, tuple(parameters), (None, {}) if mode is AutoresetMode.DISABLED else (None,)
    )
    sim = CompiledSimulator(
        game,
        count,
        verifies=verify,
        device=device,
        array=array,
        autoreset=mode.name.lower(),
        parameters=parameters,
        threads=threads,
        history_rows=history_rows,
        heap_bytes=heap_bytes,
    )
    return CompiledVectorEnv(sim, mode, copy)
