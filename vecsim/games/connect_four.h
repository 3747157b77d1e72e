// Connect Four: drop discs into columns; four in a line win.
//
// The action is a column that is not full. A full board is a draw, unless its last disc made a line.
#pragma once
#include "games/kit/stones.h"

struct Game : StoneGame {
  OPTION(int, width, 7, 4, 16);
  OPTION(int, height, 6, 4, 16);
  static constexpr int actions = width;
  using Board = Cells<height, width>;
  using State = Stones<height, width>;
  using Frame = Grid<height, width>;
  using Set = Frame::Set;

  static State reset(Random&) { return {}; }

  static BoundedOutcome step(State& state, u32 column, Random&) {
    Set supported = Frame::moved<-1, 0>(state.mine | state.theirs) | Frame::row<height - 1>();
    state.mine |= supported & state.empty() & cells_of(column);
    bool won = Frame::has_line<4>(state.mine);
    state.end_turn();
    return {won, won || !legal(state).any()};
  }

  // The top row's cells have the numbers of their columns.
  static Bits<actions> legal(const State& state) { return Bits<actions>::from(state.empty()); }

  static vecsim::Planes<2, height, width> planes(const State& state) { return {{state.mine, state.theirs}}; }

  using Position = State::Position;
  static Position position(const State& state) { return state.position(); }

  static vecsim::Reason set_position(State& state, const Position& position) {
    state.put(position.boards);
    if ((Frame::moved<1, 0>(~state.empty()) & state.empty()).any())
      return "a disc floats above an empty cell";
    if (vecsim::Reason reason = state.put_in_turns(position)) return reason;
    if (Frame::has_line<4>(state.mine) || Frame::has_line<4>(state.theirs)) return "the game is already won";
    return legal(state).any() ? nullptr : "the board is full, so the game is over";
  }

 private:
  static Set cells_of(u32 column) {
    Set first = Frame::columns<0>();
    return Set::from_words(
        [&](int w) { return first.word(w) << column | first.word(w - 1) >> 1 >> (31 - column); });
  }
};

HINT(symmetries, "mirror");
HINT(action_kind, "columns");
HINT(alternates, 1);
HINT(coordinates, "columns");
LAYOUT(plain, 0x1c54b2);
LOOK(0, ".", disc, 0xf4f1ea);
LOOK(1, "X", disc, 0xe03131);
LOOK(-1, "O", disc, 0xfcc419);
