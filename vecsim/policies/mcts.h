// Monte Carlo tree search with random playouts, for any game of turns.
//
// Each simulation descends by UCT, adds one node, and plays on at random. A node stands for a sequence of
// actions, not a state, so games of chance need nothing more. The tree is built anew for every move.
#pragma once
#include "kernels/mcts/rewards.h"
#include "kernels/mcts/solver.h"

static_assert(!Game::hidden_information || vecsim::engine::has_resample,
              "mcts would peek: this game has hidden information, and no `resample(player, random)` that "
              "redraws it");
static_assert(vecsim::engine::is_discrete && !vecsim::engine::simultaneous,
              "mcts needs a game in turns, with discrete actions");

HINT(default_opponent, 1);
HINT(searches, hidden);

struct Policy : PolicyDefaults {
  OPTION(int, simulations, 1000, 1, 65000);
  OPTION(float, exploration, 1, 0, 100);  // UCT's constant
  OPTION(int, hidden, -1, -1, 1);         // 0 says that the game hides nothing, and -1 leaves it unstated

  static constexpr bool always_legal = true, remembers = false, learns = false, can_pause = true;
  static constexpr u64 effort = 50 * simulations;

  using Tree = vecsim::engine::Either<Game::players == 2 && !vecsim::engine::has_reward_each &&
                                          !Game::hidden_information,
                                      mcts::Solver<Policy>, mcts::RewardTree<Policy>>;

  struct Memory {
    Tree::Memory tree;
    u32 size;  // This is kept only for a pause.
  };

  static u32 choose(const Position& position, Random& random, float* parameters, Memory& memory) {
    u32 done = 0;
    return choose(position, random, parameters, memory, done, [] { return false; });
  }

  // If it pauses, `done` is the count of simulations to go on from. Otherwise that is left at 0.
  template <class Pause>
  static u32 choose(const Position& position, Random& random, float*, Memory& memory, u32& done,
                    Pause must_pause) {
    if (position.legal.count() == 1) return position.legal.nth(0);
    Tree tree(memory.tree, done ? memory.size : 0);
    while (done < simulations && !tree.is_solved()) {
      tree.simulate(position, random);
      ++done;
      if (must_pause()) return memory.size = tree.size, 0;
    }
    done = 0;
    return tree.best_action(position);
  }
};
