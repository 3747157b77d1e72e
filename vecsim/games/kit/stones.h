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

  using Position = vecsim::BoardPosition<Cells<height, width>>;

  Position position() const { return {board(), i8(mover)}; }
  void put(const Cells<height, width>& cells) { mine = cells.where(1), theirs = cells.where(-1); }

  // Where every move adds a stone for good, their numbers say who is to move.
  vecsim::Reason put_in_turns(const Position& position) {
    put(position.boards);
    mover = theirs.count() - mine.count();
    if (mover > 1)
      return "the player to move, whose stones are 1, must have as many as the other or one fewer";
    if (position.players.or_else(mover) == mover) return nullptr;
    return mover ? "with one stone fewer, player 1 is to move"
                 : "with equal numbers of stones, player 0 is to move";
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
