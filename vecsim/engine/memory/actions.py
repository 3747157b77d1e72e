"""Checks the caller's actions, and tells the kernel where they are. kernels/turn/input.h reads them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import packing
from vecsim.backends import foreign
from vecsim.backends.base import Backend
from vecsim.backends.interop import KernelView
from vecsim.kernels import abi
from vecsim.spec import Spec

_USUAL = frozenset(map(np.dtype, "bBhHiIlLqQ"))


class ActionInput:
    """`waits` promises that the host waits for each launch before it brings more actions."""

    def __init__(
        self, backend: Backend, spec: Spec, batch: abi.Batch, name: str = "actions", waits: bool = False
    ) -> None:
        self._name, self._stages = name, waits and backend.xp is not np
        self._staged: dict[np.dtype[Any], tuple[NDArray[Any], int]] = {}
        self._backend, self._input, self._layout = backend, batch.input, batch.layout
        self._shape = (batch.games, *spec.views, *spec.action.shape)
        self._has_views, self._is_plain = bool(spec.views), len(self._shape) == 1 and not spec.action.first
        self._parts, self._dtype, self._flat = spec.action.parts, spec.action.dtype, dict[bool, Any]()
        self._takes_floats = spec.action.is_box
        self.checks_range = True  # of host arrays; otherwise an action outside the space counts as illegal
        self._low, self._high = (ends + spec.action.first for ends in (spec.action.low, spec.action.high))
        self._least, self._most = self._low.max().item(), self._high.min().item()  # all between are fine
        self._is_discrete = not spec.action.is_box
        self._are_in_range: Callable[[], bool] | None = None

    def check_with(self, are_in_range: Callable[[], bool] | None) -> None:
        """Takes a kernel's check of the batch's input, which opens a short way for the commonest actions."""
        self._are_in_range = are_in_range if self._is_plain and self._is_discrete else None

    def take(self, actions: object) -> object:
        """Takes them for the next launch, until which the result must be kept."""
        return self.take_flat(self._packed(actions) if self._parts else actions)

    def take_flat(self, actions: object) -> object:
        backend = self._backend
        if (
            self._are_in_range
            and type(actions) is np.ndarray
            and actions.dtype in _USUAL
            and actions.shape == self._shape
            and actions.flags.aligned
        ):
            self._input.point_at(actions, backend.address(actions))
            if self._are_in_range():
                return actions
        is_familiar = type(actions) is np.ndarray and actions.dtype in self._staged  # and needs no converting
        view: Any = actions if is_familiar else backend.arrays.kernel_view(self._name, actions)
        if view.shape != self._shape:
            each = "player of each game" if self._has_views else "game"
            raise ValueError(f"{self._name} must have shape {self._shape}, one per {each}, not {view.shape}")
        if view.dtype.kind not in "iu":
            self._check_type(view.dtype)
        if isinstance(view, np.ndarray):
            # These take half the time of `min` and `max`, on a small batch.
            if (
                self.checks_range
                and not self._takes_floats
                and (view.item(view.argmin()) < self._least or view.item(view.argmax()) > self._most)
            ):
                self._check_range(view)
            view, address = self._send(view)
        else:
            address = backend.address(view)
        if self._is_plain:
            self._input.point_at(view, address)
        else:
            self._lay_out(view, address)
        return view

    def _packed(self, actions: object) -> Any:
        """Copies the parts of a Dict or a Tuple side by side, on the host if they all are there."""
        backend, given = self._backend, []
        for part in self._parts:
            label, shape = packing.spelled(self._name, part.path), (*self._shape[:-1], *part.shape)
            given.append(array := backend.arrays.asarray(label, packing.at(actions, part.path, self._name)))
            if array.shape != shape:
                raise ValueError(f"{label} must have shape {shape}, not {array.shape}")
            if array.dtype.kind not in ("biuf" if part.dtype.kind == "f" else "biu"):
                kind = "numbers" if part.dtype.kind == "f" else "integers"
                raise TypeError(f"{label} must be {kind}, not {array.dtype}")
        is_on_host = all(isinstance(array, np.ndarray) for array in given)
        with backend.current():
            if (flat := self._flat.get(is_on_host)) is None:
                wide = np.int64 if self._dtype.kind == "i" else self._dtype  # so that no wrong action wraps
                flat = self._flat[is_on_host] = (np if is_on_host else backend.xp).empty(self._shape, wide)
            for part, array in zip(self._parts, given, strict=True):
                values = (array if is_on_host else backend.to_device(array)).reshape(*flat.shape[:-1], -1)
                flat[..., part.start : part.start + part.size] = values
        return flat

    def _send(self, actions: NDArray[Any]) -> tuple[KernelView, int]:
        """A GPU has read the host's memory by the time that a transfer would start."""
        if not self._stages:
            return (sent := self._backend.to_device(actions)), self._backend.address(sent)
        if (staged := self._staged.get(actions.dtype)) is None:
            memory, address = self._backend.host_zeros(actions.nbytes)
            staged = self._staged[actions.dtype] = memory.view(actions.dtype).reshape(self._shape), address
        staged[0][...] = actions
        return staged

    def _lay_out(self, view: KernelView, address: int) -> None:
        place, layout, strides = self._input, self._layout, list(view.strides)
        place.data, place.stride, place.width = address, strides.pop(0), view.dtype.itemsize
        layout.kind = abi.NUMBER_KINDS[foreign.kind_of(view.dtype)]
        layout.player_stride = strides.pop(0) if self._has_views else 0
        layout.strides[: len(strides)] = strides

    def _check_type(self, dtype: np.dtype[Any]) -> None:
        if not self._takes_floats:
            name = "bfloat16" if foreign.kind_of(dtype) == "bfloat16" else dtype
            raise TypeError(
                f"{self._name} must be integers, not {name}; convert them with .astype(int) or .long()"
            )
        if foreign.kind_of(dtype) not in ("f", "bfloat16") or dtype.itemsize > 8:
            raise TypeError(f"{self._name} must be integers, or floats of 16, 32 or 64 bits, not {dtype}")

    def _check_range(self, actions: NDArray[Any]) -> None:
        if len(wrong := np.argwhere((actions < self._low) | (actions > self._high))):
            place = tuple(wrong[0].tolist())
            value = place[1 + self._has_views :]
            what = f"value {list(value)} of the actions" if value else "actions"
            who = f"player {place[1]} of game {place[0]}" if self._has_views else f"game {place[0]}"
            low, high = self._low[value], self._high[value]
            raise ValueError(f"{what} must be from {low} to {high}, but {who} was given {actions[place]}")
