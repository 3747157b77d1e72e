"""The simulator's keyword arguments, for the types of the calls that hand them on."""

from typing import Any, TypedDict

from vecsim.compiler.headers import Options
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.players.host_players import Opponent
from vecsim.engine.settings import Seat


class PlayKeywords(TypedDict, total=False):
    """Every such call hands these on. Extend it with the others that a call does not name itself."""

    options: Options | None
    parameters: ParameterValues | None
    observation: str
    dtype: Any
    opponent: Opponent | None
    seat: Seat
    max_turns: int | None
    first_game: int
    threads: int | None
    history_rows: int
    keep_actions: int
    heap_bytes: int | None


class DeviceKeywords(PlayKeywords, total=False):
    device: str
    array: str | None


class SimulatorKeywords(DeviceKeywords, total=False):
    seed: int
    autoreset: str
