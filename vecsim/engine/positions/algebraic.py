"""Reads a move in algebraic notation (SAN), by comparing it with the legal moves in UCI."""

import re

_MOVE = re.compile(r"([pnbrqk])([a-h]?)([1-8]?)[-x:]?([a-h][1-8])[=/(]?([nbrq]?)\)?")
_TWO_SQUARES = re.compile(r"[a-h][1-8][-x:]?[a-h][1-8]")  # as in g1-f3, which need not name the piece
_CASTLING = {"oo": "eg", "ooo": "ec"}  # the king's two files
_REMARKS = re.compile(r"^\d+\.+|(?:e\.?p\.?)?[+#!?]*(?:e\.?p\.?)?$")
_SIGNS = str.maketrans("♙♘♗♖♕♔♟♞♝♜♛♚\N{MULTIPLICATION SIGN}\N{EN DASH}0", "PNBRQKPNBRQKx-O")

Moves = dict[int, str]  # the UCI of each legal action


def readings(typed: str, among: Moves, fen: str) -> list[int]:
    """Gives the actions that the text could mean. Case only decides between a bishop and the b-file."""
    written = _REMARKS.sub("", "".join(typed.split())).translate(_SIGNS)
    pieces, move = _pieces(fen), written.lower()
    if files := _CASTLING.get(move.replace("-", "")):
        return [action for action, uci in among.items() if pieces[uci[:2]] == "k" and uci[0:3:2] == files]
    origin = pieces[move[:2]] if _TWO_SQUARES.match(move) else "p"
    with_letter, without = _matches(move, among, pieces), _matches(origin + move, among, pieces)
    return (with_letter or without) if written.startswith("B") else (without or with_letter)


def is_mistakable(typed: str) -> bool:
    """`B1c3` moves one of two bishops on a file, although `b1c3` and `B1C3` are UCI."""
    return bool(re.fullmatch(r"B[1-8][a-h][1-8]", typed.strip()))


def _matches(move: str, among: Moves, pieces: dict[str, str]) -> list[int]:
    if not (parts := _MOVE.fullmatch(move)):
        return []
    piece, file, rank, target, promotion = parts.groups()
    file = file or (target[0] if piece == "p" else "")  # A pawn that captures names its file.
    uci = re.compile(f"{file or '.'}{rank or '.'}{target}{promotion or '.?'}")
    return [action for action, text in among.items() if pieces[text[:2]] == piece and uci.fullmatch(text)]


def _pieces(fen: str) -> dict[str, str]:
    cells = re.sub(r"\d", lambda gap: "." * int(gap[0]), fen.split()[0]).replace("/", "").lower()
    return dict(zip((file + rank for rank in "87654321" for file in "abcdefgh"), cells, strict=True))
