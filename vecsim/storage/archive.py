"""The files that vecsim stores: a tree as a compressed `.npz`, with no pickle.

Each array is a member, named by its path in the tree. The member `about` is the rest, as JSON.
"""

import contextlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from vecsim import bars
from vecsim.storage import atomic
from vecsim.storage.migrations import Migration, Tree

File = atomic.File
_Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Format:
    name: str
    title: str  # of such a file, in messages
    migrations: Sequence[Migration]  # from version 1 on
    has_checksum: bool = False

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def write(self, path: File, tree: Tree) -> None:
        """Replaces the file whole or not at all."""
        arrays: _Arrays = {}
        about = json.loads(json.dumps(_without_arrays(tree, arrays)))
        seal = {"checksum": _checksum(about, arrays)} if self.has_checksum else {}
        text = json.dumps({"format": self.name, "version": self.version, **about, **seal})
        with (
            atomic.replacing(path) as file,
            # Tables and boards are mostly zeros, which the fastest compression removes.
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, array in {"about": np.array(text), **arrays}.items():
                _write_array(archive, name, array)

    def read(self, path: File) -> Tree:
        """The tree as the latest version has it, whichever wrote the file."""
        with Path(path).expanduser().open("rb") as file:
            with self.reporting_damage(path):
                archive = zipfile.ZipFile(file)
                about = json.loads(_read_array(archive, "about").item())
                if (name := about.pop("format")) != self.name:
                    raise ValueError(f"its format is {name!r}")
                version = int(about.pop("version"))
                if version < 1:
                    raise ValueError(f"its version is {version}")
            if version > self.version:
                raise ValueError(
                    f"{path} has format version {version}, and this vecsim reads up to {self.version}: "
                    "upgrade it"
                )
            with self.reporting_damage(path):
                names = (name.removesuffix(".npy") for name in archive.namelist())
                arrays = {name: _read_array(archive, name) for name in names if name != "about"}
                if self.has_checksum and about.pop("checksum") != _checksum(about, arrays):
                    raise ValueError("its checksum is wrong")
                tree = _with_arrays(about, arrays)
                for migrate in self.migrations[version - 1 :]:
                    tree = migrate(tree)
                return tree

    @contextlib.contextmanager
    def reporting_damage(self, path: File) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # zip, zlib, NumPy and JSON each have errors of their own
            raise ValueError(f"{path} is damaged, or is not {self.title} ({error})") from None


def _without_arrays(tree: Tree, arrays: _Arrays, prefix: str = "") -> Tree:
    """Moves them into `arrays`."""
    rest = {}
    for name, value in tree.items():
        if isinstance(value, np.ndarray):
            arrays[prefix + name] = np.asarray(value, order="C")
        else:
            rest[name] = (
                _without_arrays(value, arrays, f"{prefix}{name}/") if isinstance(value, dict) else value
            )
    return rest


def _with_arrays(tree: Tree, arrays: _Arrays) -> Tree:
    for path, array in arrays.items():
        *folders, name = path.split("/")
        branch = tree
        for folder in folders:
            branch = branch[folder]
        branch[name] = array
    return tree


def _checksum(about: Tree, arrays: _Arrays) -> int:
    """The zip's own would not notice a file that some other program has changed and saved again."""
    checksum = zlib.crc32(json.dumps(about, sort_keys=True).encode())
    for _, array in sorted(arrays.items()):
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def _write_array(archive: zipfile.ZipFile, name: str, array: NDArray[Any]) -> None:
    with (
        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
        bars.counting(member, "write", array.nbytes, "saving") as watched,
    ):
        npy.write_array(watched, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member, bars.counting(member, "read", entry.file_size, "loading") as watched:
        array = npy.read_array(watched, allow_pickle=False)
        if member.read(1):  # the checksum is only compared at the end
            raise ValueError(f"{name} is longer than it says")
        return array
