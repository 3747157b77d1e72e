"""Finds game and policy headers, checks their options, and joins them with a kernel into one source text."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from vecsim.compiler import declarations
from vecsim.compiler.declarations import Options as Options
from vecsim.kernels import abi

PACKAGE = Path(__file__).resolve().parents[1]
GAMES = PACKAGE / "games"
POLICIES = PACKAGE / "policies"
KERNELS = PACKAGE / "kernels"

Source = str | os.PathLike[str]  # a built-in's name, or a header's path

_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
_PRAGMA_ONCE = re.compile(r"\s*#\s*pragma\s+once")
_SYSTEM_INCLUDE = re.compile(r"\s*#\s*include\s*(<[^>]*>)")


class BuildError(RuntimeError):
    """A compiler is missing, or refused the source."""


@dataclass(frozen=True)
class Header:
    path: Path
    options: Options  # a value for each that the header declares
    namespace: str | None = None  # lets a second policy stand beside the first

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def source(self) -> Source:
        """What finds it again from any folder, and if it is built in, in any install."""
        return self.name if self.path.is_relative_to(PACKAGE) else self.path

    @property
    def files(self) -> set[Path]:
        """Its own, and all that it includes."""
        seen: set[Path] = set()
        list(_expand(self.path, seen))
        return seen

    @property
    def text(self) -> str:
        """With all that it includes."""
        return "\n".join(_expand(self.path, set()))


def built_in(*folders: Path) -> dict[str, Path]:
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.h"))}


def all_policies() -> dict[str, Path]:
    return built_in(POLICIES, *POLICIES.glob("*/"))


def label_of(source: Source) -> str:
    """As a stored file names it. A user's header keeps its suffix, which tells it from a built-in one."""
    return Path(source).name


def find_game(source: Source, options: Options | None = None) -> Header:
    return _find("game", source, built_in(GAMES), options, set())


def find_policy(source: Source, game: Header, options: Options | None = None) -> Header:
    """Policies that suit one game only stand in a folder of its name."""
    # A policy may include the game's files, but their options are not its own.
    return _find("policy", source, built_in(POLICIES, POLICIES / game.name), options, game.files)


def assemble(defines: Mapping[str, object], headers: list[Header], *kernels: Path) -> str:
    """One text with every include expanded, so that its hash covers all that the build depends on."""
    lines = [f"#define {name} {value}" for name, value in {**abi.DEFINES, **defines}.items()]
    seen: set[Path] = set()
    for header in headers:
        lines += [f"#define OPTION_{name} {value!r}" for name, value in header.options.items()]
        if header.namespace:
            lines += _expand(GAMES / "kit" / "policy.h", seen)
            lines += [f"namespace {header.namespace} {{", *_expand(header.path, set(seen)), "}"]
        else:
            lines += _expand(header.path, seen)
        lines += [f"#undef OPTION_{name}" for name in header.options]
    for kernel in kernels:
        lines += _expand(kernel, seen)
    return "\n".join(lines) + "\n"


def _find(
    kind: str, source: Source, known: dict[str, Path], options: Options | None, seen: set[Path]
) -> Header:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"the {kind} must be a name, as a string, or a header's path, not {source!r}")
    if isinstance(source, str) and source in known:
        path = known[source]
    elif (path := Path(source).expanduser()).suffix not in (".h", ".hpp"):
        raise ValueError(
            f"unknown {kind} {source!r}: choose from {', '.join(known)}, or give a header's path"
        )
    elif not path.is_file():
        raise FileNotFoundError(f"there is no {kind} header at {path.resolve()}")
    declared = declarations.options_in("\n".join(_expand(path.resolve(), seen)))
    return Header(path.resolve(), declarations.choose_options(path.stem, declared, options))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _expand(path: Path, seen: set[Path]) -> Iterator[str]:
    """The file's lines, each file at most once, with marks that keep compilers' messages pointing at it."""
    if path in seen:
        return
    seen.add(path)
    # The package's own files go by relative names, so that every install shares one cache entry.
    shown = json.dumps(
        str(path.relative_to(PACKAGE) if path.is_relative_to(PACKAGE) else path), ensure_ascii=False
    )
    yield f"#line 1 {shown}"
    for number, line in enumerate(_read(path).split("\n"), 1):
        if include := _INCLUDE.match(line):
            found = [file for folder in (path.parent, PACKAGE) if (file := folder / include[1]).is_file()]
            if not found:
                raise BuildError(f"{path}:{number}: cannot find the included file {include[1]!r}")
            yield from _expand(found[0].resolve(), seen)
            yield f"#line {number + 1} {shown}"
        elif system := _SYSTEM_INCLUDE.match(line):
            raise BuildError(
                f"{path}:{number}: cannot include {system[1]}, as a GPU has no standard library; "
                '"games/kit/game.h" has integer types, bit sets and random numbers'
            )
        else:
            yield "" if _PRAGMA_ONCE.match(line) else line
