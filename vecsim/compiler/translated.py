"""Headers that come from Python. The translator is imported only when it is needed."""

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
from vecsim.translator.source.copying import true_copy

if TYPE_CHECKING:
    from vecsim.translator.interfaces.games import Translation
    from vecsim.translator.interfaces.layout import Ranges
    from vecsim.translator.interfaces.members import StoredState

_MOST_REMEMBERED = 32
_Found = TypeVar("_Found")


@dataclass(frozen=True, eq=False, kw_only=True)
class Translated(Portable, Header):
    """The header of a game or a policy in Python."""

    python_fingerprint: str | None  # a built-in game has none

    language = "Python"
    kit = ("translator/cpp/runtime/policy.h",)
    may_write_parameters = False

    @property
    def label(self) -> str:
        return self.name if self.file.is_built_in else f"{self.name} in Python"

    @property
    def fingerprint(self) -> str | None:
        return self.python_fingerprint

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
    state: "StoredState" = field(repr=False)
    first_checksum: int | None = None  # of its first translation, if this one has wider ranges

    @property
    def description(self) -> "Translation":
        return self.translation

    @property
    def defines(self) -> dict[str, object]:
        """The bounds of its board are not in its text, and planes need them."""
        board = self.translation.board
        if board.dtype.kind == "f":
            return super().defines
        low, high = max(int(min(board.lows)), -(2**31)), min(int(max(board.highs)), 2**31 - 1)
        return super().defines | {"CELL_RANGE": f"{low}, {high}"}

    @property
    def constants(self) -> Arrays:
        return self.translation.constants

    @property
    def identity(self) -> str:
        return f"{self.label} (translated as {self._checksum:08x})"

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.translation.defaults)

    @property
    def measures(self) -> tuple[str, ...]:
        return self.translation.measures

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        names = getattr(self.instance, "action_names", ())
        return super().hints | {
            "action_names": names if isinstance(names, list | tuple) else (),
            "symmetries": self.instance.symmetries,
            "action_kind": [self.instance.action_kind],
        }

    def has_method(self, name: str) -> bool:
        return getattr(type(self.instance), name, None) is not getattr(Game, name, None) or name in vars(
            self.instance
        )

    @property
    def has_arena(self) -> bool:
        return self.translation.layout.schema is not None

    @property
    def further_state_bytes(self) -> int:
        return self.translation.layout.memory.size

    def stored_state(self, words: NDArray[Any]) -> Arrays:
        return self.state.arrays(self.translation.layout.values(words))

    def state_words(self, stored: Arrays, games: int) -> NDArray[Any]:
        return self.translation.layout.words(self.state.values(stored, games), games)

    def has_layout_of(self, other: Header) -> bool:
        """Says whether the states of another translation of this game are the same words."""
        if not isinstance(other, PythonGame) or other.translation.ranges != self.translation.ranges:
            return False
        return not self.has_arena or other.translation.text == self.translation.text

    def holding(self, stored: Arrays, games: int) -> Self:
        from vecsim.translator.interfaces.layout import OutsideRanges

        try:
            self.state_words(stored, games)
        except OutsideRanges as outside:
            ranges = outside.ranges
        else:
            return self
        return self.widened(ranges).holding(stored, games)

    def widened(self, ranges: "Ranges") -> Self:
        """Translates it again, so that its state holds those values too."""
        from vecsim.translator.interfaces import games

        def translate() -> dict[str, Any]:
            if _checksum_of(games.translate(self.instance)) != self._checksum:
                raise RuntimeError(
                    f"{self.label} must be compiled again to hold these values, but a global or an attribute "
                    "of its class has changed since it was first compiled; make a new simulator"
                )
            return fields_of(self.file.name, games.translate(self.instance, ranges))

        assert dict(ranges) != dict(self.translation.ranges)
        made = _kept((self.translation, *sorted(ranges.items())), translate)
        return replace(self, **made, first_checksum=self._checksum)

    def for_workers(self) -> Self:
        bare, rules = super().for_workers(), self.translation
        rules = replace(rules, faults=bare.faults, layout=rules.layout._replace(attributes={}, proxies=()))
        return replace(
            bare, instance=Game(), translation=replace(rules, plain=None), state=self.state.for_workers()
        )

    @property
    def _checksum(self) -> int:
        return _checksum_of(self.translation) if self.first_checksum is None else self.first_checksum


@dataclass(frozen=True, eq=False)
class Chooser(Portable):
    """A policy in Python, before it is translated for a game."""

    choose: Callable[..., Any]
    key: Hashable  # equal for two that translate to the same


def game(instance: Game, name: str, kind: int | None, is_callers: bool = False) -> PythonGame:
    """`kind` tells classes apart that are alike. A file's class is new each time, and nobody else has it.

    `is_callers` says that the caller holds the instance or a part of it.
    """
    from vecsim.compiler import kept_translations
    from vecsim.translator.source import fingerprints

    def translate() -> PythonGame:
        made = fields_of(name, rules := kept_translations.translate(instance))
        return PythonGame(
            **made,
            options={},
            python_fingerprint=None if made["file"].is_built_in else fingerprints.of_game(instance),
            instance=_copied(instance, rules) if is_callers else instance,
        )

    return remembered(instance, (name, kind), translate)


def fields_of(name: str, rules: "Translation") -> dict[str, Any]:
    """Gives the fields of a `PythonGame` that follow from its translation."""
    from vecsim.translator.interfaces.members import StoredState

    rules = replace(rules, defaults=true_copy(rules.defaults), constants=true_copy(rules.constants))
    own = {"faults": rules.faults, "translation": rules, "state": StoredState(rules.layout, rules.plain)}
    return _parsed(name, rules.text) | own


def _checksum_of(rules: "Translation") -> int:
    checksum = zlib.crc32(rules.text.partition("\n")[2].encode())  # the first line is from a docstring
    for values in rules.constants.values():
        checksum = zlib.crc32(values.tobytes(), zlib.crc32(b"%d" % len(values), checksum))
    return checksum


def _copied(game: Game, rules: "Translation") -> Game:
    """The caller may play on with the original. A global object stays itself, as the rules may ask `is`."""
    from vecsim.translator.source import fingerprints

    shared = {id(each): each for each in fingerprints.constants_of(type(game)) if each is not game}
    own: Game = true_copy(game, shared)
    if rules.layout.schema:
        rules.layout.schema.follow(shared)
    return own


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
    from vecsim.translator.source import fingerprints

    def translate() -> Translated:
        text, faults = policies.translate(chooser.choose, board, action, weight_count)[:2]
        parsed, fingerprint = (
            _parsed(f"/{chooser.choose.__name__}.py", text),
            fingerprints.of_policy(chooser.choose),
        )
        return Translated(**parsed, options={}, faults=faults, python_fingerprint=fingerprint)

    return remembered(chooser.choose, (board, action, weight_count), translate)


def _parsed(name: str, text: str) -> dict[str, Any]:
    file = sources.parse(name, text)
    return {"file": file, "code": "".join(piece.text for piece in file.pieces if piece.directive is None)}


_translations: dict[Hashable, Any] = {}  # the latest last


def remembered(python: object, key: Hashable, translate: Callable[[], _Found]) -> _Found:
    """Environments are made by the hundred."""
    from vecsim.translator.source import identity

    digest = identity.digest_of(python)
    return translate() if digest is None else _kept((digest, key), translate)


def _kept(key: Hashable, translate: Callable[[], _Found]) -> _Found:
    found: _Found = _translations.pop(key, None) or translate()
    _translations[key] = found
    for old in list(_translations)[:-_MOST_REMEMBERED]:
        _translations.pop(old, None)
    return found
