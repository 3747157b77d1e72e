"""A search plays on the whole state, so it refuses a game that hides some of it from the player to move."""

import hashlib
import weakref

import numpy as np

from vecsim.compiler import headers
from vecsim.compiler.headers import Header, PythonGame
from vecsim.engine.memory.parameters import Parameters

# For each translation, the attributes that were found to hold a secret, by a hash of the parameters.
_secrets: weakref.WeakKeyDictionary[object, dict[bytes, tuple[str, ...]]] = weakref.WeakKeyDictionary()


def built_in_search() -> str:
    """Gives the name of the policy that serves as anybody's opponent."""
    names = headers.built_in(headers.POLICIES)
    return next(name for name in names if "default_opponent" in headers.find_policy(name, None).hints)


def check_policy(policy: Header, game: Header, parameters: Parameters | None = None) -> None:
    """A policy that searches says so with a hint, whose value is -1 or else what it was told of `hidden`."""
    for told in policy.hints.get("searches", ()):
        hidden = None if told < 0 else bool(told)
        check(game, hidden, parameters, policy.name, "the option hidden=False")


def check(game: Header, hidden: bool | None, parameters: Parameters | None, searcher: str, way: str) -> None:
    """`hidden` is what the caller says, and `way` how to say it. What a game states is checked elsewhere."""
    if hidden:
        raise ValueError(f"{searcher} would peek: it was told that {game.name} has hidden information")
    if hidden is None and isinstance(game, PythonGame) and (paths := _secret_of(game, parameters)):
        names = " and ".join(f"`self.{path}`" for path in paths)
        raise ValueError(
            f"{searcher} would peek: {game.name} does not state `hidden`, and {names} can change what `step` "
            "leads to while `observe` and `legal` stay the same. If the player to move may not know that, "
            "set `hidden = True` in the class, and define `resample` or play without a search. If they may, "
            f"set `hidden = False`, or give {searcher} {way}"
        )


def _secret_of(game: PythonGame, parameters: Parameters | None) -> tuple[str, ...]:
    """The experiment has the first game's parameters. A subclass of a built-in game may show less than it."""
    instance, rules = game.instance, game.translation
    if instance.hidden is not None or type(instance).__module__.startswith("vecsim.games."):
        return ()
    if rules.action.shape or instance.simultaneous or not rules.layout.attributes:
        return ()  # no search can play it, or it has no state
    values = parameters.of_first_game() if parameters else {}
    values = {name: each for name, each in values.items() if not np.array_equal(each, rules.defaults[name])}
    key = hashlib.sha256()
    for name, each in values.items():
        key.update(name.encode() + each.tobytes())
    known = _secrets.setdefault(rules, {})
    if key.digest() not in known:
        from vecsim.engine.plain import secrets  # which imports the translator

        known[key.digest()] = secrets.find(game, values)
    return known[key.digest()]
