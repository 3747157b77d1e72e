// Turn four dials until their sum is a hidden number. A MultiDiscrete action and a Discrete observation.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  static constexpr int max_turns = 12;

  struct State {
    i32 secret, miss;
  };

  using Board = Discrete<3>;  // the last sum was too low, right, or too high
  using Action = Tensor<i32, 2, 2>;

  static constexpr Bounds action_bounds(int dial) { return {dial - 1, 2 * dial + 1}; }

  static State reset(Random& random) { return {integer(random, 6, 12), 0}; }

  static Result<i32> step(State& state, const Action& dials, Random&) {
    state.miss = dials(0, 0) + dials(0, 1) + dials(1, 0) + dials(1, 1) - state.secret;
    return {dials(0, 1) - (state.miss != 0), state.miss == 0};
  }

  static Board observe(const State& state) { return {1 + (state.miss > 0) - (state.miss < 0)}; }
};
