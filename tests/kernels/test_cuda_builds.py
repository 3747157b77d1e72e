"""The CUDA kernels compile, and keep their values in registers. This needs NVRTC, but no GPU."""

import dataclasses
import re

import pytest
from helpers import (
    CARTPOLE,
    CATCH,
    DICE,
    DUEL,
    FORAGE,
    GAMES,
    GENERAL_GAMES,
    HEADERS,
    KUHN_THREE,
    LIMITS,
    MARKET,
    PYTHON_GAMES,
    slow,
    slow_if,
)
from variants import COSTLY_VARIANTS

from vecsim import Policy
from vecsim.compiler import headers
from vecsim.compiler.base import ENTRIES, Unit
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.build.description import describe_on_host
from vecsim.engine.build.lineup import Lineup
from vecsim.engine.settings import AUTORESET_MODES
from vecsim.engine.sinks import (
    Dataset,
    EpisodeFlags,
    GivenStarts,
    KeptActions,
    MoveLog,
    Quota,
    QuotaBoards,
    QuotaMeasures,
    Statistics,
)
from vecsim.history.layout import Layout
from vecsim.stats import arrays, recorder
from vecsim.training.ppo.learner import Plan

nvrtc = pytest.importorskip("vecsim.compiler.nvrtc", reason="needs the nvrtc dependency group")

QUOTA = (Statistics(), QuotaBoards(1), Quota(1), KeptActions(1))
DATASET = (Statistics(), Dataset())
ON_GAMES = sorted(ENTRIES.glob("*.cpp"))


def config(game, options=None, opponent=None, autoreset="same_step", sinks=None, keep_actions=0):
    game, kept = headers.find_game(game, options), [KeptActions(keep_actions)] * bool(keep_actions)
    opponent = opponent and headers.find_policy(opponent, game)
    return BuildConfig(game, opponent, autoreset, (*(sinks or [Statistics()]), *kept))


def with_policy(plan, policy, options=None):
    return plan.unit("run", headers.find_policy(policy, plan.game, options))


def is_for_two(game):
    return "alternates" in headers.find_game(game).hints


def assert_no_spills(unit):
    compiler = nvrtc.Nvrtc(90)
    log = compiler.compile(compiler.assemble(unit).text).log
    # In `step` the compiler may trade a few words for another block on each processor.
    assert max(map(int, re.findall(r"(\d+) bytes spill", log))) <= 32 * (unit.kernel == "step"), log


def assert_compiles(unit, capability=90):
    assert nvrtc.Nvrtc(capability).build(unit).read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("game", "kernel"),
    [
        pytest.param(
            game, kernel, marks=slow_if(kernel == "run" and game not in ("2048", "connect_four", "go"))
        )
        for game in GAMES
        for kernel in ("step", "run")
    ],
)
def test_a_games_usual_kernels(game, kernel):
    assert_no_spills(config(game).unit(kernel))


@pytest.mark.parametrize("variant", COSTLY_VARIANTS)
def test_a_variant_steps(variant):
    assert_no_spills(config(**variant).unit("step"))


@pytest.mark.parametrize(
    "game",
    [
        DUEL,
        *(pytest.param(game, marks=pytest.mark.slow) for game in ("go", FORAGE, KUHN_THREE, "leduc_poker")),
    ],
    ids=headers.label_of,
)
def test_an_opponent_on_the_host_with_openings(game):
    plan = dataclasses.replace(config(game, sinks=(Statistics(), Quota(1, 2))), has_host_opponent=True)
    for kernel in ("step", "exchange"):
        assert_no_spills(plan.unit(kernel))


@pytest.mark.parametrize(
    "game", [CATCH, *(pytest.param(game, marks=pytest.mark.slow) for game in GAMES)], ids=headers.label_of
)
def test_quotas_copies_and_snapshots(game):
    for kernel in ("step", "run"):
        assert_no_spills(config(game, sinks=QUOTA).unit(kernel))
    for kernel in ON_GAMES:
        assert_no_spills(config(game).unit(kernel))


@pytest.mark.parametrize("kernel", ["run", *map(slow, ("step", ENTRIES / "start.cpp"))], ids=headers.label_of)
def test_an_evaluation_with_measures_a_log_and_positions(kernel):
    sinks = Statistics(), QuotaMeasures(1, 1), MoveLog(1, 8), GivenStarts(), Quota(1, 2)
    assert_compiles(config(FORAGE, opponent="random", sinks=sinks).unit(kernel))


@pytest.mark.parametrize(
    ("game", "names", "kernels"),
    [
        (KUHN_THREE, ("random", None), ("exchange", ENTRIES / "lineup.cpp")),
        slow(KUHN_THREE, ("random", "network"), ("step", "run")),
        slow(FORAGE, (None, None, "random"), ("step", "exchange")),
        slow(DUEL, ("mcts", "random"), ("step", "run", "think")),
    ],
)
def test_a_list_of_opponents(game, names, kernels):
    plan, roles = config(game), tuple(f"opponent {place}" for place in range(len(names)))
    compiled = {role: Policy(name).header(plan.game) for role, name in zip(roles, names, strict=True) if name}
    plan = dataclasses.replace(plan, lineup=Lineup(roles, compiled), has_host_opponent=None in names)
    for kernel in kernels:
        assert_compiles(plan.unit(kernel))


@pytest.mark.slow
@pytest.mark.parametrize("mode", AUTORESET_MODES)
@pytest.mark.parametrize("game", GAMES)
def test_a_games_environment(game, mode):
    assert_no_spills(config(game, autoreset=mode, sinks=(Statistics(), EpisodeFlags())).unit("step"))


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=slow_if(game != "tic_tac_toe")) for game in filter(is_for_two, GAMES)]
)
def test_an_opponent_and_the_search(game):
    plan = config(game, opponent="random", sinks=(Statistics(), EpisodeFlags()))
    for unit in (plan.unit("step"), plan.unit("run"), with_policy(config(game), "mcts")):
        assert_no_spills(unit)
    assert_compiles(config(game, opponent="mcts", sinks=QUOTA).unit("think"))


@pytest.mark.parametrize(
    ("game", "policy"),
    [
        pytest.param(game, policy, marks=slow_if(place > 0))
        for game in GAMES
        for place, policy in enumerate(headers.built_in(headers.POLICIES / game))
    ],
)
def test_a_games_own_policy(game, policy):
    assert_no_spills(with_policy(config(game), policy))


@pytest.mark.parametrize(
    "game",
    [pytest.param(game, marks=slow_if(game not in (CARTPOLE, FORAGE))) for game in GENERAL_GAMES],
    ids=headers.label_of,
)
def test_a_general_games_usual_kernels(game):
    for kernel in ("step", "run"):
        assert_no_spills(config(game).unit(kernel))


@pytest.mark.slow
@pytest.mark.parametrize("game", GENERAL_GAMES, ids=headers.label_of)
def test_a_general_games_other_kernels(game):
    assert_compiles(config(game, sinks=QUOTA).unit("run"))
    assert_compiles(config(game, autoreset="next_step", sinks=(Statistics(), EpisodeFlags())).unit("step"))
    for kernel in ON_GAMES:
        assert_compiles(config(game).unit(kernel))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "opponent"), [(FORAGE, "random"), (KUHN_THREE, "random"), (MARKET, "mcts")], ids=headers.label_of
)
def test_a_general_games_opponent(game, opponent):
    for kernel in ("step", "run"):
        assert_compiles(config(game, opponent=opponent).unit(kernel))


@pytest.mark.slow
@pytest.mark.parametrize("at_once", [0, 1])
def test_the_oldest_gpus_have_room_at_every_limit(at_once):
    options = {"seats": 64, "values": 32_768, "choices": 16_384, "words": 16_384, "at_once": at_once}
    for kernel in ("step", "run"):
        assert_compiles(config(LIMITS, options).unit(kernel), 75)


@pytest.mark.parametrize(
    "game",
    [
        pytest.param(game, marks=slow_if(game not in ("acrobot", "leduc_poker", "pendulum")))
        for game in PYTHON_GAMES
    ],
)
@pytest.mark.parametrize("kernel", ["step", pytest.param("run", marks=pytest.mark.slow)])
def test_a_python_games_usual_kernels(game, kernel):
    assert_compiles(config(game).unit(kernel))


def test_a_game_with_constants(monkeypatch):
    monkeypatch.setattr(headers.Header, "constants", dict.fromkeys(("worths", "strides")))
    assert_no_spills(config(HEADERS / "almanac.h").unit("run"))


def test_a_policy_in_python_and_a_start_from_a_position():
    def choose(board, legal, weights, random):
        return int(board @ weights > random.random())

    game = headers.find_game("kuhn_poker")
    policy = Policy(choose, parameters=[0.0] * 11).header(game)
    assert_compiles(BuildConfig(game, policy).unit("run", policy))
    assert_compiles(BuildConfig(game, policy).unit(ENTRIES / "start.cpp"))


@pytest.mark.parametrize(
    ("game", "policy"),
    [
        ("connect_four", "random"),
        (FORAGE, "random"),
        *(
            pytest.param(*pair, marks=pytest.mark.slow)
            for pair in [("tetris", "dellacherie"), ("2048", "ntuple"), ("go", "mcts"), (CARTPOLE, "random")]
        ),
    ],
    ids=headers.label_of,
)
def test_collecting_and_choosing(game, policy):
    plan = config(game)
    assert_no_spills(plan.unit("choose", headers.find_policy(policy, plan.game)))
    assert_no_spills(with_policy(config(game, sinks=DATASET), policy))


def test_collecting_leaves_room_for_many_warps():
    compiler = nvrtc.Nvrtc(90)
    log = compiler.compile(compiler.assemble(config("connect_four", sinks=DATASET).unit("run")).text).log
    assert int(re.search(r"Used (\d+) registers", log)[1]) <= 80


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "options"),
    [
        *((DICE, {"cells": cells}) for cells in (104, 256, 568, 1024)),
        *((game, None) for game in GENERAL_GAMES),
        *(
            (LIMITS, {"seats": 64, "values": 32_768, "choices": 16_384, "words": 16_384, "at_once": at_once})
            for at_once in (0, 1)
        ),
    ],
)
def test_the_oldest_gpus_have_room_to_collect(game, options):
    assert_compiles(config(game, options, sinks=DATASET).unit("run"), 75)


@pytest.mark.parametrize(
    ("game", "options", "capability"),
    [
        ("cartpole", {}, 75),
        pytest.param("connect_four", {"width": 128, "depth": 3}, 90, marks=pytest.mark.slow),
        pytest.param(FORAGE, {"memory": 1}, 75, marks=pytest.mark.slow),
        pytest.param("chess", {"width": 512}, 75, marks=pytest.mark.slow),
    ],
)
def test_a_network_plays_and_learns_on_tensor_cores(game, options, capability):
    game = headers.find_game(game)
    policy = Policy("network", options=options).header(game)
    plan = Plan.of(policy.shape, describe_on_host(game)[0], on_gpu=True, most_shared_bytes=65_536)
    games = BuildConfig(game, sinks=(Statistics(),))
    for unit in (games.unit("run", policy), plan.rollout_unit(games, policy), plan.learner_unit()):
        assert_compiles(unit, capability)


def test_the_kernels_of_the_statistics():
    assert_no_spills(recorder.unit_of(Layout()))
    assert_no_spills(recorder.unit_of(Layout(True, ("solved", "distance"))))
    types = {"VECTOR": "float", "QUERY": "i8", "VALUE": "float", "SYMBOL": "i64"}
    for file in sorted(arrays.KERNELS.glob("*.cpp")):
        assert_no_spills(Unit(file, types | {"DIMENSIONS": 644, "FAST_WORDS": 6144}))


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"coherence": 1}, {"rate": 0, "depth": 3}])
def test_the_large_network(options):
    options = options | {"tuples": 8, "stages": 8, "downgrade": 32768}
    assert_no_spills(with_policy(config("2048", sinks=QUOTA[:3]), "ntuple", options))


@pytest.mark.parametrize(
    "cells", [pytest.param(cells, marks=slow_if(cells < 1024)) for cells in (136, 288, 600, 1024)]
)
def test_the_oldest_gpus_have_room_at_each_block_size(cells):
    assert_compiles(config(DICE, {"cells": cells}, autoreset="next_step").unit("run"), 75)
