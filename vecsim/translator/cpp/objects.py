"""Lays out the objects of an arena, and writes the table by which cpp/runtime/collector.h walks them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Storage
from vecsim.translator.ir.arena import Blueprint
from vecsim.translator.types.machine import LONG

LENGTH_AT, ITEMS_AT, UNIT = 4, 8, 8
_MOST_BYTES = 2**16 - UNIT  # of an object's fields, or of one item


class Spot(NamedTuple):
    offset: int
    stride: int = 0  # of an item


def lay_out(blueprints: Sequence[Blueprint], length: Storage) -> dict[Storage, Spot]:
    """A field lies at the same offset in every species that has it, so a load needs no dispatch."""
    spots, taken = {length: Spot(LENGTH_AT)}, {each: set(range(LENGTH_AT)) for each in blueprints}
    owners: dict[Storage, list[Blueprint]] = {}
    for each in blueprints:
        for field in each.fields:
            owners.setdefault(field, []).append(each)
    for field in sorted(owners, key=lambda field: (field is not length, -len(owners[field]), -_size(field))):
        used = set().union(*(taken[each] for each in owners[field]))
        free = (at for at in itertools.count(0, _alignment(field)) if used.isdisjoint(_span(field, at)))
        spots[field] = Spot(next(free))
        for each in owners[field]:
            taken[each].update(_span(field, spots[field].offset))
    for each in blueprints:
        each.bytes = _rounded(max(taken[each]) + 1, UNIT)
        if each.items is not None:
            items = sorted(each.items, key=_alignment, reverse=True)
            *starts, end = itertools.accumulate(map(_size, items), initial=0)
            each.item_bytes = _rounded(end, _alignment(items[0])) if items else 1
            spots |= {
                item: Spot(ITEMS_AT + at, each.item_bytes) for item, at in zip(items, starts, strict=True)
            }
        if max(each.bytes, each.item_bytes) > _MOST_BYTES:
            raise Refusal(f"{each.name} has more than {_MOST_BYTES:,} bytes of attributes; use a list")
    return spots


def table(blueprints: Sequence[Blueprint], spots: dict[Storage, Spot]) -> Iterator[str]:
    offsets, rows = [0], ["{},"] * (max((each.number for each in blueprints), default=0) + 1)
    for each in blueprints:
        own = [
            [spots[part].offset for part in parts if part in each.handles]
            for parts in (each.fields, each.items or ())
        ]
        numbers = each.bytes, each.item_bytes, len(offsets), *map(len, own), int(each.has_room_to_spare)
        rows[each.number] = f"{{{', '.join(map(str, numbers))}}},  // {each.name}"
        offsets += itertools.chain(*own)
    yield from ("  struct Species {", "    static const py::Blueprint* blueprints() {")
    yield from (
        "      static const py::Blueprint rows[] = {",
        *(f"          {row}" for row in rows),
        "      };",
    )
    yield from ("      return rows;", "    }", "    static const u16* handles() {")
    yield f"      static const u16 offsets[] = {{{', '.join(map(str, offsets))}}};"
    yield from ("      return offsets;", "    }", "  };", "")


def fingerprint(roots: Sequence[str]) -> Iterator[str]:
    """Writes the method by which kernels/rules/rules.h tells positions apart. The roots are of `state`."""
    yield from (
        "  u64 fingerprint(State& state) const {",
        "    const py::Home& home = py::aligned<Memory>(memory).arena;",
    )
    yield f"    u32 roots[] = {{{', '.join([*(f'u32({each})' for each in roots), '0'])}}};"
    given = f"home.block.bytes, home.top, roots, {len(roots)}"
    yield f"    u64 hash = py::Collector<Species>::fingerprint({given});"
    yield from (f"    {each} = roots[{place}];" for place, each in enumerate(roots))
    yield from ("    return hash;", "  }", "")


def _size(field: Storage) -> int:
    return field.type.dtype.itemsize


def _alignment(field: Storage) -> int:
    return 4 if field.type is LONG else _size(field)


def _span(field: Storage, start: int) -> range:
    return range(start, start + _size(field))


def _rounded(size: int, unit: int) -> int:
    return size + -size % unit
