import io

import numpy as np
import pytest
from helpers import host

from vecsim import Simulator, stats
from vecsim.cli import main

pgn = pytest.importorskip("chess.pgn")
pytestmark = pytest.mark.unoptimised


def read(path):
    with path.open(encoding="utf-8") as file:
        game = pgn.read_game(file)
    assert not game.errors
    return game.headers, game.end().board()


@pytest.mark.parametrize(
    "keywords", [{}, pytest.param({"opponent": "random"}, marks=pytest.mark.slow)], ids=str
)
def test_a_replay_reads_back_with_its_result(keywords, tmp_path):
    sim = Simulator("chess", 64, device="cpu", **keywords)
    sim.run(300)
    for record in (sim.history.best, sim.history.worst):
        episode = stats.replay("chess", record, **keywords)
        stats.write_pgn(episode, tmp_path / "a.pgn", Event="Zürich")
        tags, board = read(tmp_path / "a.pgn")
        white_won = (record.score > 0) == (episode.players[0] == 0)
        assert (tags["Event"], tags["Result"]) == ("Zürich", "1-0" if white_won else "0-1")
        assert board.is_checkmate()
        assert keywords or len(board.move_stack) == len(episode.actions)


@pytest.mark.slow
def test_watch_writes_a_draw_that_nobody_claims(tmp_path):
    reasons = set()
    for seed in range(20):
        main(["watch", "chess", "--pgn", str(tmp_path / "a.pgn"), "--seed", str(seed)])
        tags, board = read(tmp_path / "a.pgn")
        assert tags["Result"] == board.result(claim_draw=True) != "*"
        reasons.add(board.outcome(claim_draw=True).termination.name)
    assert "FIFTY_MOVES" in reasons


def test_a_tag_stays_one_text(tmp_path):
    (sim := Simulator("chess", 64, device="cpu")).run(300)
    stats.write_pgn(episode := stats.replay("chess", sim.history.best), tmp_path / "a.pgn", White='a"] \\')
    assert '[White "a\\"] \\\\"]\n' in (tmp_path / "a.pgn").read_text()
    with pytest.raises(ValueError, match="line break"):
        stats.write_pgn(episode, tmp_path / "a.pgn", White="a\nb")


def test_an_argument_of_another_type_is_named(tmp_path):
    (sim := Simulator("chess", 64, device="cpu")).run(300)
    episode, path = stats.replay("chess", sim.history.best), tmp_path / "a.pgn"
    for wrong in (["e2e4", "e7e5"], [episode], sim.history.best, None, episode._replace(boards=[])):
        with pytest.raises(TypeError, match=r"episode must be what `stats\.replay` returns"):
            stats.write_pgn(wrong, path)
    for wrong in (None, io.StringIO()):
        with pytest.raises(TypeError, match="path must be a str or a Path"):
            stats.write_pgn(episode, wrong)
    with pytest.raises(ValueError, match="my name"):
        stats.write_pgn(episode, path, **{"my name": "a"})
    assert not list(tmp_path.iterdir())


def test_another_game_is_refused(tmp_path):
    (sim := Simulator("othello", 1, device="cpu")).run(70)
    with pytest.raises(ValueError, match="another game's"):
        stats.write_pgn(stats.replay("othello", sim.history.best), tmp_path / "a.pgn")
    with pytest.raises(SystemExit, match="PGN is for chess"):
        main(["watch", "othello", "--pgn", str(tmp_path / "a.pgn")])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_evaluated_game_has_its_position_and_any_forfeit(device, tmp_path):
    def first_legal_or_none(boards, legal):
        return np.where(np.arange(len(legal)) < 2, host(legal).argmax(axis=1), host(legal).argmin(axis=1))

    fen = "k7/8/1K6/8/8/8/8/7R b - - 12 30"
    keywords = {"opponent": "random", "positions": {"fen": [fen]}, "device": device, "quiet": True}
    result = stats.evaluate("chess", first_legal_or_none, 4, **keywords)
    for index, score in enumerate(result.scores):
        stats.write_pgn(episode := result.replay(index), tmp_path / "a.pgn")
        tags, board = read(tmp_path / "a.pgn")
        assert tags["FEN"] == fen
        assert tags["Result"] == ("1/2-1/2", "1-0", "0-1")[-score if index % 2 else score]
        assert len(board.move_stack) == len(episode.actions) - (index >= 2)
        assert tags.get("Termination") == ("rules infraction" if index >= 2 else None)
