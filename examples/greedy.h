// Plays 2048 one move ahead: it weighs a move's points, the empty cells left, and a liking for its direction.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr u64 parameter_count = 6;

  static u32 choose(const Position& position, Random& random, float* weights, Memory&) {
    u32 best = 0;
    float best_worth = -1e30;
    for (u32 move = 0; move < Game::actions; ++move) {
      if (!position.legal.has(move)) continue;
      Game::Memory scratch;
      Lookahead game(position, scratch);
      game.play(move, random);  // with a new tile of our own drawing, not the real one

      int empty = 0;
      for (int cell = 0; cell < 16; ++cell) empty += Game::observe(game.state).at(cell) == 0;
      float worth = weights[move] + weights[4] * empty + weights[5] * (game.score - position.score);
      if (worth > best_worth) best = move, best_worth = worth;
    }
    return best;
  }
};
