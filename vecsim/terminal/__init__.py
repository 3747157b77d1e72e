"""A person plays a game in the terminal."""

import secrets
from pathlib import Path

from vecsim import checks, lineups
from vecsim.compiler import headers
from vecsim.engine.memory.parameters import ParameterValues
from vecsim.engine.players import host_players
from vecsim.engine.players.host_players import Opponent
from vecsim.engine.simulator import Simulator
from vecsim.storage.atomic import File
from vecsim.terminal import opponents, starts
from vecsim.terminal.dialogue import Dialogue
from vecsim.terminal.saving import Saver
from vecsim.terminal.table import Table


def play(
    game: headers.Source,
    opponent: Opponent | None = None,
    *,
    seat: int | None = None,
    start: starts.Start = None,
    moves: str = "",
    save: File | None = None,
    seed: int | None = None,
    device: str | None = None,
    options: headers.Options | None = None,
    parameters: ParameterValues | None = None,
    max_turns: int | None = None,
    threads: int | None = None,
) -> float | None:
    """Lets you play one episode in the terminal, as `vecsim play` does.

    Args:
        game: as for a `Simulator`.
        opponent: plays every other seat: a policy, a `Search`, or a function from `(boards, legal)`, in
            NumPy arrays, to actions. A list gives each seat its own, as for a `Simulator`. By default it is
            the built-in search where that can play, or "random".
        seat: which player you are. By default it is the saved game's, or whoever is to move after `start`
            and `moves`, or else 0.
        start: a text, or a file that holds one: a saved game, PGN, a text field such as a FEN, a drawn
            board, fields in JSON, or moves. It may also be a dict of fields, or a `.npz` file of fields or
            from `Simulator.save`. Of several games or positions, the first is used.
        moves: to play first, for all the players, such as "1. e4 e5 2. Nf3". Commas may separate them.
        save: a file that gets the game after every move: PGN if its name ends in `.pgn`, or else JSON. A
            file that exists is replaced only if it is `start`, and was saved by `play`.
        seed: decides all chance. By default it is the saved game's, or a new one.
        device: by default the CPU, or the device of a `Search`.
        options: the game's. A saved game brings those that are numbers, and the others must be given again.
        parameters: the game's. A saved game brings its own.
        max_turns: stops the game after that many of your turns.
        threads: the most CPU threads to use.

    Returns:
        Your score, or None if you stopped before the end.
    """
    record = starts.read(start)
    seated = lineups.mapped(opponent, host_players.as_player)
    suited = host_players.defaults_of(players := lineups.by_role(seated).values(), {})
    if options is None and not isinstance(game, headers.Header):
        options = suited.get("options") or (record.numeric_options if isinstance(game, str | Path) else None)
    header = headers.find_game(game, options)
    record = starts.fitted(record, header, seed)
    parameters = dict(host_players.parameters_of(players, {**record.parameters, **(parameters or {})}, 1))
    seed = next(each for each in (seed, record.seed, secrets.randbits(32)) if each is not None)
    saver = Saver(header, record, save)
    sim = Simulator(
        header,
        1,
        seed=seed,
        device=device or suited.get("device", "cpu"),
        array="numpy",
        parameters=parameters,
        autoreset="disabled",
        threads=threads,
        history_rows=1,
    )
    table = Table(sim, seed, parameters, record.max_turns if max_turns is None else max_turns)
    if seat is None and lineups.is_list(seated) and None in seated:
        seat = seated.index(None)
    starts.set_up(table, record, moves, seat)
    if seat is None and (seat := record.seat) is None:
        seat = table.mover if start or moves else 0
    table.seat = checks.whole_number("seat", seat, 0, sim.num_players - 1)
    return Dialogue(table, opponents.seated(table, seated), saver).run()
