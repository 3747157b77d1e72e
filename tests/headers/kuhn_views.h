// Kuhn poker, with a view for the player who waits. Version 2, so that a test can see a name follow it.
#define Game Kuhn
#include "kuhn.h"
#undef Game

struct Game : Kuhn {
  static constexpr int version = 2;
  using Kuhn::observe;
  static Board observe(const State& state, int player) { return seen_by(state, player); }
};
