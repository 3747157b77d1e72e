// What games share in which two players take turns to put stones on a grid.
#pragma once
#include "games/kit/game.h"

// Word by word, with cells numbered as in grid.h:  | mine ... | theirs ... | mover |
template <int height, int width>
struct Stones {
  Bits<height * width> mine, theirs;  // as the player to move sees them
  u32 mover;

  Bits<height * width> empty() const { return ~(mine | theirs); }
  void end_turn() { *this = {theirs, mine, mover ^ 1}; }

  Cells<height, width> board() const {
    Cells<height, width> cells{};
    cells.set(mine, 1);
    cells.set(theirs, -1);
    return cells;
  }
};

// For a `State` that is or extends `Stones`.
struct StoneGame : GameDefaults {
  static constexpr int players = 2, lowest_cell = -1, highest_cell = 1;

  template <class State>
  static int mover(const State& state) {
    return state.mover;
  }

  template <class State>
  static void hand_over(State& state) {
    state.end_turn();
  }

  template <class State>
  static auto observe(const State& state) {
    return state.board();
  }
};
