// Tic-tac-toe: three in a line on a 3x3 grid win.
//
// The action is an empty cell. A full board without a line is a draw.
#pragma once
#include "games/kit/stones.h"

struct Game : StoneGame {
  static constexpr int actions = 9;
  using Board = Cells<3, 3>;
  using State = Stones<3, 3>;

  static State reset(Random&) { return {}; }

  static BoundedOutcome step(State& state, u32 cell, Random&) {
    state.mine |= Bits<9>::of(cell);
    bool won = Grid<3, 3>::has_line<3>(state.mine);
    state.end_turn();
    return {won, won || !state.empty().any()};
  }

  static Bits<actions> legal(const State& state) { return state.empty(); }

  static vecsim::Planes<2, 3, 3> planes(const State& state) { return {{state.mine, state.theirs}}; }

  using Position = State::Position;
  static Position position(const State& state) { return state.position(); }

  static vecsim::Reason set_position(State& state, const Position& position) {
    if (vecsim::Reason reason = state.put_in_turns(position)) return reason;
    if (Grid<3, 3>::has_line<3>(state.mine) || Grid<3, 3>::has_line<3>(state.theirs))
      return "the game is already won";
    return legal(state).any() ? nullptr : "the board is full, so the game is over";
  }
};

HINT(symmetries, "mirror", "flip", "transpose");
HINT(alternates, 1);
HINT(coordinates, "cells");
LAYOUT(squares, 0x39424e);
LOOK(0, ".", blank, 0xf4f1ea);
LOOK(1, "X", cross, 0xd9480f);
LOOK(-1, "O", ring, 0x1971c2);
