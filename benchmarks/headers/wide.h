// A walk among as many actions as chess has, of which about 30 are legal. Its step is nearly all writing.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, count, 4672, 64, 16384);
  static constexpr int actions = count;

  struct State {
    u32 place;
  };

  using Board = Tensor<i8, 8, 8>;

  static State reset(Random& random) { return {random.below(actions)}; }

  static Result<i32> step(State& state, u32 action, Random& random) {
    state.place = action;
    return {i32(action % 2), random.below(100) == 0};
  }

  static void legal(const State& state, Bits<actions>& set) {
    for (u32 i = 1; i <= 30; ++i) set.add((state.place * i + 37 * i * i) % actions);
  }

  static Board observe(const State& state) {
    Board board;
    UNROLL
    for (int i = 0; i < board.size; ++i) board[i] = state.place >> i % 14 & 1;
    return board;
  }
};
