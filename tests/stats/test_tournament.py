import itertools
import json
import math

import numpy as np
import pytest
from helpers import DUEL, FORAGE
from players import CHECKSUM, checksum, first_legal

import vecsim
from vecsim import stats
from vecsim.cli import main
from vecsim.stats.ratings import Ratings
from vecsim.stats.tournaments import Standings

pytestmark = pytest.mark.unoptimised

GAME = "tic_tac_toe"


def tournament(*arguments, device="cpu", **keywords):
    return stats.tournament(*arguments, device=device, quiet=True, **keywords)


def simulated(random, elo, openings, alike=0.0, decided=0.0, draws=0.0):
    """Points in which each game is worth what the ratings say, however the games of an opening are linked.

    In the share `alike` of openings, all games draw the same luck, and in `decided` the seats the opposite.
    """
    chance = np.array([1 / (1 + 10 ** ((b - a) / 400)) for a, b in itertools.combinations(elo, 2)])[
        :, None, None
    ]
    luck, kind = random.random((len(chance), openings, 2)), random.random(openings)
    luck[:, kind < alike] = luck[:1, kind < alike, :1]
    luck[:, kind > 1 - decided, 1] = 1 - luck[:, kind > 1 - decided, 0]
    band = draws * np.minimum(chance, 1 - chance)
    return ((luck < chance - band) / 2 + (luck < chance + band) / 2).sum(axis=2)


def test_the_fit_is_that_of_zermelos_iteration():
    points = simulated(np.random.default_rng(0), [0, 300, -150, 700, 20], 40, draws=0.4)
    won = np.zeros((5, 5))
    for (one, other), taken in zip(itertools.combinations(range(5), 2), points.sum(axis=1), strict=True):
        won[one, other], won[other, one] = taken, 80 - taken
    odds = np.ones(5)
    for _ in range(5000):
        odds = won.sum(axis=1) / ((won + won.T) / (odds + odds[:, None])).sum(axis=1)
    found = [Ratings(5, points).difference(player, 2) for player in range(5)]
    assert found == pytest.approx(400 * np.log10(odds / odds[2]), abs=1e-6)


@pytest.mark.parametrize(
    ("elo", "openings", "links", "most"),
    [
        pytest.param([0, 100, 250], 200, {}, 0.98, marks=pytest.mark.slow),
        ([0, 100, 250], 200, {"alike": 0.9}, 0.98),
        ([0, 30, 80], 200, {"decided": 0.6, "draws": 0.5}, 0.985),
        pytest.param([0, 500, 1000], 20, {"alike": 0.5}, 1, marks=pytest.mark.slow),
    ],
)
def test_intervals_cover_the_truth_however_games_are_linked(elo, openings, links, most):
    random = np.random.default_rng(1)
    found = [Ratings(3, simulated(random, elo, openings, **links)).interval(2, 0, 0.95) for _ in range(300)]
    assert 0.92 <= np.mean([low < elo[2] < high for low, high in found]) <= most


def test_a_clean_sweep_has_a_finite_rating_and_an_open_interval():
    def rated(lost):
        outcomes = np.ones((3, 200), np.int8)
        outcomes[2, ::2], outcomes[0, 0] = -1, 1 - lost
        return Standings(["best", "a", "b"], outcomes, 4, "a", 0.95)

    sweep, one_draw = rated(0), rated(1)
    assert one_draw.elo["best"] < sweep.elo["best"] < one_draw.elo["best"] + 5
    assert 600 < sweep.intervals["best"][0] < sweep.elo["best"] < sweep.intervals["best"][1] == math.inf
    assert sweep.difference("b", "best")[1][0] == -math.inf
    assert np.isfinite([*sweep.intervals["b"], *one_draw.intervals["best"]]).all()
    assert "to +inf" in str(sweep)
    assert "one side took every point" in str(sweep)
    assert "every point" not in str(one_draw)


def test_a_long_ladder_of_sweeps_and_a_field_of_draws_are_rated():
    ladder = Ratings(12, np.full((66, 5000), 2.0))
    gaps = [ladder.difference(player, player + 1) for player in range(11)]
    assert gaps == pytest.approx([400 * math.log10(20_001)] * 11, abs=1)
    assert 0 < ladder.interval(0, 11, 0.95)[0] < sum(gaps)
    low, high = Ratings(2, np.ones((1, 500))).interval(0, 1, 0.95)
    assert -low == pytest.approx(high) == pytest.approx(2, abs=0.3)  # as if 3 openings in 500 had been won


def test_each_pair_plays_what_evaluate_would(device):
    players = {"first": first_legal, "random": "random", "sum": vecsim.Policy(CHECKSUM), "same": checksum}
    result = tournament(GAME, players, 300, 101, seed=2, anchor="random", device=device)
    for pair in (("sum", "random"), ("first", "random"), ("first", "sum"), ("same", "first")):
        one, other = map(players.get, pair)
        scores = stats.evaluate(
            GAME, one, 300, 100, 2, opponent=other, openings=4, device="cpu", quiet=True
        ).scores
        assert result.wins[pair[0]][pair[1]] == (scores > 0).sum()
        assert result.wins[pair[1]][pair[0]] == (scores < 0).sum()
        assert result.score(*pair) == pytest.approx((scores.mean() + 1) / 2)
    assert result.score("sum", "same") == 0.5
    assert result.elo["sum"] == pytest.approx(result.elo["same"])
    assert (result.elo["random"], result.intervals["random"]) == (0, (0, 0))
    assert list(result.elo.values()) == sorted(result.elo.values(), reverse=True)
    rows = [line.split() for line in str(result).splitlines()[1:5]]
    assert [(row[0], int(row[1])) for row in rows] == [(name, round(elo)) for name, elo in result.elo.items()]


@pytest.mark.slow
def test_deeper_searches_rate_higher(device, capsys):
    def network(boards, legal):
        return legal.astype(np.float32), np.zeros(len(legal), np.float32)

    sim = vecsim.Simulator(GAME, 1, device=device, array="numpy")
    players = {
        name: vecsim.Search(sim, network, simulations=count) for name, count in (("shallow", 4), ("deep", 48))
    }
    result = stats.tournament(GAME, players | {"random": "random"}, 200, openings=1)
    assert list(result.elo) == ["deep", "shallow", "random"]
    assert result.intervals["deep"][0] > 0 == result.elo["shallow"]
    assert "600/600" in capsys.readouterr().err


def test_a_pair_that_repeats_one_game_is_named():
    with pytest.warns(RuntimeWarning, match="^b against a: .* one game on each seat[^\n]*openings=4$"):
        tournament(GAME, {"a": checksum, "b": first_legal, "c": "random"}, 20, openings=0)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"players": ["random", "mcts"]}, TypeError, "a dict from names to players"),
        ({"players": {"a": "random"}}, ValueError, "at least two players"),
        ({"players": {"a": "random", "b": "nobody"}}, ValueError, "unknown policy 'nobody'"),
        ({"episodes": 11}, ValueError, "episodes must be even"),
        ({"anchor": "c"}, ValueError, "anchor must be"),
        ({"seat": 0}, TypeError, "takes no seat"),
        ({"game": FORAGE}, ValueError, "a zero-sum game for two"),
    ],
)
def test_misuse_gets_a_clear_error(keywords, error, message):
    with pytest.raises(error, match=message):
        tournament(**{"game": GAME, "players": {"a": "random", "b": "random"}} | keywords)


def test_a_match_of_three_is_a_tournament(capsys):
    names = ["random", str(CHECKSUM), f"{CHECKSUM}:"]
    line = ["match", str(DUEL), *names, "--episodes", "40", "--openings", "1", "--seed", "3"]
    standings = stats.tournament(DUEL, {name: name for name in names}, 40, seed=3, openings=1, quiet=True)
    main(line)
    assert capsys.readouterr().out == f"{standings}\n"
    main([*line, "--json"])
    shown = json.loads(capsys.readouterr().out)
    assert (shown["elo"], shown["wins"], shown["anchor"]) == (standings.elo, standings.wins, "random")
    assert shown["wins"][names[1]][names[2]] == 20  # The same policy wins each opening from one of the seats.
    with pytest.raises(SystemExit, match="random is named twice"):
        main(["match", str(DUEL), "random", "mcts", "random"])
