"""An episode of chess as PGN, which python-chess writes."""

import importlib.util
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.compiler import headers
from vecsim.engine.simulator import Simulator
from vecsim.stats.replays import Episode, StartedEpisode
from vecsim.storage import atomic

_GAME = "chess"


def write_pgn(episode: Episode, path: atomic.File, **tags: str) -> None:
    """Saves an episode of chess, from `stats.replay` or a result's `replay`, with all players' moves.

    `tags` are PGN's, such as `White="mcts"`. An illegal action is left out, and loses by "rules infraction".
    """
    if not (isinstance(episode, Episode) and all(isinstance(part, np.ndarray) for part in episode)):
        raise TypeError(f"episode must be what `stats.replay` returns, not this {type(episode).__name__}")
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a Path, not {type(path).__name__}")
    _require_library()
    import chess.pgn

    board, has_forfeit = _played(episode)
    game = chess.pgn.Game.from_board(board)
    is_drawn = board.is_repetition(3) or board.halfmove_clock >= 100
    if is_drawn and not board.is_checkmate():  # python-chess would wait for a claim
        game.headers["Result"] = "1/2-1/2"
    if has_forfeit:
        game.headers.update(Result="0-1" if board.turn else "1-0", Termination="rules infraction")
    game.headers.update({name: str(value) for name, value in tags.items()})
    with atomic.replacing(path) as file:
        file.write(f"{game.accept(chess.pgn.StringExporter())}\n\n".encode())


def require_fit(game: headers.Header) -> None:
    if game.label != _GAME:
        raise ValueError(f"PGN is for {_GAME}, not {game.name}")
    _require_library()


def _require_library() -> None:
    if not importlib.util.find_spec("chess"):
        raise RuntimeError("PGN needs python-chess: run `pip install chess`")


def _played(episode: Episode) -> tuple[Any, bool]:
    """Gives the last position, and whether the player to move then played an illegal action.

    An episode of a learner holds no moves of its opponent, but its boards show them.
    """
    import chess

    if episode.boards.shape[1:] != (8, 8) or not (abs(episode.boards[0]) == 6).any():
        raise ValueError(f"PGN is for an episode of {_GAME}, and this is another game's")
    sim = Simulator(_GAME, 1, device="cpu", autoreset="disabled", history_rows=1)
    if isinstance(episode, StartedEpisode):
        sim.set_positions(episode.position)
    board = chess.Board(sim.positions()["fen"][0])
    for turn, (shown, player) in enumerate(zip(episode.boards, episode.players, strict=True)):
        if turn:
            action = episode.actions[turn - 1, None]
            if not (0 <= action[0] < sim.num_actions and sim.legal[0, action[0]]):
                return board, True
            board.push_uci(sim.to_text(action)[0])
            sim.step(action)
        wanted = -shown[::-1] if player else shown
        if _shows(board, wanted):
            continue
        reply = next((move for move in list(board.legal_moves) if _leads_to(board, move, wanted)), None)
        if reply is None:
            raise ValueError(f"board {turn:,} of the episode does not follow from the usual first position")
        board.push(reply)
        sim.step(sim.from_text([reply.uci()]))
    return board, False


def _leads_to(board: Any, move: Any, wanted: NDArray[Any]) -> bool:
    (after := board.copy(stack=False)).push(move)
    return _shows(after, wanted)


def _shows(board: Any, wanted: NDArray[Any]) -> bool:
    """`wanted` is as White sees it."""
    cells = np.zeros(64, int)
    for square, piece in board.piece_map().items():
        cells[square ^ 56] = piece.piece_type if piece.color else -piece.piece_type
    return np.array_equal(cells, wanted.ravel())
