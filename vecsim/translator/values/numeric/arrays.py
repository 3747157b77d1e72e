"""Arrays in memory: making, reading, writing and broadcasting them."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.ir import Home, Op, Scalar, Storage, Type, Variable, arena, intervals, literal
from vecsim.translator.ir.expressions import PLAIN
from vecsim.translator.types import numbers
from vecsim.translator.values.arena import words
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.heap import own_overrides
from vecsim.translator.values.kinds import (
    ARRAY,
    LIST,
    MIXED,
    TUPLE,
    Array,
    Choice,
    Extent,
    Form,
    Identity,
    Items,
    List,
    Maybe,
    Ref,
    Spacing,
    Unusable,
    are_numbers,
    called,
    is_constant,
    is_ndarray,
    is_number,
    is_numeric,
    most,
    spelled,
    strides_for,
)
from vecsim.translator.values.numeric import aliasing, arithmetic, guises, ordering, scalars
from vecsim.translator.values.species import Role, Species

Index = tuple[Extent, ...]

MOST_VALUES = 2**18  # of an array that the rules make; passes/stack.py limits the bytes of them all
_MOST_SPARE = 1024  # values of room for an array whose length varies, where there is an arena instead
_MOST_INSPECTED = 4096  # values of a constant table, in the hope of a formula for them
_MOST_CHOICES = 4  # a constant table of no more is a chain of conditions, which needs no memory


def present(flow: Flow, value: Any) -> Any:
    """A value that is about to be used, and so must not be None."""
    while isinstance(value, Maybe):
        flow.check(scalars.negation(value.is_there), TypeError, f"this is None, and not {called(value)}")
        value = value.value
    if isinstance(value, Unusable):
        raise Refusal(value.reason, needs_constant=True)
    return value


def as_number(flow: Flow, value: Any) -> Any:
    """Gives the number of an IntEnum's member, or of an array with no axes. Other values stay as they are."""
    if not (isinstance(value, Choice) and is_numeric(value)):
        return guises.plain(value)
    numbers = tuple(option + 0 for option in value.options)
    if not isinstance(value.index, Scalar):
        return numbers[value.index]
    return row(flow, view(flow, numbers), flow.keep(value.index))


def contents(flow: Flow, value: Any) -> Any:
    """What a List holds now, as Items or an Array. Other values stay as they are."""
    if not isinstance(value := present(flow, value), List):
        return value
    aliasing.require_fresh(flow, value.identity)
    held = flow.environment[value]
    return value.stored.but(shape=(held, *value.stored.shape[1:])) if value.stored else Items(held)


def form_of(flow: Flow, value: Any) -> Form | None:
    """None unless it is a number, or sequences of numbers in the shape of an array."""
    if is_number(value):
        return Form(scalars.type_of(value), guises=guises.of(value))
    if isinstance(value, Choice) and is_numeric(value):
        return Form(scalars.common(value.options), guises=guises.of(value))
    if isinstance(value, List):
        held, stored = flow.environment[value], value.stored
        value = stored.but(shape=(held, *stored.shape[1:])) if stored else Items(held)
    if isinstance(value, Array):
        return form_in(value)._replace(spacing=ordering.spacing_of(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return Form(
            numbers.type_for(value.dtype), value.shape, ARRAY * value.ndim, ordering.spacing_of(value)
        )
    if not isinstance(value, tuple | list | range):
        return None
    kind = LIST if isinstance(value, Items | list) else TUPLE
    for method in own_overrides(type(value), tuple) if kind == TUPLE and type(value) is not tuple else ():
        flow.facts.add(("flattened", method, len(value)))  # What comes back from memory is a plain tuple.
    if are_numbers(value):
        by_class = dict(zip(map(type, value), value, strict=True))
        examples = list(by_class.values()) if is_constant(tuple(by_class.values())) else list(value)
        return Form(
            scalars.common(examples) if value else None, (len(value),), kind, guises=guises.joined(examples)
        )
    item = joined([form_of(flow, item) for item in value])
    return item and item._replace(shape=(len(value), *item.shape), kinds=kind + item.kinds)


def form_in(array: Array) -> Form:
    """Gives what an array of ours has been made to hold."""
    return Form(array.type, array.shape, array.kinds, array.spacing, array.storage.guises)


def joined(forms: Sequence[Form | None]) -> Form | None:
    """The form that fits each, if they have one shape."""
    known = [form for form in forms if form is not None]
    if len(known) < len(forms) or len({form.shape for form in known}) != 1:
        return None
    types = [form.type for form in known if form.type]
    axes = zip(*(form.kinds for form in known), strict=True)
    kinds = "".join(axis[0] if len(set(axis)) == 1 else MIXED for axis in axes)
    spacing = max(form.spacing for form in known)
    own = frozenset().union(*(form.guises for form in known))
    return Form(numbers.joined(types) if types else None, known[0].shape, kinds, spacing, own)


def new(kind: Type, shape: Index, kinds: str = "", name: str = "") -> Array:
    """In storage that is not yet declared."""
    size = math.prod(map(most, shape))
    if size > MOST_VALUES:
        if all(isinstance(extent, int) for extent in shape):
            raise Refusal(
                f"an array that the rules make has at most {MOST_VALUES:,} values, and this is {shape}"
            )
        raise Refusal("nothing bounds the length of this array; give it a constant one", needs_constant=True)
    return Array(
        Storage(kind, size, name), shape, strides_for(shape), kinds or ARRAY * len(shape), Identity()
    )


def allocate(flow: Flow, kind: Type, shape: Index, kinds: str = "", order: Sequence[int] = ()) -> Array:
    """`order` has the axes from the outermost in memory to the innermost."""
    shape = tuple(fixed_extent(flow, extent) if is_table(extent) else extent for extent in shape)
    if is_for_arena(flow, shape):
        return allocate_in_arena(flow, kind, shape, kinds, order)
    array = new(kind, shape, kinds)
    for origin in array.identity.origins if flow.has_arena else ():
        origin.site = flow.here()
    flow.emit(ir.Declare(array.storage))
    if isinstance(order, ordering.Unsure):
        array = array.but(spacing=Spacing.TURNED)
    return array.but(strides=ordering.strides_in(order, shape)) if order else array


def is_for_arena(flow: Flow, shape: Index) -> bool:
    if not flow.has_arena or not shape:
        return False
    is_long = (
        any(isinstance(extent, Scalar) for extent in shape) and math.prod(map(most, shape)) > _MOST_SPARE
    )
    return is_long or flow.escapes(flow.here())


def species_for(flow: Flow, kind: Type) -> Species:
    species = flow.arena.of((np.ndarray, kind), Role.OBJECT, np.ndarray, "array")
    species.items = species.items or arena.member(kind, "value")
    return species


def allocate_in_arena(
    flow: Flow, kind: Type, shape: Index, kinds: str = "", order: Sequence[int] = ()
) -> Array:
    """Its outermost axis may have any length."""
    outermost, *inner = order or range(len(shape))
    if math.prod(most(shape[axis]) for axis in inner) > MOST_VALUES:
        raise Refusal("nothing bounds the width of this array; only its first axis may have any length", True)
    strides, species = ordering.strides_in([outermost, *inner], shape), species_for(flow, kind)
    count = arithmetic.binary(flow, "*", scalars.largest(shape[outermost], 0), strides[outermost])
    count = scalars.smallest(arithmetic.binary(flow, "+", count, int(kind.is_union)), arena.MOST_ITEMS + 1)
    owner = Ref(words.make(flow, species, count), (species,))
    spacing = Spacing.TURNED if isinstance(order, ordering.Unsure) else Spacing.DENSE
    return Array(
        species.items, shape, strides, kinds or ARRAY * len(shape), Identity(), spacing=spacing, owner=owner
    )


def view(flow: Flow, value: Any) -> Array:
    """Anything that NumPy would take for an array, with a copy only if need be."""
    if isinstance(held := contents(flow, value), Array):
        return held
    if flow.has_arena and (numbers_held := flow.numbers(held)) is not held:
        return view(flow, numbers_held)
    form = form_of(flow, held)
    if form is None and isinstance(held, tuple):  # some of them may be None, or windows
        held = tuple(fixed(flow, item) if isinstance(item, Array) else present(flow, item) for item in held)
        form = form_of(flow, held)
    if form is None or not form.shape:
        raise Refusal(
            f"an array, or sequences of numbers of equal length, is needed here, not {called(held)}"
        )
    kind = form.type or ir.FLOAT
    if is_constant(held):
        order = ordering.order_of(held) if isinstance(held, np.ndarray) else range(len(form.shape))
        storage = _table(flow, held.transpose(order) if isinstance(held, np.ndarray) else held, kind)
        storage.guises, strides = form.guises or PLAIN, ordering.strides_in(order, form.shape)
        array = Array(storage, form.shape, strides, form.kinds, Identity(aliasing.origins_of(flow, held)))
        return array.but(spacing=min(form.spacing, Spacing.SPACED) if is_ndarray(held) else form.spacing)
    array = allocate(flow, kind, form.shape, form.kinds).but(spacing=form.spacing)
    array.storage.guises = form.guises or PLAIN
    for position, item in enumerate(held):
        put(flow, array, position, item)
    return array


def _table(flow: Flow, held: Any, kind: Type) -> Storage:
    try:
        values = np.asarray(held, kind.dtype).ravel()
    except OverflowError:
        values = np.asarray(held, object).ravel()
    if kind.kind == "f" and flow.is_single and values.size <= _MOST_INSPECTED:
        values = values.astype(np.float32)
    storage = Storage(kind, values.size, "table", Home.CONSTANT)
    storage.values = values
    if kind.kind != "f":
        storage.bounds = (int(values.min()), int(values.max())) if values.size else (0, 0)
        if intervals.is_huge(storage.bounds):
            raise Refusal("compiled rules are exact to 128 bits, and this has a constant of more")
    if tags := storage.tag:
        tags.values = np.array([scalars.type_of(each).tag for each in _numbers_in(held)], np.uint8)
    return storage


def _numbers_in(value: Any) -> Iterator[Any]:
    if is_number(value):
        yield value
    else:
        for item in value:
            yield from _numbers_in(item)


def dtype_of(flow: Flow, value: Any) -> Type:
    """Gives the type of the array that NumPy makes of a number, or of sequences in the shape of one."""
    if is_number(held := as_number(flow, contents(flow, value))):
        return numbers.as_numpy(scalars.type_of(held))
    form = form_of(flow, held)
    if form and form.type and (isinstance(held, Array) or not form.type.is_union):
        own = numbers.as_numpy(form.type)
        return own if is_ndarray(held) else numbers.promoted(own, own)
    kinds = {dtype_of(flow, item) for item in held}
    return functools.reduce(numbers.promoted, sorted(kinds, key=str)) if kinds else ir.FLOAT64


def require_int64(flow: Flow, value: Any) -> None:
    """NumPy takes a Python int from 2^63 on for a uint64, which beside another makes no float."""
    form = form_of(flow, value)
    if form and form.type and {ir.INT, ir.UINT64} <= {*form.type.cases} and not is_ndarray(value):
        array = view(flow, value)
        with flow.repeat(array.shape) as index:
            number = load(flow, array, index)
            with flow.when(scalars.has_type(number, ir.INT)):
                scalars.require_fit(flow, number, ir.INT64)


def as_ndarray(flow: Flow, value: Any) -> Array:
    """As `np.asarray`."""
    if set((array := view(flow, value)).kinds) == {ARRAY}:
        return array
    require_int64(flow, array)
    return unified(flow, copy(flow, array, dtype_of(flow, value)))


def unified(flow: Flow, array: Array) -> Array:
    """Gives a new array's values, whose types may depend on the game, the one that NumPy finds for all."""
    if array.type.is_union and (tags := array.storage.tag):
        found = flow.variable(array.type, scalars.cast(0, array.type))
        with flow.repeat(array.shape) as index:
            pair = found, load(flow, array, index)
            is_first = functools.reduce(
                scalars.both, (scalars.compare("==", each, 0) for each in index), True
            )
            tag = scalars.by_case(pair, lambda one, other: numbers.promoted(one, other).tag)
            flow.assign(found.tag, scalars.select(is_first, scalars.cast(pair[1].tag, ir.INT), tag))
        with flow.repeat(array.shape) as index:
            _store(flow, array, tags, address(flow, array, index), found.tag)
    return array


def sample(flow: Flow, array: Array) -> Any:
    """Gives a number of the array's dtype, even if it is empty."""
    if not array.type.is_union:
        return scalars.cast(0, array.type)
    room = words.load(flow, flow.arena.length, array.owner.word) if array.owner else array.storage.size
    last = arithmetic.binary(flow, "-", scalars.cast(room, ir.INT), 1)
    return load_at(flow, array, scalars.largest(scalars.smallest(array.offset, last), 0))


def give_dtype(flow: Flow, array: Array, source: Any) -> None:
    """Each value has a tag. A new array that may be shorter than its room needs them there too."""
    is_full = array.is_fixed and math.prod(map(most, array.shape)) == array.storage.size
    if is_ndarray(array) and array.type.is_union and not is_full:
        number = flow.keep(sample(flow, view(flow, source)))
        room = words.load(flow, flow.arena.length, array.owner.word) if array.owner else array.storage.size
        with flow.repeat((scalars.cast(room, ir.INT),)) as (place,):
            store_at(flow, array, place, number)


def copy(
    flow: Flow, array: Array, kind: Type | None = None, kinds: str = "", order: Sequence[int] = ()
) -> Array:
    result = allocate(flow, kind or array.type, array.shape, kinds, order)
    if is_ndarray(array):
        give_dtype(flow, result, array)
    fill(flow, result, array, is_new=True)
    if kinds[:1] not in (LIST, TUPLE) or result.owner:
        return result
    result.storage.guises = array.storage.guises
    return result.but(spacing=array.spacing)


def fixed(flow: Flow, array: Array) -> Array:
    """The same with a constant shape."""
    return (
        array
        if array.is_fixed
        else array.but(shape=tuple(fixed_extent(flow, extent) for extent in array.shape))
    )


def is_table(extent: Extent) -> bool:
    return isinstance(extent, Variable) and extent.table is not None


def fixed_extent(flow: Flow, extent: Extent) -> int:
    if isinstance(extent, int):
        return extent
    if isinstance(extent, Variable) and extent.usual is not None:
        if extent.table:
            flow.facts.add(("fixed", extent.table))
        else:
            message = f"this window has {{}} values and not {extent.usual}, since it passes the array's end"
            flow.limit(scalars.compare("!=", extent, extent.usual), ValueError, message, extent)
        return extent.usual
    raise Refusal(
        "this needs a constant length, but the length depends on the game; keep a whole array, with a mask",
        needs_constant=True,
    )


def address(flow: Flow, array: Array, index: Sequence[Extent]) -> Any:
    """Of an index that is known to be in range."""
    result: Any = array.offset
    for position, stride in zip(index, array.strides, strict=False):
        result = arithmetic.binary(flow, "+", result, arithmetic.binary(flow, "*", position, stride))
    return result if isinstance(result, Scalar) else int(result)


def load(flow: Flow, array: Array, index: Sequence[Extent]) -> Any:
    return load_at(flow, array, address(flow, array, index))


def load_at(flow: Flow, array: Array, place: Any) -> Any:
    aliasing.require_fresh(flow, array.identity)
    storage = array.storage
    number = _loaded(flow, storage, place, array.owner)
    if storage.tag is None:
        return number
    if array.case or not isinstance(tag := _loaded(flow, storage.tag, place, array.owner), Scalar):
        return scalars.as_case(number, array.case or numbers.TAGGED[tag])
    return flow.keep(scalars.tagged(number, storage.type, tag))


def _loaded(flow: Flow, storage: Storage, place: Any, owner: Ref | None) -> Any:
    if owner:
        loaded = words.load(flow, storage, owner.word, place)
        loaded.moment = storage.stores, *flow.loops
        return loaded
    kind, values = storage.type.plain, storage.values
    if values is not None and values.size:
        if not isinstance(place, Scalar):
            return scalars.cast(values[place], kind)
        if values.size <= _MOST_INSPECTED and (formula := _formula(flow, values, kind, place)) is not None:
            return formula
    loaded = flow.keep(ir.apply(Op.LOAD, kind, storage, literal(place, ir.INT)))
    loaded.moment = storage.stores, *flow.loops  # A loop's later stores come before its next round.
    return loaded


def _formula(flow: Flow, values: NDArray[Any], kind: Type, place: Scalar) -> Any:
    constants = [scalars.cast(value, kind) for value in values[:_MOST_CHOICES]]
    if values.dtype != object and values.tobytes() == values[:1].tobytes() * values.size:
        return constants[0]
    if kind.kind == "i" and (np.diff(values.astype(object)) == 1).all():
        inside = scalars.within(place, 0, values.size - 1)
        return scalars.cast(arithmetic.binary(flow, "+", inside, int(constants[0])), kind)
    if values.size > _MOST_CHOICES:
        return None
    place, result = flow.keep(place), constants[-1]
    for position in reversed(range(values.size - 1)):
        result = scalars.select(scalars.compare("==", place, position), constants[position], result)
    return flow.keep(result)


def store(flow: Flow, array: Array, index: Sequence[Extent], number: Any) -> None:
    store_at(flow, array, address(flow, array, index), number)


def store_at(flow: Flow, array: Array, place: Any, number: Any) -> None:
    storage, number = array.storage, scalars.convert(flow, as_number(flow, present(flow, number)), array.type)
    number = scalars.operand(scalars.stored(flow, number), storage.type)
    if storage.tag:
        place, number = flow.keep((place, number))
        _store(flow, array, storage.tag, place, literal(number.tag, storage.tag.type))
    _store(flow, array, storage, place, number)


def _store(flow: Flow, array: Array, storage: Storage, place: Any, number: Scalar) -> None:
    place = literal(place, ir.INT)
    flow.emit(
        ir.Store(storage, array.owner.word, number, place)
        if array.owner
        else ir.Store(storage, place, number)
    )


def row(flow: Flow, array: Array, position: Extent) -> Any:
    """An item that is known to be in range: a number, a view, or a tuple."""
    if len(array.shape) == 1:
        return guises.given(load(flow, array, (position,)), array.storage.guises)
    identity = array.identity if array.kinds[0] == ARRAY else Identity(array.identity.origins, array.identity)
    aliasing.require_fresh(flow, array.identity)
    offset = flow.keep(address(flow, array, (position,)))
    item = array.but(
        shape=array.shape[1:],
        strides=array.strides[1:],
        kinds=array.kinds[1:],
        identity=identity,
        offset=offset,
        blank=None,
    )
    if item.kinds[0] == TUPLE and isinstance(length := item.shape[0], int):
        return tuple(row(flow, item, position) for position in range(length))
    return item


def put(flow: Flow, array: Array, position: Extent, item: Any) -> None:
    """The reverse of `row`."""
    if len(array.shape) == 1:
        return store(flow, array, (position,), item)
    offset = flow.keep(address(flow, array, (position,)))
    fill(flow, array.but(shape=array.shape[1:], strides=array.strides[1:], offset=offset), item)


def broadcast_shape(flow: Flow, shapes: Sequence[Index]) -> Index:
    rank, result = max(map(len, shapes)), []
    for extents in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        distinct = list(dict.fromkeys(extent for extent in extents if extent != 1)) or [1]
        if len(distinct) > 1:
            distinct = [fixed_extent(flow, extent) if is_table(extent) else extent for extent in distinct]
            if len({extent for extent in distinct if isinstance(extent, int)} - {1}) > 1:
                raise Refusal(f"the shapes {' and '.join(map(spelled, shapes))} cannot be broadcast together")
            distinct = sorted(
                dict.fromkeys(distinct), key=lambda extent: (extent == 1, isinstance(extent, Scalar))
            )
        for other in distinct[1:]:
            if isinstance(other, Scalar):
                message = f"a length of {{}} does not fit the shapes {' and '.join(map(spelled, shapes))}"
                flow.check(scalars.compare("!=", other, distinct[0]), ValueError, message, other)
        result.append(distinct[0])
    return tuple(result)


def reader(flow: Flow, value: Any) -> Callable[[Index], Any]:
    """Of a number or an Array, for an index into a shape that it broadcasts to."""
    if not isinstance(value, Array):
        number = flow.keep(value)
        return lambda index: number
    strides = tuple(
        0 if extent == 1 else stride for extent, stride in zip(value.shape, value.strides, strict=True)
    )
    spread, rank = value.but(strides=strides), len(strides)
    return lambda index: load(flow, spread, ((0,) * rank + index)[-rank:])


def source_for(flow: Flow, shape: Index, value: Any, target: Storage | None) -> Callable[[Index], Any]:
    """A reader of what is assigned to an array of that shape, which it may overlap."""
    if not is_number(value := as_number(flow, present(flow, value))):
        value = view(flow, value)
        given = value.shape
        while len(given) > len(shape) and given[0] == 1:
            given = given[1:]
        found = broadcast_shape(flow, [shape, given])
        if len(found) > len(shape) or any(
            own == 1 and other != 1 for own, other in zip(shape, found, strict=True)
        ):
            raise Refusal(f"{called(value)} does not fit the shape {spelled(shape)}")
        value = copy(flow, value) if value.storage is target else value
    return reader(flow, value)


def fill(flow: Flow, array: Array, value: Any, is_new: bool = False) -> None:
    """As `array[...] = value`. A new one cannot overlap the value."""
    value = contents(flow, value)
    if (
        isinstance(value, tuple)
        and array.shape == (len(value),)
        and all(map(is_number, value))
        and not is_constant(value)
    ):
        for position, item in enumerate(value):
            store(flow, array, (position,), scalars.fitted(flow, item, array.type))
        return
    read = source_for(flow, array.shape, value, None if is_new else array.storage)
    is_cast = is_ndarray(value) or is_number(value)
    with flow.repeat(array.shape) as index:
        store(flow, array, index, read(index) if is_cast else scalars.fitted(flow, read(index), array.type))
