"""Compares what a game shows in random play with what its header declares."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim import bars, checks, packing
from vecsim.checker.audit import audit
from vecsim.compiler import headers
from vecsim.engine.memory.host_parameters import default_parameters, on_host
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.settings import check_seed
from vecsim.engine.simulator import Simulator
from vecsim.kernels import abi
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text
from vecsim.spec import Spec

Outputs = dict[str, NDArray[Any]]


class Finding(NamedTuple):
    promise: str
    breaks: NDArray[Any]  # whether each game does
    boards: NDArray[Any]  # that show it
    detail: str = ""  # about the first such game


def check_game(
    game: headers.Source,
    *,
    options: headers.Options | None = None,
    parameters: ParameterValues | None = None,
    num_games: int = 256,
    steps: int = 2000,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    max_turns: int | None = None,
) -> str:
    """Plays random games, and looks for mistakes in the rules.

    The games run on the CPU. For a game in Python, a few also play whole episodes as plain Python, on the
    same draws. A game's `resample` must leave the observation and the legal actions of the player to move as
    they were, and must change each attribute that holds a secret.

    Plain Python's attributes must equal the compiled ones exactly, and so must its rewards and observations
    once they are rounded to their arrays' types. The last bit of `sin`, `**`, `@` and the like differs
    between libraries, so plain Python runs a private copy of the methods that calls vecsim's. The report says
    so, and also names the attributes that `reset` does not set: those start afresh only because vecsim
    restores them.

    Rounding is forgiven in two cases: the game sets `float_type`, or the private copy did not reach such a
    function, as in a property or inside `np.logaddexp`. The report then lists the widest gaps between floats,
    and how many episodes *parted* from Python's: an int, a mask or the ending differed, or a float by more
    than 0.001 and 0.1%. A real fault still raises, even after a parting. A move that differs is played again
    from the compiled state, and is forgiven only if a few roundings explain it.

    Args:
        game: anything that `Simulator` takes.
        options: the game's options.
        parameters: the game's parameters.
        num_games: how many games run side by side.
        steps: how many steps each plays.
        seed: decides their chance.
        device: if this is a GPU, the games are played there too, and compared.
        threads: how many the CPU uses. By default there is one for each core.
        max_turns: truncates an episode at this length, in place of the game's own limit.

    Returns:
        A few lines that say what was tried. They say "agreed" only if no difference was forgiven.

    Raises:
        ValueError: with a list of the promises that the game broke.
    """
    steps = checks.whole_number("steps", steps, 1)
    num_games = checks.whole_number("num_games", num_games, 1, abi.MAX_GAMES)
    if max_turns is not None:
        max_turns = checks.whole_number("max_turns", max_turns, 1, abi.MAX_TURNS)
    from vecsim.checker import environments, resampling, twin  # which import the translator

    header, seed = headers.find_game(game, options), check_seed(seed)
    if isinstance(header, headers.PythonEnv):
        header, own = header.for_games(num_games, parameters or {})
        parameters = {**own, **(parameters or {})}
    given, checked = on_host(header, parameters), default_parameters(header, num_games)
    checked.update(given)
    # This comes first, since only the audit survives a header's fault.
    trial, verdict = (checked, num_games, steps, seed, max_turns), None
    if isinstance(header, headers.PythonEnv):
        try:
            verdict = environments.at_length(header, checked.read(), num_games, steps, seed)
        except environments.Mismatch as problem:
            raise _broken(header, [str(problem)]) from None
    elif isinstance(header, headers.PythonGame):
        try:
            verdict = twin.compare(header, given, *trial)
        except twin.BrokenPromise as problem:
            raise _broken(header, [str(problem)]) from None
    elif problems := audit(header, *trial):
        raise _broken(header, problems)
    setup: dict[str, Any] = {"seed": seed, "array": "numpy", "parameters": given, "history_rows": 1}
    setup |= {"threads": threads, "max_turns": max_turns}
    sim, other = (Simulator(header, num_games, device=place, **setup) for place in ("cpu", device))
    if problems := _play(sim, other, steps):
        raise _broken(header, problems)
    finished, arenas, redrawn = sim.history.totals.count, [*_use_of_arenas(sim)], []
    if isinstance(header, headers.PythonGame) and sim.spec.has_resample and sim.spec.suits_mcts:
        try:
            redrawn = [resampling.check(header, sim)]
        except twin.BrokenPromise as problem:
            raise _broken(header, [str(problem)]) from None
    elif header.has_method("resample") and not sim.spec.has_resample:
        redrawn = ["No search will call `resample`, which needs `hidden = True` and `(player, random)`."]
    likeness = (
        "gave the same bits" if verdict and verdict.excuse else "agreed"
    )  # a word kept for exact results
    return "\n".join(
        [
            f"{sim.spec.name} kept its promises in {num_games:,} games of {steps:,} steps.",
            f"{finished:,} episodes ended."
            if finished
            else "No episode ended: try more steps, or declare max_turns.",
            *arenas,
            *redrawn,
            *(verdict.lines() if verdict else ()),
            "The GPU was not compared."
            if other.device == "cpu"
            else f"The CPU and {other.device} {likeness}.",
        ]
    )


def _use_of_arenas(sim: Simulator) -> Iterator[str]:
    if arenas := sim.batch.games.arenas:
        yield (
            f"At the end, a game's arena held up to {arenas.tops().max():,} bytes of objects. "
            f"The largest had grown to {arenas.sizes().max():,} bytes, from {arenas.block_bytes:,}."
        )


def _broken(header: headers.Header, problems: list[str]) -> ValueError:
    return ValueError(f"{header.name} breaks its promises:\n\n" + "\n".join(problems))


def _play(sim: Simulator, other: Simulator, steps: int) -> list[str]:
    spec = sim.spec
    ours, theirs = (
        {name: np.asarray(each.batch.buffers.outputs[name]) for name in spec.outputs(1)}
        for each in (sim, other)
    )
    bounds = {path: packing.bounds_of(space) for path, space in packing.leaves(spec.observation_space)}
    waiters = range(spec.players if spec.players > 1 and spec.has_views and not spec.simultaneous else 0)
    # Only legal actions are played, so nothing else makes the engine truncate early. But an Env may itself.
    least_turns = 0 if isinstance(sim.header, headers.PythonEnv) else sim.batch.argument.max_turns
    problems: dict[str, str] = {}
    for step in bars.over(range(steps + 1), "checking"):
        ended = ours["terminated"] | ours["truncated"]
        shown = [(sim.boards, True), (sim.final_boards, ended)]
        shown += [(sim.observe(player), True) for player in waiters]
        parts = [(packing.at(seen, path, ""), written, path) for seen, written in shown for path in bounds]
        for promise, breaks, boards, detail in (
            *(
                each
                for seen, written, path in parts
                for each in _bad_boards(seen, written, path, *bounds[path])
            ),
            *_bad_play(spec, ours, ended, least_turns),
            _differences(ours, theirs, other.device),
        ):
            if promise not in problems and breaks.any():
                where = f"first in game {breaks.argmax()} after {step} steps"
                problems[promise] = f"{promise}{detail}; {where}:\n{_text(sim, boards[breaks.argmax()])}"
        if step == steps or _cannot_move(ours).any():
            break
        sim.step(sim.random_actions())
        other.run(1)
    if wrapped := sim.history.totals.wrapped:
        problems["wrapped"] = (
            f"scores wrapped around the range of int32 {wrapped:,} times: use smaller rewards"
        )
    return list(problems.values())


def _text(sim: Simulator, board: NDArray[Any]) -> str:
    """A board of cells is shown in the game's looks."""
    if board.dtype == np.int8 and not (sim.spec.simultaneous or sim.spec.board.parts):
        return as_text(Style(sim), board, 0)
    return f"{np.array2string(np.asarray(board), threshold=200)}\n"


def _anywhere(flags: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(flags.reshape(len(flags), -1).any(axis=1))


def _cannot_move(now: Outputs) -> NDArray[Any]:
    if "legal" not in now:
        return np.zeros_like(now["terminated"])
    return _anywhere(np.asarray(~now["legal"].any(axis=-1)))


def _bad_boards(
    boards: NDArray[Any], are_written: NDArray[Any] | bool, path: packing.Path, low: Any, high: Any
) -> Iterator[Finding]:
    for promise, wrong in (
        ("observe gives NaN", np.isnan(boards)),
        ("observe gives a value outside its bounds", (boards < low) | (boards > high)),
    ):
        if (breaks := _anywhere(wrong) & are_written).any():
            place = wrong[breaks.argmax()].argmax()
            index, value = place % low.size, boards[breaks.argmax()].flat[place]
            part = f" of {packing.spelled('the observation', path)}" * bool(path)
            detail = (
                f": value {index}{part} is {value!s}, not from {low.flat[index]!s} to {high.flat[index]!s}"
            )
            yield Finding(promise, breaks, boards, detail)


def _bad_play(spec: Spec, now: Outputs, ended: NDArray[Any], least_turns: int) -> Iterator[Finding]:
    boards, final_boards = now["boards"], now["final_boards"]
    yield Finding("a state from reset has no legal action", _cannot_move(now), boards)
    is_stuck = now["truncated"] & (now["final_turns"] < least_turns)
    yield Finding("a state has no legal action, yet step did not end the episode", is_stuck, final_boards)
    if spec.has_float_rewards:
        promise, not_finite = "step gives a NaN or infinite reward", _anywhere(~np.isfinite(now["rewards"]))
        yield Finding(promise, not_finite & ~ended, boards)
        yield Finding(promise, not_finite & ended, final_boards)
        too_large = _anywhere(np.isfinite(now["final_scores"]) & (abs(now["final_scores"]) >= 2**31)) & ended
        yield Finding("a score is not within ±2^31, so the history leaves it out", too_large, final_boards)


def _differences(ours: Outputs, theirs: Outputs, device: str) -> Finding:
    differs = np.any([_anywhere(_differ(ours[name], theirs[name])) for name in ours], axis=0)
    subject = "two runs of one seed" if device == "cpu" else f"the CPU and {device}"
    promise = f"{subject} differ, as with a static variable, or undefined behaviour"
    return Finding(promise, differs, ours["boards"])


def _differ(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """Compares bits, except those of a NaN, which each device chooses."""
    if one.dtype.kind != "f":
        return np.asarray(one != other)
    bits = f"u{one.itemsize}"
    return np.asarray((one.view(bits) != other.view(bits)) & ~(np.isnan(one) & np.isnan(other)))
