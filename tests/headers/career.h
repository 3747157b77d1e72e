// A game that persists: it counts its episodes and all its moves, and each episode pays its own number.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, seats, 1, 1, 2);
  PARAMETER(i32, start, 100);

  static constexpr int players = seats, actions = 2;

  struct State {
    i32 episodes, moves, luck;  // these last
    i32 left;                   // moves, in this episode
  };

  using Board = Tensor<i32, 4>;

  struct Position {
    i32 left;
    POSITION_FIELDS(left);
  };

  static int mover(const State& state) { return state.left % players; }

  void begin(State& state) const { state.episodes += start; }

  static void reset(State& state, Random& random) {
    ++state.episodes, state.luck += random.below(1000);
    state.left = 3 + state.episodes % 3;
  }

  static Result<i32> step(State& state, u32, Random&) {
    ++state.moves;
    return {--state.left == 0 ? state.episodes : 0, state.left == 0};
  }

  static Board observe(const State& state, int = 0) {
    return {state.episodes, state.moves, state.luck, state.left};
  }

  static Position position(const State& state) { return {state.left}; }
  static Reason set_position(State& state, const Position& position) {
    state.left = position.left;
    return position.left > 0 ? nullptr : "no move is left";
  }
};
