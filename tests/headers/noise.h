// A board of random values, in any size and type, for any number of players. Episodes end at random.
#pragma once
#include "games/kit/general.h"
#include "kernels/rules/traits.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, height, 3, 1, 181);
  OPTION(int, width, 5, 1, 181);
  OPTION(int, bytes, 1, 1, 4);  // of a value: an i8, an i16, or with 3 an i32, and with 4 a float
  OPTION(int, low, 0, -2000000000, 2000000000);
  OPTION(int, high, 2, -2000000000, 2000000000);
  OPTION(int, seats, 1, 1, 9);
  OPTION(int, at_once, 0, 0, 1);

  static constexpr int players = seats, actions = 2;
  static constexpr bool simultaneous = at_once;

  struct State {
    u32 seed, moves;
  };

  using Integer = engine::Either<bytes == 1, i8, engine::Either<bytes == 2, i16, i32>>;
  using Board = Tensor<engine::Either<bytes == 4, float, Integer>, height, width>;
  using Reward = engine::Either<players == 1, i32, Tensor<i32, players>>;

  static constexpr Bounds board_bounds(int value) {
    return bytes == 4 ? GeneralGame::board_bounds(value) : Bounds(low, high);
  }

  static int mover(const State& state) { return state.moves % players; }
  static State reset(Random& random) { return {random.below(1 << 30), 0}; }

  template <class Played>
  static Result<Reward> step(State& state, const Played&, Random& random) {
    state = {random.below(1 << 30), state.moves + 1};
    return {{}, state.seed % 3 == 0};
  }

  static void draw(const State& state, Board& board) { draw(state, 0, board); }

  // Floats have any exponent, and often few digits, which makes ties in rounding.
  static void draw(const State& state, int player, Board& board) {
    for (int i = 0; i < Board::size; ++i) {
      u64 mixed = scrambled(u64(state.seed) << 32 | player << 16 | i);
      u32 bits = mixed >> 32 & ~0u << mixed % 24;
      if (bytes == 4)
        copy_bytes(&board[i], &bits, sizeof board[i]);
      else if (i % 7)
        board[i] = low + i64(mixed % (i64(high) - low + 1));
      else
        board[i] += smaller(larger(0, low), high);  // shows whether it started as zeros
    }
  }
};
