"""Asks a person for moves and commands. No mistake ends the game, and an unfinished one is kept."""

import contextlib
import importlib
import io
import sys
import textwrap
from collections.abc import Callable, Iterator

from vecsim.engine.positions.notation import plain
from vecsim.storage import atomic
from vecsim.terminal import opponents, secrecy
from vecsim.terminal.moves import Action
from vecsim.terminal.opponents import Opponent
from vecsim.terminal.saving import Saver
from vecsim.terminal.table import Step, Table
from vecsim.terminal.view import View

_HELP = """\
undo       takes back your last move, and the replies to it
hint       asks the built-in search for a move
save FILE  saves the game, for --from FILE to resume
help       shows this
quit       stops"""
_QUIT = ("quit", "exit")


class Dialogue:
    def __init__(self, table: Table, opponent: Opponent, saver: Saver) -> None:
        self._table, self._opponent, self._saver, self._view = table, opponent, saver, View(table)
        self._saved = table.steps[:]  # as a file or the command line has them
        self._secretive: set[int] = set()  # the players whose last move was concealed
        self._commands: dict[str, Callable[[], None]] = {
            "undo": self._undo,
            "hint": self._hint,
            "help": self._help,
            "?": self._help,
        }

    def run(self) -> float | None:
        table = self._table
        _prepare_streams()
        try:
            opening = list(self._replies())  # The introduction's example must be a move of the person's.
            example = "" if table.is_over else f" ({table.moves.description(table.seat)})"
            print(f"{self._view.introduction()}Type a move{example}, or help.", *opening, sep="\n")
            self._show()
            while (typed := self._ask()) is not None and self._answer(typed):
                pass
        finally:
            self._keep()
        if table.is_over:
            return table.score_of(table.seat)
        print("stopped")
        return None

    def _ask(self) -> str | None:
        """Returns None at the end of the input."""
        if self._table.is_over:
            prompt = "undo, save FILE, or Enter to leave: " * _is_terminal()
        else:
            offer = self._table.moves.offer(self._table.seat)
            prompt = f"your move ({offer}): " if offer else "your move: "
        try:
            typed = input(prompt)
        except EOFError:
            typed = None
        if prompt and not (typed is not None and _is_terminal()):  # Nothing has echoed the line's end.
            print((typed or "").strip())
        return typed

    def _answer(self, typed: str) -> bool:
        """Returns False if the person leaves. A legal move goes before a command that has no `/` in front."""
        table, words = self._table, typed.strip().removeprefix("/").split(maxsplit=1)
        word = plain(words[0]) if words else ""
        is_move = plain(typed) in map(plain, table.moves.choices(table.seat).values()) and not table.is_over
        try:
            if is_move:
                self._move(typed)
            elif word in _QUIT and len(words) == 1:
                return False
            elif word == "save":
                self._save(words[1].strip("'\"") if words[1:] else None)
            elif word in self._commands and len(words) == 1:
                self._commands[word]()
            elif table.is_over:
                return bool(word) and _is_terminal()
            elif word:
                self._move(typed)
        except Exception as error:  # The rules, their `render` and the opponent are the user's own code.
            print(error if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}")
        return True

    def _move(self, typed: str) -> None:
        table, seat = self._table, self._table.seat
        try:
            action = table.moves.read(table.moves.expanded(typed, seat), seat)
        except ValueError as error:
            raise ValueError(f"{error}, or help") from None
        before = len(table.steps)
        try:
            step = self._step(action)
            if plain(text := next(move.text for move in step if move.player == seat)) != plain(typed):
                print(f"you play {text}")
            for line in self._lines(step):
                print(line)
            for line in self._replies():
                print(line, flush=True)
        except Exception:
            table.rewind(before)
            print("that move is taken back, because of an error")
            raise
        self._show()

    def _step(self, own: Action | None = None) -> Step:
        """Plays a step, and gives it as the person may be told of it."""
        table = self._table
        others = [player for player in table.movers if player != table.seat]
        actions = self._opponent(others) if others else {}
        actions |= {} if own is None else {table.seat: own}
        hidden = secrecy.concealed(table, self._view, actions, self._secretive)
        self._secretive = self._secretive.difference(actions) | hidden
        return [
            move._replace(text="in secret") if move.player in hidden else move for move in table.play(actions)
        ]

    def _replies(self) -> Iterator[str]:
        table = self._table
        while not table.is_over and table.seat not in table.movers:
            yield from self._lines(self._step())

    def _lines(self, step: Step) -> list[str]:
        others = (move for move in step if move.player != self._table.seat)
        return [f"{self._view.name(move.player)} plays {move.text}" for move in others]

    def _show(self) -> None:
        print(f"\n{self._view.board()}", end="")
        if self._table.is_over:
            print(self._view.verdict())
        if (path := self._saver.followed) and not atomic.is_stream(path):
            self._write(path)

    def _undo(self) -> None:
        table = self._table
        if not (turns := table.own_turns):
            raise ValueError("you have made no move to take back")
        text = next(move.text for move in table.steps[turns[-1]] if move.player == table.seat)
        table.rewind(turns[-1])
        print(f"{text} is taken back")
        self._show()

    def _hint(self) -> None:
        table, seat = self._table, self._table.seat
        if table.is_over:
            raise ValueError("the game is over")
        if not (search := opponents.search_for(table)):
            raise ValueError(f"there is no hint, as the built-in search cannot play {table.sim.spec.name}")
        print(f"try {table.moves.written(opponents.Compiled(table, search)([seat])[seat], seat)[0]}")

    def _help(self) -> None:
        table, seat = self._table, self._table.seat
        if not table.is_over:
            texts = dict.fromkeys(text.replace(" ", "\0") for text in table.moves.choices(seat).values())
            listed = textwrap.fill(f"Your legal moves: {', '.join(texts)}", 100, break_on_hyphens=False)
            print(listed.replace("\0", " ") if texts else f"A move is {table.moves.description(seat)}")
        print(_HELP)

    def _save(self, name: str | None) -> None:
        print(f"saved in {self._write(name)}")

    def _write(self, name: atomic.File | None) -> atomic.File:
        path = self._saver.save(self._table, name)
        self._saved = self._table.steps[:]
        return path

    def _keep(self) -> None:
        """This also runs on Ctrl-C."""
        table = self._table
        try:
            if self._saver.followed:
                self._write(self._saver.followed)
        finally:
            is_saved = list(map(id, self._saved)) == list(map(id, table.steps))
            if table.own_turns and not (is_saved or table.is_over):
                with contextlib.suppress(OSError, ValueError):
                    print(f"to resume this game, add: --from {self._saver.rescue(table)}", file=sys.stderr)


def _is_terminal() -> bool:
    return sys.stdin.isatty()


def _prepare_streams() -> None:
    """A byte or a letter that the terminal's encoding lacks must be a typo like any other."""
    for stream in (sys.stdin, sys.stdout):
        with contextlib.suppress(AttributeError, io.UnsupportedOperation):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    if _is_terminal():
        with contextlib.suppress(ImportError):  # Windows edits lines by itself.
            importlib.import_module("readline")
