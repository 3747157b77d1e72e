// Fire an engine so as to land softly, in a wind that a table gives. A Box action, with measures.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  using Pair = Tensor<float, 2>;
  PARAMETER(float, gravity, 1.6f);
  PARAMETER(Pair, heights, {1, 2});  // between which it starts
  PARAMETER(float, scale, 1);        // of the rewards
  TABLE(float, winds, 0, 0.5f, -0.5f);
  MEASURES(soft, drift);

  static constexpr int max_turns = 40;

  struct State {
    float height, speed, x;
    i32 time;
  };

  using Board = Tensor<float, 3>;
  using Action = Tensor<float, 2>;  // upwards and sideways

  static constexpr Bounds action_bounds(int value) { return {value == 0 ? 0 : -1, 1}; }

  void reset(State& state, Random& random) const { state.height = uniform(random, heights[0], heights[1]); }

  Result<float> step(State& state, const Action& action, Random&) const {
    state.speed += 0.1f * (2 * action[0] - gravity);
    state.height += 0.1f * state.speed;
    state.x += 0.1f * (action[1] + winds[state.time++ % winds.length]);
    bool landed = state.height <= 0;
    return {scale * (landed ? -math::abs(state.speed) : -0.01f), landed};
  }

  Board observe(const State& state) const { return {state.height, state.speed, state.x}; }

  Pair measure(const State& state) const {
    return {float(state.height <= 0 && state.speed > -1.2f), state.x};
  }
};
