"""Writes the game in progress, and replaces no file that holds anything else."""

from pathlib import Path

from vecsim.compiler import cache
from vecsim.compiler.header import Header
from vecsim.stats.pgn import require_fit
from vecsim.storage import atomic
from vecsim.terminal import pgn
from vecsim.terminal.records import Record
from vecsim.terminal.table import Table


class Saver:
    def __init__(self, game: Header, start: Record, followed: atomic.File | None) -> None:
        self._game, self._latest = game, start.file if start.is_own else None
        self._own = {self._latest.resolve()} if self._latest else set()
        self.followed = None if followed is None else self._checked(followed)  # It gets every move.

    def save(self, table: Table, name: atomic.File | None = None) -> Path:
        """Without a name, the game goes where it was last saved or read."""
        if not (name := name or self._latest):
            raise ValueError(f"name a file, as in: save {self._game.name}.json")
        _write(table, path := self._checked(name))
        self._latest = path
        self._own.add(path.resolve())
        return path

    def rescue(self, table: Table) -> Path:
        """Keeps a game that is left unsaved beside the compiled kernels, where it clutters nothing."""
        (folder := cache.folder() / "unfinished").mkdir(parents=True, exist_ok=True)
        _write(table, path := folder / f"{self._game.name}-{table.seed}.json")
        return path

    def _checked(self, name: atomic.File) -> Path:
        path = atomic.require_writable(name)
        if pgn.is_named(path):
            require_fit(self._game)
        is_taken = path.is_file() and path.stat().st_size and not atomic.is_stream(path)
        if is_taken and path.resolve() not in self._own:
            raise FileExistsError(f"{path} exists, and this game was not saved there; name another file")
        return path


def _write(table: Table, path: Path) -> None:
    text = pgn.written(table) if pgn.is_named(path) else Record.of(table).as_json()
    with atomic.replacing(path) as file:
        file.write(text.encode())
