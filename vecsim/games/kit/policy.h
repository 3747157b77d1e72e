// What a policy header builds on. It follows the game's header, and defines `struct Policy : PolicyDefaults`.
#pragma once
#include "games/kit/game.h"

using Legal = Bits<Game::actions>;

// All that a policy may see of a game. The episode's key is not here, so future chance stays hidden.
struct Position {
  Game::State state;
  Legal legal;
  i32 score, turns;
};

struct PolicyDefaults {
  static constexpr u64 parameter_count = 0;    // floats
  static constexpr bool always_legal = false;  // a promise, which spares the engine its check

  // Scratch for one game. It starts as zero bytes, and lasts while `run` goes on with this policy.
  struct Memory {};

  // Called after each move, with the position that it led to.
  template <class AnyMemory>
  static void learn(const Position&, Outcome, float* /* parameters */, AnyMemory&) {}
};
