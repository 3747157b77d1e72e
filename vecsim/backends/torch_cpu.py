"""Back ends whose users see torch tensors. The kernels and their memory are the same."""

import functools
from collections.abc import Iterable

import torch

from vecsim.arrays import Array
from vecsim.backends.base import Backend, Launch
from vecsim.backends.cpu import CpuBackend


class ShowsTensors(Backend):
    def duplicate(self, shown: Array) -> Array:
        return shown.clone()

    def as_int8(self, shown: Array) -> Array:
        return shown.view(torch.int8)

    def write_notice(self, shown: Iterable[Array]) -> Launch:
        # Otherwise a backward pass would silently use the next step's mask.
        tensors = tuple(array for array in shown if isinstance(array, torch.Tensor))
        return functools.partial(torch.autograd.graph.increment_version, tensors)


class TorchCpuBackend(ShowsTensors, CpuBackend):
    def show(self, array: Array) -> Array:
        return torch.from_numpy(array)
