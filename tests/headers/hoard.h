// The largest State and Board, with rules that each fill a large local array too.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, kilobytes, 384, 1, 16384);  // of that array
  MEASURES(sum);

  static constexpr int players = 2, actions = 2, max_turns = 3;

  struct State {
    u32 moves, marks[16383];
  };

  using Board = Tensor<float, 32768>;

  // It gives 3 * key + 1, by a way that the compiler cannot see through.
  static u32 looked_up(const State& state, u32 key) {
    constexpr u32 count = 256 * kilobytes;
    u32 table[count];
    UNROLL_BY(1)
    for (u32 i = 0; i < count; ++i) table[(i + state.moves) % count] = 3 * i + 1;
    return table[(key + state.moves) % count];
  }

  static int mover(const State& state) { return state.moves % 2; }
  static void reset(State& state, Random& random) { state.marks[0] = looked_up(state, random.below(2)); }

  static Result<i32> step(State& state, u32 action, Random&) {
    ++state.moves;
    return {i32(state.marks[state.moves] = looked_up(state, action)), false};
  }

  static Bits<actions> legal(const State& state) {
    return Bits<actions>::where(
        [&, most = looked_up(state, state.moves)](u32 action) { return action <= most; });
  }

  static void draw(const State& state, int player, Board& board) { board[looked_up(state, player)] = 1; }
  static Tensor<float, 1> measure(const State& state) { return {float(looked_up(state, state.marks[1]))}; }
};
