// Two players take turns to buy from stalls, at a gain that a table gives. Parameters decide what is legal.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  using Gains = Tensor<float, 4>;
  PARAMETER(u8, stalls, 4);  // that are open
  PARAMETER(bool, doubled, false);
  TABLE(Gains, gains, {0.5f, 1, 4, 2}, {0.25f, 0, 3, 1});  // a row for each move

  static constexpr int players = 2, actions = 4;

  struct State {
    i32 moves;
  };

  using Board = Tensor<i32, 3>;

  static int mover(const State& state) { return state.moves % 2; }
  static void reset(State&, Random&) {}

  Result<float> step(State& state, u32 stall, Random&) const {
    float gain = gains[state.moves++][stall];
    return {doubled ? 2 * gain : gain, state.moves == 4};
  }

  Bits<actions> legal(const State&) const {
    return Bits<actions>::where([&](int stall) { return stall < stalls; });
  }

  Board observe(const State& state, int player) const { return {state.moves, player, gains.length}; }
};
