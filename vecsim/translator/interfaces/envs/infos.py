"""An Env's info: which keys it has, how the state keeps the latest, and what the engine reads of that."""

import enum
import re
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vecsim import packing
from vecsim.kernels.abi import MAX_MEASURES
from vecsim.packing import Path
from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import attributes
from vecsim.translator.frontend.arena import lists as arena_lists
from vecsim.translator.frontend.arena import texts
from vecsim.translator.interfaces import delivery
from vecsim.translator.ir import Home, Scalar
from vecsim.translator.types import numbers
from vecsim.translator.values import constants, control
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import (
    Choice,
    Dict,
    List,
    Maybe,
    Ref,
    Text,
    Unusable,
    Variant,
    is_number,
    is_sequence,
)
from vecsim.translator.values.numeric import arithmetic, arrays, scalars

MASK = ("action_mask",)
_RESERVED = re.compile(
    r"score(_\d+)?|action_mask|player|rewards|episode|final_obs|final_info|terminal_observation"
)
_TOO_LARGE = 2.0**31  # for the history, which then leaves the measure out, but keeps the episode
_FLAG = np.dtype(bool), ()


class Key(NamedTuple):
    """All that one key has held. One that holds a dict has no dtype."""

    dtype: np.dtype[Any] | None
    shape: tuple[int, ...] = ()
    is_text: bool = False  # as padded bytes


def flag_of(path: Path) -> Path:
    return (*path[:-1], f"_{path[-1]}")


class Infos:
    """It learns the keys as the rounds go. `left_out` has the reason for each that cannot be an output."""

    def __init__(self, holder: Any) -> None:
        self._holder = holder
        self.keys: dict[Path, Key] = {}
        self._left_out: dict[str, dict[Path, str]] = {}  # by the entry whose latest attempt found that
        self._of_steps: dict[Path, None] = {}
        self._clashes: set[Path] = set()

    @property
    def left_out(self) -> dict[Path, str]:
        return {path: reason for own in self._left_out.values() for path, reason in own.items()}

    def forget(self, entry: str) -> None:
        """Call it before each attempt at an entry, as what an earlier one refused may now be known."""
        self._left_out.pop(entry, None)

    @property
    def parts(self) -> tuple[packing.Part, ...]:
        """Each key's value and flag, under the names that gymnasium's vector environments give them."""
        forms: dict[Path, Any] = {}
        for path, key in self.keys.items():
            forms |= ({path: key[:2]} if key.dtype is not None else {}) | {flag_of(path): _FLAG}
        return packing.laid_out(forms)

    @property
    def measured(self) -> tuple[Hashable, ...]:
        numbers = (path for path in self._of_steps if path in self.keys and self._is_number(path))
        return tuple(path[0] for path in numbers if len(path) == 1)[:MAX_MEASURES]

    def note(self, flow: Flow, info: Any, is_of_step: bool) -> None:
        found = {path: each for path, *each in self._found(flow, info, (), True)}
        for path, (_, _, key) in found.items():
            self._learn(flow, path, key)
            self._of_steps |= {path: None} if is_of_step else {}
        for path, key in self.keys.items():
            is_there, value, _ = found.get(path, (False, None, None))
            if key.dtype is not None:
                is_there, value = self._fitted(flow, is_there, value, key)
                self._assign(flow, path, value)
            self._assign(flow, flag_of(path), scalars.cast(is_there, ir.BOOL_))

    def write(self, flow: Flow) -> None:
        """Fills the engine's row."""
        for part in self.parts:
            target, value = delivery.in_row("row", part, Home.OUTPUT), self.read(flow, part.path)
            arrays.fill(flow, target, value) if part.shape else arrays.store(flow, target, (), value)

    def measure(self, flow: Flow, name: Hashable) -> Any:
        if (name,) not in self.keys or not self._is_number((name,)):
            return 0.0
        value = flow.keep(scalars.cast(self.read(flow, (name,)), ir.FLOAT))
        return scalars.select(arithmetic.classify("isfinite", value), value, _TOO_LARGE)

    def read(self, flow: Flow, path: Path) -> Any:
        try:
            return attributes.get(flow, self._holder, packing.spelled("info", path))
        except Refusal as refusal:
            refusal.may_follow = True  # from that of a method which would have set it
            raise

    def _is_number(self, path: Path) -> bool:
        return self.keys[path].dtype is not None and not self.keys[path].shape

    def _place(self, flow: Flow, path: Path) -> Any:
        return flow.heap.place(self._holder, packing.spelled("info", path))

    def _assign(self, flow: Flow, path: Path, value: Any) -> None:
        attributes.assign(flow, self._holder, packing.spelled("info", path), value)

    def _found(
        self, flow: Flow, value: Any, path: Path, is_there: Any
    ) -> Iterator[tuple[Path, Any, Any, Key]]:
        """Yields each key with whether it is there, its value, and its form."""
        if flow.has_arena and isinstance(value, Ref | Variant | List | tuple):
            value = _from_arena(flow, value)
        if isinstance(value, Maybe):
            yield from self._found(flow, value.value, path, flow.keep(scalars.both(is_there, value.is_there)))
        elif isinstance(value, (Unusable, Text)):
            self._left_out.setdefault(flow.entry, {})[path] = value.reason
        elif isinstance(value, Dict | dict):
            yield from [(path, is_there, None, Key(None))] * bool(path)
            for name, inner in constants.present_entries(flow, value).items():
                yield from self._found(flow, inner, (*path, name), is_there)
        elif isinstance(value, Choice) and any(isinstance(each, dict | enum.Enum) for each in value.options):
            plain = control.distribute(flow, value, lambda each: _plain(flow, each))
            yield from self._found(flow, plain, path, is_there)
        elif isinstance(value, enum.Enum):
            yield from self._found(flow, value.value, path, is_there)
        elif path and texts.is_text(value):
            width = max(1, delivery.width_of(flow, value, None, "an info"))
            yield path, is_there, value, Key(np.dtype(np.uint8), (width,), True)
        elif path and (is_number(value) or is_sequence(value)) and (form := arrays.form_of(flow, value)):
            if any(isinstance(extent, Scalar) for extent in form.shape):
                self._drop(flow, path, "its length depends on the game")
            elif form.type and all(form.shape):
                dtype = np.result_type(*(case.dtype for case in form.type.cases))
                yield path, is_there, value, Key(dtype, form.shape)  # type: ignore[arg-type]
        elif path and (is_sequence(value) or isinstance(value, Variant) or arena_lists.is_list(value)):
            self._left_out.setdefault(flow.entry, {})[path] = (
                "its items are not numbers in the shape of an array"
            )

    def _learn(self, flow: Flow, path: Path, key: Key) -> None:
        if any(path[:length] in self._clashes for length in range(len(path) + 1)):
            return
        if (known := self.keys.get(path)) is None:
            self.keys[path] = key
        elif known.is_text and key.is_text:
            self.keys[path] = max(known, key, key=lambda each: each.shape)
        elif known[1:] != key[1:] or (known.dtype is None) != (key.dtype is None):
            self._drop(flow, path, "its shape or its kind differs from step to step")
        elif key.dtype is not None:
            self.keys[path] = key._replace(dtype=np.result_type(known.dtype, key.dtype))
        if self.keys.get(path) != known:
            flow.facts.state.pop(self._place(flow, path), None)
            flow.facts.note_wider_state()

    def _drop(self, flow: Flow, path: Path, reason: str) -> None:
        self._clashes.add(path)
        self._left_out.setdefault("any", {})[path] = reason
        for each in [each for each in self.keys if each[: len(path)] == path]:
            del self.keys[each]
            flow.facts.note_wider_state()
            for own in (each, flag_of(each)):
                flow.facts.state.pop(self._place(flow, own), None)

    def _fitted(self, flow: Flow, is_there: Any, value: Any, key: Key) -> tuple[Any, Any]:
        """Gives zeros where it is missing. An int that no array holds counts as missing."""
        kind = numbers.type_for(key.dtype)
        if key.is_text and isinstance(value, Ref | Variant):
            array = arrays.allocate(flow, kind, key.shape)
            control.branch(
                flow,
                is_there,
                lambda: delivery.deliver_text(flow, value, array, "an info"),
                lambda: arrays.fill(flow, array, 0),
            )
            return is_there, array
        if value is not None and key.is_text:
            rows = [each.encode().ljust(key.shape[0], b"\0") for each in getattr(value, "options", (value,))]
            table = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
            value = arrays.row(
                flow, arrays.view(flow, table), value.index if isinstance(value, Choice) else 0
            )
        if not key.shape:
            number = scalars.cast(0, kind) if value is None else flow.keep(arrays.as_number(flow, value))
            if kind.kind != "f":
                is_there = scalars.both(is_there, scalars.negation(scalars.is_outside(number, *kind.range)))
            return is_there, scalars.select(is_there, scalars.cast(number, kind), scalars.cast(0, kind))
        array = arrays.allocate(flow, kind, key.shape)
        if is_there is not True:
            arrays.fill(flow, array, 0)
        if value is not None:
            with flow.when(is_there):
                arrays.fill(flow, array, arrays.view(flow, value))
        return is_there, array


def name_of(key: Hashable) -> str:
    """Gives the name of its measure."""
    return f"info_{key}" if _RESERVED.fullmatch(str(key)) else str(key)


def _from_arena(flow: Flow, value: Any) -> Any:
    if not isinstance(value, Variant) or texts.is_text(value):
        return flow.numbers(delivery.entries_of(flow, value))

    def plain(option: Any) -> Any:
        own = _from_arena(flow, option)
        return flow.call(np.array, own) if is_sequence(own) and arrays.form_of(flow, own) else own

    return control.each(flow, value, plain)


def _plain(flow: Flow, option: Any) -> Any:
    if isinstance(option, dict):
        return constants.new_dict(flow, constants.entries(flow, option))
    return option.value if isinstance(option, enum.Enum) else option
