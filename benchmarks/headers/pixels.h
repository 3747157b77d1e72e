// A paddle keeps a bouncing ball in play, seen as a grey picture. Its step is nearly all writing.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, side, 84, 24, 181);
  static constexpr int actions = 3, ball = 4, paddle = 16, max_turns = 1000;

  struct State {
    i32 x, y, dx, dy, paddle;
  };

  using Board = Tensor<u8, side, side>;

  static State reset(Random& random) {
    return {integer(random, 0, side - ball), 1, random.below(2) ? 1 : -1, 1, (side - paddle) / 2};
  }

  static Result<i32> step(State& state, u32 action, Random&) {
    state.paddle = smaller(larger(state.paddle + 3 * (i32(action) - 1), 0), side - paddle);
    if (u32(state.x + state.dx) > side - ball) state.dx = -state.dx;
    state.x += state.dx, state.y += state.dy;
    bool is_low = state.y == side - 2 - ball;
    bool is_hit = is_low && u32(state.x + ball - 1 - state.paddle) < paddle + ball - 1;
    if (is_hit || state.y == 1) state.dy = -state.dy;
    return {is_hit, is_low && !is_hit};
  }

  static void draw(const State& state, Board& board) {
    for (int x = 0; x < side; ++x) board(0, x) = 96;
    for (int i = 0; i < ball * ball; ++i) board(state.y + i / ball, state.x + i % ball) = 255;
    for (int i = 0; i < 2 * paddle; ++i) board(side - 2 + i / paddle, state.paddle + i % paddle) = 192;
  }
};
