"""OpenSpiel's tree search in C++, as a peer and an opponent."""

import random
import time
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.timing import sized
from vecsim import Policy, Simulator


def simulations() -> int:
    return sized(1000, 10)


def _bot(name: str) -> tuple[Any, Any]:
    """With one playout, UCT's constant 2 and the solver on, as in OpenSpiel's own example."""
    import pyspiel

    game = pyspiel.load_game(name)
    return game, pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, simulations(), 1000, True, 0, False
    )


def simulations_per_second(name: str) -> float:
    game, bot = _bot(name)
    searches, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < sized(0.5, 0.01):
        bot.step(game.new_initial_state())
        searches += 1
    return searches * simulations() / elapsed


def information_set_simulations_per_second(name: str, turn: int) -> float:
    """It searches on that turn of random deals, with one playout, and leaves out forced moves."""
    import pyspiel

    game, choose, playouts = (
        pyspiel.load_game(name),
        random.Random(0).choice,
        pyspiel.RandomRolloutEvaluator(1, 0),
    )
    bot = pyspiel.ISMCTSBot(0, playouts, game.max_utility(), simulations())
    searches, taken = 0, 0.0
    while taken < sized(1, 0.01):
        state = game.new_initial_state()
        while state.is_chance_node() or sum(move.player >= 0 for move in state.full_history()) < turn:
            state.apply_action(choose(state.legal_actions()))
        if len(state.legal_actions()) > 1:
            started = time.perf_counter()
            bot.step(state)
            searches, taken = searches + 1, taken + time.perf_counter() - started
    return searches * simulations() / taken


def score_against(name: str, policy: Policy, episodes: int) -> float:
    """The policy's share of the points, with half the episodes on each seat."""
    (game, bot), returns = _bot(name), []
    with tqdm(total=episodes, desc=name, unit=" episodes", leave=False) as bar:
        for seat in (0, 1):
            sim = Simulator(
                name, episodes // 2, seed=seat, device="cpu", autoreset="disabled", keep_actions=1
            )
            states = [game.new_initial_state() for _ in range(sim.num_games)]
            while not all(state.is_terminal() for state in states):
                if sim.history.totals.steps % 2 == seat:
                    sim.run(1, policy)
                else:
                    sim.step([0 if state.is_terminal() else bot.step(state) for state in states])
                for state, action in zip(states, sim.recent_actions()[:, 0].tolist(), strict=True):
                    if not state.is_terminal():
                        state.apply_action(action)
                bar.update(int(sim.terminated.sum()))
            returns += [state.returns()[seat] for state in states]
    return float(np.mean(returns) + 1) / 2
