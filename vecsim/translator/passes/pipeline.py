"""Runs the passes over a game's or a policy's entries."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vecsim.translator import ir
from vecsim.translator.ir import Leaf, Storage
from vecsim.translator.ir.arena import Blueprint
from vecsim.translator.ir.dump import dump
from vecsim.translator.ir.intervals import Range
from vecsim.translator.ir.verifier import verify
from vecsim.translator.passes import (
    bulk,
    collection,
    folding,
    fusion,
    inlining,
    jumps,
    loops,
    narrowing,
    pruning,
    reloads,
    scopes,
    speculation,
    stack,
)

Pass = Callable[[list[ir.Function]], object]


class Arena(NamedTuple):
    roots: Sequence[ir.Variable]  # the members of the state that may lead into it
    blueprints: Sequence[Blueprint]
    length: Storage


class Settings(NamedTuple):
    is_single: bool = False  # every float is a float32
    asked: Mapping[Leaf, Range] = {}  # values that members of the state must hold, beside those of play
    lifetime: int = 1  # the most calls that one state goes through
    scratch: dict[str, list[Storage]] | None = None  # If given, it gets each entry's large arrays.
    outputs: Collection[Leaf] | None = None  # of the state. If they are given, the passes of bulk.py run.
    arena: Arena | None = None


def run(entries: list[ir.Function], settings: Settings) -> dict[Leaf, Range]:
    """Leaves the entries fit to print. Gives the values that each member with an inferred range accepts."""
    accepted, arena = dict[Leaf, Range](), settings.arena
    passes: list[tuple[str, Pass]] = [
        ("frontend", verify),
        ("prune", pruning.prune),
        ("collect", lambda own: collection.collect(own, arena.roots, arena.blueprints) if arena else None),
        ("inline", _each(inlining.inline)),
        ("structure", _each(jumps.structure)),
        ("reload", _each(lambda entry: reloads.remove(entry, arena.length) if arena else None)),
        ("clean", _clean),
        ("fuse", _each(fusion.fuse)),
        ("clean", _clean),
        ("build in place", _each(fusion.build_in_place)),
        ("fold", lambda own: accepted.update(folding.fold(own, settings.asked, settings.lifetime))),
        ("structure", _each(jumps.structure)),
        ("clean", _clean),
        ("bulk", lambda own: accepted.update(_in_bulk(own, settings))),
        ("unroll", _each(loops.unroll)),
        ("speculate", _each(speculation.speculate)),
        ("bound", _each(loops.bound)),
        ("verify", lambda own: verify(own, is_whole=False)),
        ("narrow", lambda own: narrowing.narrow(own, settings.is_single)),
        ("fit the stack", _each(lambda entry: _fit(entry, settings))),
        ("declare", _each(scopes.declare)),
    ]
    for number, (name, transform) in enumerate(passes):
        started = time.perf_counter()
        transform(entries)
        if folder := os.environ.get("VECSIM_DUMP"):
            text = f"# {name}: {1e3 * (time.perf_counter() - started):.1f} ms\n{dump(entries)}"
            Path(folder, f"{number:02} {name}.txt").write_text(text, encoding="utf-8")
    return accepted


def _in_bulk(entries: list[ir.Function], settings: Settings) -> dict[Leaf, Range]:
    if settings.outputs is None:
        return {}
    for entry in entries:
        bulk.flatten(entry)
        bulk.straighten(entry)
        bulk.forward(entry, settings.outputs)
    widened = {leaf for leaf, ends in settings.asked.items() if any(ends)}
    return {array: array.ends for array in bulk.pack_floats(entries, widened) if array.is_external}


def _fit(entry: ir.Function, settings: Settings) -> None:
    if settings.scratch is not None:
        settings.scratch[entry.name] = stack.move_out(entry)
    stack.fit(entry)


def _each(transform: Callable[[ir.Function], object]) -> Pass:
    return lambda entries: [transform(entry) for entry in entries]


def _clean(entries: list[ir.Function]) -> None:
    _each(pruning.forward_copies)(entries)
    pruning.prune(entries)
    _each(pruning.tidy)(entries)
