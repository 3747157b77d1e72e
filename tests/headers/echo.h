// Shows the action as the rules got it. Its first value is the reward, its second ends the episode if it is
// positive, and its third is the measure. Its bounds are of every kind.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  MEASURES(third);

  using Action = Tensor<float, 2, 3>;
  using Board = Action;
  using State = Action;

  static constexpr Bounds action_bounds(int value) {
    constexpr float none = math::infinity;
    Bounds each[] = {{-2, 6}, {-3e38f, 3e38f}, {-none, none}, {1, none}, {-none, 5}, {7, 7}};
    return each[value];
  }

  static void reset(State&, Random&) {}

  static Result<float> step(State& state, const Action& action, Random&) {
    state = action;
    return {action[0], action[1] > 0};
  }

  static Board observe(const State& state) { return state; }
  static Tensor<float, 1> measure(const State& state) { return {state[2]}; }
};
