"""Translations of rules with objects, kept on disk, as those take seconds.

An entry is named by all that the instance reaches, short of the contents of modules. It lists the attributes
of modules that the rules have read, and serves only while those too are the same. The user's own objects are
not in it: it refers to each by its place in the identity, so it comes back with this process's.
"""

import contextlib
import functools
import hashlib
import importlib
import io
import pickle
import sys
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np

from vecsim.building import PACKAGE
from vecsim.compiler import cache, pickling
from vecsim.game import Game
from vecsim.translator.interfaces import games
from vecsim.translator.source.copying import is_library
from vecsim.translator.source.identity import Identity

_SUFFIX = ".translation"


def translate(instance: Game) -> games.Translation:
    identity = Identity(has_modules=True)
    if (digest := identity.add(instance)) is None:
        return games.translate(instance)
    ingredients = digest.hex(), _translator(), sys.version, np.__version__, gymnasium.__version__
    if (content := cache.read(ingredients, _SUFFIX)) is not None:
        reads, whole, data = pickle.loads(content)
        if _add_values(identity, reads) == whole:
            return _Unpickler(data, identity.objects()).load()  # type: ignore[no-any-return]
        (identity := Identity(has_modules=True)).add(instance)
    made = games.translate(instance)
    if made.layout.schema and (whole := _add_values(identity, made.module_reads)):
        with contextlib.suppress(Exception):  # The cache may be read-only, and an object may refuse.
            _Pickler(stream := io.BytesIO(), identity.objects()).dump(made)
            cache.write(ingredients, _SUFFIX, pickle.dumps((made.module_reads, whole, stream.getvalue())))
    return made


def _add_values(identity: Identity, reads: Collection[tuple[str, str]]) -> bytes | None:
    values = []
    for home, name in reads:
        try:
            module = importlib.import_module(home)
        except (ImportError, ValueError):
            return None
        value = getattr(module, name, AttributeError)
        # A library's function may be bound to a global generator, whose state does not matter.
        values.append(None if callable(value) and is_library(module) else value)
    return identity.add(values)


@functools.cache
def _translator() -> str:
    """A version number would not tell two commits apart."""
    digest = hashlib.sha256()
    for file in sorted(
        [*PACKAGE.glob("*.py"), *PACKAGE.glob("kernels/**/*.py"), *PACKAGE.glob("translator/**/*.py")]
    ):
        digest.update(file.read_bytes())
    return digest.hexdigest()


class _Pickler(pickling.Pickler):
    def __init__(self, stream: io.BytesIO, objects: list[Any]) -> None:
        super().__init__(stream)
        self._places = {id(each): place for place, each in enumerate(objects)}

    def persistent_id(self, value: object) -> int | None:
        return self._places.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, objects: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._objects = objects

    def persistent_load(self, place: int) -> object:
        return self._objects[place]
