// Two players turn the pages of a book, whose contents come as data, as a translated game's constants do.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  static constexpr double scale = 1;
  Table<double> worths;  // of each page
  Table<u8> strides;     // of each action; one of 0 is illegal

  static constexpr int players = 2, actions = 3, max_turns = 4;

  struct State {
    i32 page, moves;
  };

  using Board = Tensor<i32, 2>;

  static int mover(const State& state) { return state.moves % 2; }
  void reset(State& state, Random& random) const { state.page = random.below(worths.length); }

  Result<double> step(State& state, u32 action, Random&) const {
    state.page = (state.page + strides[action]) % worths.length, ++state.moves;
    return {scale * worths[state.page], false};
  }

  Bits<actions> legal(const State&) const {
    return Bits<actions>::where([&](int action) { return strides[action] != 0; });
  }

  Board observe(const State& state, int) const { return {state.page, worths.length}; }
  Text<1> action_text(const State&, u32 action) const { return {{char('0' + strides[action])}}; }
};
