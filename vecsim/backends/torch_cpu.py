"""For users who want torch's tensors. The kernels and their memory are the same."""

import functools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import DTypeLike

from vecsim.arrays import Array, DeviceArray
from vecsim.backends.interop import Interop


class TorchInterop(Interop):
    def export(self, array: DeviceArray) -> Array:
        return torch.from_numpy(array)

    def _export_bfloat16(self, array: DeviceArray) -> Array:
        bits: Any = self.export(array.view(np.int16))
        return cast(Array, bits.view(torch.bfloat16))

    def clone(self, exported: Any) -> Any:
        return exported.clone()

    def view(self, exported: Any, dtype: DTypeLike) -> Any:
        return exported.view(getattr(torch, np.dtype(dtype).name))

    def cast(self, exported: Any, dtype: DTypeLike) -> Any:
        return exported.to(getattr(torch, np.dtype(dtype).name), copy=True)

    def without_gradients(self) -> AbstractContextManager[object]:
        return torch.no_grad()

    def write_notifier(self, exported: Iterable[object]) -> Callable[[], object]:
        # Otherwise a backward pass would silently use the next step's mask.
        tensors = tuple(array for array in exported if isinstance(array, torch.Tensor))
        return functools.partial(torch.autograd.graph.increment_version, tensors)
