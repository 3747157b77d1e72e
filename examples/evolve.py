"""Evolves a small network that swings up Pendulum: `python examples/evolve.py [GENERATIONS]`.

Each game has a row of weights, so one call of `run` tries the whole population.
"""

import sys
from typing import Any

import numpy as np

import vecsim

HIDDEN = 8
WEIGHTS = 5 * HIDDEN
POPULATION, EPISODES, ELITE = 256, 16, 32


def choose(board: Any, legal: None, weights: Any, random: np.random.Generator) -> Any:
    layer = weights.reshape(5, HIDDEN)  # a row for each of three inputs, the biases, and the output's
    hidden = np.tanh(board[0] * layer[0] + board[1] * layer[1] + board[2] / 4 * layer[2] + layer[3])
    return [2 * np.tanh(hidden @ layer[4])]


def evolve(generations: int) -> vecsim.Policy:
    """Uses the cross-entropy method: each generation is drawn around the best of the last."""
    sim = vecsim.Simulator("pendulum", POPULATION * EPISODES, array="numpy")
    random, mean, spread = np.random.default_rng(0), np.zeros(WEIGHTS), np.ones(WEIGHTS)
    for generation in range(1, generations + 1):
        population = random.normal(mean, spread, (POPULATION, WEIGHTS))
        starts = sim.positions()  # all members get the same ones, so that luck does not rank them
        sim.set_positions({name: np.tile(values[:EPISODES], POPULATION) for name, values in starts.items()})
        sim.run(200, vecsim.Policy(choose, parameters=population.repeat(EPISODES, axis=0)))  # one episode
        scores = np.reshape(sim.final_scores, (POPULATION, EPISODES)).mean(axis=1)
        elite = population[scores.argsort()[-ELITE:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.2 * (1 - generation / generations)
        print(f"generation {generation}: mean score {scores.mean():.0f}")
    return vecsim.Policy(choose, parameters=mean)


if __name__ == "__main__":
    best = evolve(int(sys.argv[1]) if len(sys.argv) > 1 else 40)
    print(vecsim.stats.evaluate("pendulum", best, seed=1, quiet=True))
