"""A network's layers, and where their weights lie. kernels/network/shape.h says the same in C++."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vecsim.network.spaces import Spaces

_FIRST_LOG_DEVIATION = -0.5  # of half a Box's range


def round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


class Layer(NamedTuple):
    inputs: int
    outputs: int
    first: int  # among the parameters

    @property
    def end(self) -> int:
        return self.first + (self.inputs + 1) * round_up(self.outputs, 16)

    def within(self, parameters: NDArray[Any]) -> NDArray[Any]:
        """Views its row of weights for each input, and its row of biases."""
        return parameters[self.first : self.end].reshape(self.inputs + 1, -1)[:, : self.outputs]


@dataclass(frozen=True)
class Shape:
    spaces: Spaces
    width: int
    depth: int
    has_memory: bool

    @classmethod
    def of(cls, spaces: Spaces, options: Mapping[str, Any]) -> Self:
        return cls(spaces, round_up(options["width"], 32), options["depth"], bool(options["memory"]))

    @property
    def outputs(self) -> int:
        return sum(run.outputs for run in self.spaces.runs) + 1

    @property
    def hidden(self) -> int:
        """The columns of a row of activations."""
        return (self.depth + 4 * self.has_memory) * self.width

    @functools.cached_property
    def layers(self) -> list[Layer]:
        width, layers = self.width, list[Layer]()
        hidden = [(2 * width, 2 * width)] * self.has_memory + [(width, width)] * (self.depth - 1)
        for inputs, outputs in ((self.spaces.input_count, width), *hidden, (width, self.outputs)):
            layers.append(Layer(inputs, outputs, layers[-1].end if layers else 0))
        return layers

    @property
    def weight_count(self) -> int:
        """The parameter after the weights is the factor by which rewards were scaled."""
        return self.layers[-1].end

    @property
    def packed_count(self) -> int:
        return sum((round_up(each.inputs, 32) + 1) * round_up(each.outputs, 32) for each in self.layers)

    @property
    def parameter_count(self) -> int:
        return self.weight_count + 2 + 2 * self.spaces.normalised

    def scaling_in(self, parameters: NDArray[Any]) -> NDArray[Any]:
        """Views the mean and the factor of each input that is normalised."""
        return parameters[self.weight_count + 2 :].reshape(-1, 2)

    @property
    def cpp(self) -> str:
        return f"{self.width}, {self.depth}, {int(self.has_memory)}, {self.spaces.cpp}"

    def first_parameters(self, seed: int) -> NDArray[np.float32]:
        """Its head is zeros, so it begins by playing at random."""
        parameters, random = np.zeros(self.parameter_count, np.float32), np.random.default_rng(seed)
        *hidden, head = self.layers
        for index, layer in enumerate(hidden):
            # Of a cell's inputs, only one is ever set.
            active = layer.inputs if index else sum(each.cells for each in self.spaces.inputs)
            gain = 1 if self.has_memory and index == 1 else 2
            layer.within(parameters)[:-1] = random.normal(0, math.sqrt(gain / active), layer[:2])
        if self.has_memory:  # Its units begin by keeping what they hold for anything from 1 to 30 steps.
            hidden[1].within(parameters)[-1, : self.width] = np.linspace(2, -3.5, self.width)
        deviations = [
            [0] * run.outputs if run.choices else [0, _FIRST_LOG_DEVIATION] * run.length
            for run in self.spaces.runs
        ]
        head.within(parameters)[-1, :-1] = np.concatenate(deviations)
        parameters[self.weight_count], self.scaling_in(parameters)[:, 1] = 1, 1
        return parameters
