"""One of several constants, chosen at run time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vecsim.translator.ir import Scalar
from vecsim.translator.values.arena import words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import ARRAY, Choice, Maybe, is_number, like
from vecsim.translator.values.numeric import aliasing, arrays, scalars


def is_plain_number(value: Any) -> bool:
    """An enum's member may be an int too, but has more to it."""
    return type(value) in (bool, int, float) or (is_number(value) and isinstance(value, Scalar | np.generic))


def same(one: Any, other: Any) -> bool:
    """Whether nothing could tell the two apart."""
    if one is other or type(one) is not type(other):
        return one is other
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, int | float | str | np.generic | range) and repr(one) == repr(other)


def look_up(flow: Flow, index: Any, options: Sequence[Any]) -> Any:
    """The index must be in range."""
    first = options[0]
    if not isinstance(index, Scalar) or all(same(option, first) for option in options):
        return first if isinstance(index, Scalar) else options[index]
    index = flow.keep(index)
    examples = dict(zip(map(type, options), options, strict=True))  # a long table has few types
    if type(None) in examples:
        given = next(option for option in options if option is not None)
        is_there = look_up(flow, index, [option is not None for option in options])
        return Maybe(
            is_there, look_up(flow, index, [given if each is None else each for each in options]), None
        )
    if (
        flow.has_arena
        and len(examples) == 1
        and type(first) in (int, bool)
        and 0 <= min(options) <= max(options) < 256 >= len(options)
    ):
        return scalars.cast(
            words.table(flow, index, dict(enumerate(map(int, options)))), scalars.type_of(first)
        )
    if all(map(is_plain_number, examples.values())):
        return arrays.row(flow, arrays.view(flow, tuple(options)), index)
    if len(examples) == 1 and isinstance(first, tuple | list | np.ndarray):
        lengths = list(map(len, options))
        if isinstance(first, tuple) and len(set(lengths)) == 1 and len(first) <= 16:
            return like(first, (look_up(flow, index, column) for column in zip(*options, strict=True)))
        is_copied = isinstance(first, np.ndarray) or not flow.has_arena  # No slot could hold it otherwise.
        if is_copied and (ragged := _padded(flow, index, options, lengths)) is not None:
            return ragged
    return Choice(index, tuple(options))


def _has_whole_field(items: Any) -> bool:
    """Of rows such as (probability, state, reward)."""
    fields = (field for row in items if isinstance(row, tuple) for field in row)
    return any(isinstance(field, int | np.integer) for field in fields)


def _padded(flow: Flow, index: Scalar, options: Sequence[Any], lengths: list[int]) -> Any:
    """Sequences of numbers, such as each cell's neighbours, as the rows of one table."""
    longest = options[int(np.argmax(lengths))]
    form = arrays.form_of(flow, longest)
    if form and form.type and form.type.kind == "f" and any(map(_has_whole_field, options)):
        return None  # it would come back as a float
    rows = tuple((*option, *longest[len(option) :]) for option in options)
    if form is None or arrays.form_of(flow, rows) is None:
        return None
    table = arrays.view(flow, rows)
    table.identity.include(aliasing.origins_of(flow, tuple(options)))
    row = arrays.row(flow, table.but(kinds=ARRAY * len(table.shape)), index)
    length = scalars.within(flow.keep(look_up(flow, index, lengths)), 0, max(lengths))
    arrays_among = (arrays.form_of(flow, option) for option in options if isinstance(option, np.ndarray))
    spacing = max([row.spacing, *(each.spacing for each in arrays_among if each)])
    return row.but(shape=(length, *row.shape[1:]), kinds=form.kinds, spacing=spacing)
