"""The arguments that decide how a simulator's games go, on whichever device. A snapshot keeps them."""

from dataclasses import dataclass
from typing import Literal

from vecsim import checks
from vecsim.history import buffer as history_buffer
from vecsim.kernels import abi

AUTORESET_MODES = ("same_step", "next_step", "disabled")

Seat = int | Literal["alternate"]


@dataclass
class Settings:
    num_games: int
    seat: Seat
    max_turns: int | None
    autoreset: str
    first_game: int
    history_rows: int
    keep_actions: int

    def __post_init__(self) -> None:
        self.num_games = checks.whole_number("num_games", self.num_games, 1, abi.MAX_GAMES)
        self.first_game = checks.whole_number("first_game", self.first_game, 0, 2**64 - self.num_games)
        self.history_rows = history_buffer.check_rows(self.history_rows)
        self.keep_actions = checks.whole_number("keep_actions", self.keep_actions, 0)
        checks.one_of("autoreset", self.autoreset, AUTORESET_MODES)
        if self.max_turns is not None:
            self.max_turns = checks.whole_number("max_turns", self.max_turns, 1, abi.MAX_TURNS)
        if self.seat not in (*range(abi.MAX_PLAYERS), "alternate"):
            raise ValueError(
                f"seat must be a player's number, such as 0 or 1, or 'alternate', not {self.seat!r}"
            )
        if self.seat != "alternate":
            self.seat = int(self.seat)


def check_seed(seed: int) -> int:
    return checks.whole_number("seed", seed, 0, 2**64 - 1)
