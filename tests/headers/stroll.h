// Each step pays 1, and may be the last. So an episode's score, its length and its measure are equal.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  MEASURES(walked);

  static constexpr int actions = 2;

  struct State {
    i32 walked;
  };

  using Board = Discrete<10>;

  static State reset(Random&) { return {0}; }

  static Result<i32> step(State& state, u32, Random& random) {
    return {1, ++state.walked == 9 || random.below(6) == 0};
  }

  static Board observe(const State& state) { return {state.walked}; }
  static Tensor<float, 1> measure(const State& state) { return {float(state.walked)}; }
};
