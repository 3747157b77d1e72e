"""A game in progress as PGN, which python-chess reads and writes."""

import datetime
import io
from pathlib import Path

from vecsim.compiler.header import Header
from vecsim.stats import pgn
from vecsim.terminal.records import Record
from vecsim.terminal.table import Table

_EVENT, _PERSON, _SIDES = "vecsim play", "you", ("White", "Black")


def is_named(path: Path) -> bool:
    return path.suffix.lower() == ".pgn"


def read(text: str, header: Header) -> Record:
    """Gives the main line of the first game."""
    pgn.require_fit(header)
    import chess.pgn

    class Strict(chess.pgn.GameBuilder):  # type: ignore[misc, type-arg, unused-ignore]
        def handle_error(self, error: Exception) -> None:
            raise ValueError(f"the PGN has a mistake: {error}")

    stream = io.StringIO(text)
    if (game := chess.pgn.read_game(stream, Visitor=Strict)) is None:
        raise ValueError("the PGN holds no game")
    tags = game.headers
    if game.board().uci_variant != chess.Board.uci_variant or game.board().chess960:
        raise ValueError(f"the PGN is of the variant {tags.get('Variant', 'Chess960')}")
    return Record(
        seat=next((seat for seat, side in enumerate(_SIDES) if tags.get(side) == _PERSON), None),
        position={"fen": tags["FEN"]} if "FEN" in tags else None,
        moves=[move.uci() for move in game.mainline_moves()],
        is_own=tags.get("Event") == _EVENT and not stream.read().strip(),
    )


def written(table: Table) -> str:
    pgn.require_fit(table.sim.header)
    import chess.pgn

    board = chess.Board(*table.first_fields.get("fen", ()))
    for (move,) in table.steps:
        if move.is_exact:  # An illegal one has no text, and has lost the game.
            board.push_uci(move.text)
    game = chess.pgn.Game.from_board(board)
    results = ("1/2-1/2", "1-0", "0-1")
    game.headers.update(
        {side: _PERSON if seat == table.seat else "vecsim" for seat, side in enumerate(_SIDES)},
        Event=_EVENT,
        Date=datetime.date.today().strftime("%Y.%m.%d"),
        Result=results[int(table.score_of(0))] if table.sim.terminated[0] else "*",
    )
    return f"{game.accept(chess.pgn.StringExporter())}\n\n"
