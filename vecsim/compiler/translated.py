"""Headers that come from Python. The translator is imported only when it is needed."""

import copy
import inspect
import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from vecsim.compiler import sources
from vecsim.compiler.declarations import Options
from vecsim.compiler.header import Header
from vecsim.compiler.pickling import Portable
from vecsim.game import Game
from vecsim.spec import Values

if TYPE_CHECKING:
    from vecsim.compiler.python.errors import Fault
    from vecsim.compiler.python.games import Translation

_MOST_REMEMBERED = 32


@dataclass(frozen=True, eq=False)
class Translated(Portable, Header):
    """The header of a game or a policy in Python."""

    defaults: Options = field(default_factory=dict, repr=False)  # of the options

    @property
    def label(self) -> str:
        return self.name if self.file.is_built_in else f"{self.name} in Python"

    def for_workers(self) -> Header:
        faults = tuple(
            fault._replace(kind=next(kind for kind in fault.kind.__mro__ if kind.__module__ == "builtins"))
            for fault in self.faults
        )
        rules = self.translation and replace(
            self.translation, faults=faults, layout=self.translation.layout._replace(attributes={})
        )
        return Translated(self.file, {}, self.code, None, rules, faults)


@dataclass(frozen=True, eq=False)
class Chooser(Portable):
    """A policy in Python, before it is translated for a game."""

    choose: Callable[..., Any]
    key: Hashable  # equal for two that translate to the same


def game(instance: Game, name: str, kind: int | None, is_callers: bool = False) -> Translated:
    """`kind` tells classes apart that are alike. A file's class is new each time, and nobody else has it."""
    from vecsim.compiler.python import games

    def translate() -> Translated:
        rules = games.translate(instance)
        rules = replace(rules, defaults=copy.deepcopy(rules.defaults))
        return _from_python(
            name, rules.text, rules.faults, _copied(instance) if is_callers else instance, rules
        )

    return _remembered(instance, (name, kind), translate)


def _copied(game: Game) -> Game:
    """The caller may play on with the original. One that cannot be copied still plays."""
    try:
        return copy.deepcopy(game)
    except TypeError:
        return copy.copy(game)


def chooser(choose: Any) -> Chooser:
    from vecsim.compiler.python import identity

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
    from vecsim.compiler.python import policies

    def translate() -> Translated:
        text, faults = policies.translate(chooser.choose, board, action, weight_count)[:2]
        return _from_python(f"/{chooser.choose.__name__}.py", text, faults)

    return _remembered(chooser.choose, (board, action, weight_count), translate)


def _from_python(
    name: str,
    text: str,
    faults: "tuple[Fault, ...]",
    instance: Game | None = None,
    translation: "Translation | None" = None,
) -> Translated:
    file = sources.parse(name, text)
    code = "".join(piece.text for piece in file.pieces if piece.directive is None)
    return Translated(file, {}, code, instance, translation, faults)


_translations: dict[Hashable, Translated] = {}  # the latest last


def _remembered(python: object, key: Hashable, translate: Callable[[], Translated]) -> Translated:
    """Environments are made by the hundred."""
    from vecsim.compiler.python import identity

    if (digest := identity.digest_of(python)) is None:
        return translate()
    _translations[digest, key] = found = _translations.pop((digest, key), None) or translate()
    for old in list(_translations)[:-_MOST_REMEMBERED]:
        _translations.pop(old, None)
    return found
