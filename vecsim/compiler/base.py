"""What the two compilers share: joining headers and a kernel into one text, and reporting on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from vecsim.building import PACKAGE, BuildError
from vecsim.compiler import diagnostics, sources
from vecsim.compiler.cache import Entry
from vecsim.compiler.headers import GAMES, Header
from vecsim.compiler.preprocessor import Preprocessor
from vecsim.compiler.sources import File
from vecsim.kernels import abi

KERNELS = PACKAGE / "kernels"
ENTRIES = KERNELS / "entries"


class OldGpuError(RuntimeError):
    """The compiler no longer makes code for this card."""


@dataclass(frozen=True)
class Unit:
    """All that goes into one build."""

    kernel: str | Path  # a file, or the name of one that each back end has its own of
    defines: Mapping[str, object] = field(default_factory=dict)
    game: Header | None = None
    opponent: Header | None = None
    policy: Header | None = None
    generated: Mapping[str, str] = field(default_factory=dict)  # texts that the kernel includes by name
    kit: tuple[str, ...] = ()  # headers that it needs, which belong outside its namespace
    lineup: tuple[Header, ...] = ()  # opponents, in place of the one

    @property
    def own_files(self) -> dict[str, File]:
        """The user's files, with the policy's first."""
        headers = filter(None, (self.policy, self.opponent, *self.lineup, self.game))
        files = (file for header in headers for file in header.file.family.values())
        return {file.name: file for file in files if not file.is_built_in}


class Compiler(ABC):
    kernel_pattern: str  # under kernels/
    prologue: tuple[Path, ...] = ()  # headers that come before every kernel
    epilogue = ""

    @abstractmethod
    def compile(self, source: str) -> Entry:
        """Raises a BuildError with the compiler's messages."""

    def build(self, unit: Unit) -> Path:
        """Returns the machine code, from the cache if it is there."""
        try:
            entry = self.compile(self.assemble(unit).text)
        except BuildError as error:
            raise diagnostics.explain(error, unit.own_files, unit.game.label if unit.game else "") from None
        diagnostics.review(entry.log, unit.own_files)
        return entry.path

    def assemble(self, unit: Unit) -> Preprocessor:
        text = Preprocessor({name: sources.parse(name, text) for name, text in unit.generated.items()})
        for name, value in {**abi.DEFINES, **unit.defines}.items():
            text.define(name, value)
        for name in ("traits.h", "atomics.h"):
            text.include(sources.read(KERNELS / "rules" / name))
        if unit.game:
            _add(text, unit.game)
            text.include(sources.read(GAMES / "kit" / "policy.h"))
        opponents = {f"opponent_{number}": header for number, header in enumerate(unit.lineup)}
        opponents |= {"opponent": unit.opponent} if unit.opponent else {}
        for name in (name for header in opponents.values() for name in header.kit):
            text.include(sources.read(PACKAGE / name))  # It belongs outside the namespaces.
        for namespace, header in opponents.items():
            with text.namespace(namespace):
                _add(text, header)
        if unit.policy:
            _add(text, unit.policy)
        for name in unit.kit:
            text.include(sources.read(PACKAGE / name))
        kernel = (
            unit.kernel
            if isinstance(unit.kernel, Path)
            else KERNELS / self.kernel_pattern.format(unit.kernel)
        )
        with text.namespace("vecsim::engine"):  # so that no name of ours can clash with a header's
            for path in (*self.prologue, kernel):
                text.include(sources.read(path))
        text.write(self.epilogue)
        return text


def _add(text: Preprocessor, header: Header) -> None:
    for name, value in header.macros.items():
        text.define(f"OPTION_{name}", repr(value))
    text.include(header.file, once=True)
    for name in header.macros:
        text.undefine(f"OPTION_{name}")
