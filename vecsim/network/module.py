"""A network as a module of torch's."""

import functools
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vecsim import packing
from vecsim.network.shape import Layer, Shape
from vecsim.network.spaces import Input

_MOST_DEVIATIONS = 5  # by which a normalised input may differ from its mean
_UNBOUNDED = 1e30


class Network(nn.Module):
    """`module(boards, legal)` gives the logits or the means, and the values.

    With memory, `module(boards, legal, memory)` also gives the next step's. That starts each episode
    as zeros of shape (..., `width`), or for all games as None.
    """

    means: Tensor
    factors: Tensor

    def __init__(self, shape: Shape, parameters: NDArray[np.float32]) -> None:
        super().__init__()
        self.shape, self.width, self.reward_scale = shape, shape.width, float(parameters[shape.weight_count])
        self.layers = nn.ModuleList(_linear(layer, parameters) for layer in shape.layers)
        for name, values in zip(("means", "factors"), shape.scaling_in(parameters).T, strict=True):
            self.register_buffer(name, torch.tensor(values))

    def forward(self, boards: Any, legal: Any = None, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        outputs, memory = self.outputs(self.inputs(boards), memory)
        sizes, policy = [run.outputs for run in self.shape.spaces.runs], []
        for run, own in zip(self.shape.spaces.runs, outputs[..., :-1].split(sizes, -1), strict=True):  # type: ignore[no-untyped-call]
            if not run.choices:
                is_bounded = run.low > -_UNBOUNDED and run.high < _UNBOUNDED
                middle, reach = ((run.low + run.high) / 2, (run.high - run.low) / 2) if is_bounded else (0, 1)
                own = (middle + reach * own[..., ::2]).clamp(run.low, run.high)
            policy.append(own)
        joined = torch.cat(policy, -1)
        if legal is not None:
            joined = joined.masked_fill(~torch.as_tensor(legal, device=joined.device).bool(), -torch.inf)
        values = outputs[..., -1] / (self.reward_scale or torch.inf)
        return (joined, values) if memory is None else (joined, values, memory)

    def inputs(self, boards: Any) -> Tensor:
        encoded, scaled = [], 0
        for each in self.shape.spaces.inputs:
            cells = self._cells(each, boards)
            if each.values:
                values = [value for value in range(each.low, each.low + each.values) if value != each.blank]
                encoded.append(
                    (cells.long()[..., None] == torch.tensor(values, device=cells.device)).flatten(-2)
                )
            else:
                own = slice(scaled, scaled := scaled + each.count)
                encoded.append(
                    ((cells.float() - self.means[own]) * self.factors[own]).clamp(
                        -_MOST_DEVIATIONS, _MOST_DEVIATIONS
                    )
                )
        return torch.cat([each.to(self.means) for each in encoded], -1)

    def outputs(self, inputs: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Gives the head's outputs as they are, and any memory."""
        first, *others, head = self.layers
        hidden = first(inputs).relu()
        if self.shape.has_memory:
            before = torch.zeros_like(hidden) if memory is None else memory
            gates, news = others.pop(0)(torch.cat([hidden, before], -1)).chunk(2, -1)
            hidden = memory = before.lerp(news.tanh(), gates.sigmoid())
        return head(functools.reduce(lambda own, layer: layer(own).relu(), others, hidden)), memory

    def _cells(self, each: Input, boards: Any) -> Tensor:
        cells = torch.as_tensor(packing.at(boards, each.path, "boards"), device=self.means.device)
        rows = cells.shape[: cells.ndim - len(each.shape)]
        if (*rows, *each.shape) != cells.shape:
            raise ValueError(
                f"{packing.spelled('boards', each.path)} must end in {each.shape}, not be {(*cells.shape,)}"
            )
        return cells.reshape(*rows, each.cells)


def _linear(layer: Layer, parameters: NDArray[np.float32]) -> nn.Linear:
    rows, linear = (
        torch.tensor(layer.within(parameters)),
        nn.Linear(layer.inputs, layer.outputs, device="meta"),
    )
    linear.weight, linear.bias = nn.Parameter(rows[:-1].T.contiguous()), nn.Parameter(rows[-1].clone())
    return linear
