"""Headers that come from Python. The translator is imported only when it is needed."""

import copy
import functools
import inspect
import uuid
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

from numpy.typing import NDArray

from vecsim.compiler import sources
from vecsim.compiler.declarations import Options
from vecsim.compiler.header import Arrays, Header
from vecsim.compiler.pickling import Portable
from vecsim.game import Game
from vecsim.spec import Values

if TYPE_CHECKING:
    from vecsim.translator.interfaces.games import Translation

_MEMBER = "state."  # before its name, in a snapshot
_MOST_REMEMBERED = 32
_Found = TypeVar("_Found", bound="Translated")


@dataclass(frozen=True, eq=False)
class Translated(Portable, Header):
    """The header of a game or a policy in Python."""

    language = "Python"
    kit = ("translator/cpp/runtime/policy.h",)
    may_write_parameters = False

    @property
    def label(self) -> str:
        return self.name if self.file.is_built_in else f"{self.name} in Python"

    @property
    def macros(self) -> Options:
        """There are none, as its options are in its text, or are parameters."""
        return {}

    def for_workers(self) -> Self:
        faults = tuple(
            fault._replace(kind=next(kind for kind in fault.kind.__mro__ if kind.__module__ == "builtins"))
            for fault in self.faults
        )
        return replace(self, options={}, defaults={}, faults=faults)


@dataclass(frozen=True, eq=False, kw_only=True)
class PythonGame(Translated):
    instance: Game = field(repr=False)
    translation: "Translation" = field(repr=False)

    @property
    def description(self) -> "Translation":
        return self.translation

    @property
    def defines(self) -> dict[str, object]:
        """The bounds of its board are not in its text, and planes need them."""
        board = self.translation.board
        cells = (
            {}
            if board.dtype.kind == "f"
            else {"CELL_RANGE": f"{int(min(board.lows))}, {int(max(board.highs))}"}
        )
        return super().defines | cells

    @property
    def constants(self) -> Arrays:
        return self.translation.constants

    @property
    def identity(self) -> str:
        checksum = zlib.crc32(self.code.encode())
        for values in self.constants.values():
            checksum = zlib.crc32(values.tobytes(), zlib.crc32(b"%d" % len(values), checksum))
        return f"{self.label} (translated as {checksum:08x})"

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.translation.defaults)

    @property
    def measures(self) -> tuple[str, ...]:
        return self.translation.measures

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        return super().hints | {
            "symmetries": self.instance.symmetries,
            "action_kind": [self.instance.action_kind],
        }

    def has_method(self, name: str) -> bool:
        return getattr(type(self.instance), name, None) is not getattr(Game, name, None) or name in vars(
            self.instance
        )

    def stored_state(self, words: NDArray[Any]) -> Arrays:
        """The members go by their names and values, so that their order and widths may change."""
        return {_MEMBER + name: values for name, values in self.translation.layout.values(words).items()}

    def state_words(self, stored: Arrays, games: int) -> NDArray[Any]:
        layout = self.translation.layout
        members = {name.removeprefix(_MEMBER): stored[name] for name in stored if name.startswith(_MEMBER)}
        own = {name: field for name, field in layout.fields.items() if not getattr(field, "is_tag", False)}
        if (found := sorted(members.keys() - (layout.fields.keys() - own.keys()))) != sorted(own):
            raise ValueError(f"its state is {', '.join(found)}, and not {', '.join(sorted(own))}")
        for name, values in members.items():
            if values.shape != (shape := (games, *layout.fields[name].shape)):
                raise ValueError(f"{name} has the shape {values.shape}, and not {shape}")
        return layout.words(members, games)

    def for_workers(self) -> Self:
        bare, rules = super().for_workers(), self.translation
        rules = replace(rules, faults=bare.faults, layout=rules.layout._replace(attributes={}))
        return replace(bare, instance=Game(), translation=rules)


@dataclass(frozen=True, eq=False)
class Chooser(Portable):
    """A policy in Python, before it is translated for a game."""

    choose: Callable[..., Any]
    key: Hashable  # equal for two that translate to the same


def game(instance: Game, name: str, kind: int | None, is_callers: bool = False) -> PythonGame:
    """`kind` tells classes apart that are alike. A file's class is new each time, and nobody else has it."""
    from vecsim.translator.interfaces import games

    def translate() -> PythonGame:
        rules = games.translate(instance)
        rules = replace(
            rules, defaults=copy.deepcopy(rules.defaults), constants=copy.deepcopy(rules.constants)
        )
        own = _copied(instance) if is_callers else instance
        return PythonGame(*_parsed(name, rules.text), faults=rules.faults, instance=own, translation=rules)

    return _remembered(instance, (name, kind), translate)


def _copied(game: Game) -> Game:
    """The caller may play on with the original. One that cannot be copied still plays."""
    try:
        return copy.deepcopy(game)
    except TypeError:
        return copy.copy(game)


def chooser(choose: Any) -> Chooser:
    from vecsim.translator.source import identity

    if not inspect.isfunction(getattr(choose, "__func__", choose)):
        raise TypeError(
            f"a policy in Python is a function `choose(board, legal, weights, random)`, not {choose!r}"
        )
    try:
        inspect.signature(choose).bind(*range(4))
    except TypeError:
        raise TypeError(
            f"a policy in Python takes `(board, legal, weights, random)`, but {choose.__name__} takes "
            f"`{inspect.signature(choose)}`"
        ) from None
    return Chooser(choose, identity.digest_of(choose) or uuid.uuid4())


def policy(chooser: Chooser, board: Values, action: Values, weight_count: int) -> Header:
    from vecsim.translator.interfaces import policies

    def translate() -> Translated:
        text, faults = policies.translate(chooser.choose, board, action, weight_count)[:2]
        return Translated(*_parsed(f"/{chooser.choose.__name__}.py", text), faults=faults)

    return _remembered(chooser.choose, (board, action, weight_count), translate)


def _parsed(name: str, text: str) -> tuple[sources.File, Options, str]:
    file = sources.parse(name, text)
    return file, {}, "".join(piece.text for piece in file.pieces if piece.directive is None)


_translations: dict[Hashable, Any] = {}  # the latest last


def _remembered(python: object, key: Hashable, translate: Callable[[], _Found]) -> _Found:
    """Environments are made by the hundred."""
    from vecsim.translator.source import identity

    if (digest := identity.digest_of(python)) is None:
        return translate()
    found: _Found = _translations.pop((digest, key), None) or translate()
    _translations[digest, key] = found
    for old in list(_translations)[:-_MOST_REMEMBERED]:
        _translations.pop(old, None)
    return found
