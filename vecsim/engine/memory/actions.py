"""Checks the caller's actions, and tells the kernel where they are. kernels/turn/input.h reads them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.backends import foreign
from vecsim.backends.base import Backend
from vecsim.backends.interop import KernelView
from vecsim.kernels import abi
from vecsim.spec import Spec


class ActionInput:
    """`waits` promises that the host waits for each launch before it brings more actions."""

    def __init__(
        self, backend: Backend, spec: Spec, batch: abi.Batch, name: str = "actions", waits: bool = False
    ) -> None:
        self._name, self._stages = name, waits and backend.xp is not np
        self._staged: dict[np.dtype[Any], tuple[NDArray[Any], int]] = {}
        self._backend, self._input, self._layout = backend, batch.input, batch.layout
        self._shape = (batch.games, *spec.views, *spec.action.shape)
        self._has_views, self._is_plain = bool(spec.views), len(self._shape) == 1
        self._takes_floats = spec.action.is_box
        self.checks_range = True  # of host arrays; otherwise an action outside the space counts as illegal
        self._low, self._high = spec.action.low, spec.action.high
        self._least, self._most = self._low.max().item(), self._high.min().item()  # all between are fine

    def take(self, actions: object) -> object:
        """Takes them for the next launch, until which the result must be kept."""
        backend = self._backend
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
