// 2048 from crowded grids of large tiles, which random play never reaches.
#define Game Standard
#include "games/2048.h"
#undef Game

struct Game : Standard {
  static State reset(Random& random) {
    State grid{};
    for (int cell = 0; cell < 15; ++cell)
      if (random.below(4)) grid.set(cell, 13 + random.below(4));
    return grid;
  }
  static constexpr i32 max_turns = 1;
};
