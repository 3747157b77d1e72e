"""policies/network.h, fitted to a game's spaces."""

from dataclasses import dataclass, field, fields
from typing import Self

from vecsim.compiler.declarations import Options
from vecsim.compiler.header import Header
from vecsim.network.shape import Shape
from vecsim.network.spaces import Spaces


class _Code(str):
    """The compiler gets an option's `repr`."""

    __repr__ = str.__str__


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(Header):
    spaces: Spaces = field(repr=False)

    kit = ("kernels/network/player.h",)
    may_write_parameters = False

    @classmethod
    def of(cls, header: Header, spaces: Spaces) -> Self:
        return cls(**{each.name: getattr(header, each.name) for each in fields(Header)}, spaces=spaces)

    @property
    def shape(self) -> Shape:
        return Shape.of(self.spaces, self.options)

    @property
    def macros(self) -> Options:
        return {**self.options, "spaces": _Code(self.spaces.cpp)}
