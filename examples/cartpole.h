// CartPole: push a cart left or right, and keep the pole on it upright.
//
// The rules are those of gymnasium's CartPole-v1, with the physical constants as parameters.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  PARAMETER(float, gravity, 9.8f);
  PARAMETER(float, cart_mass, 1);
  PARAMETER(float, pole_mass, 0.1f);
  PARAMETER(float, length, 0.5f);  // half the pole's
  PARAMETER(float, force, 10);

  static constexpr int actions = 2, max_turns = 500;
  static constexpr float tick = 0.02f, edge = 2.4f, steepest = 12 * math::pi / 180;

  struct State {
    float x, speed, angle, spin;
  };

  using Board = Tensor<float, 4>;

  static constexpr Bounds board_bounds(int value) {
    float limit = value == 0 ? 2 * edge : value == 2 ? 2 * steepest : math::infinity;
    return {-limit, limit};
  }

  State reset(Random& random) const {
    auto small = [&] { return uniform(random, -0.05f, 0.05f); };
    return {small(), small(), small(), small()};
  }

  Result<float> step(State& state, u32 action, Random&) const {
    auto [x, speed, angle, spin] = state;
    float sin = math::sin(angle), cos = math::cos(angle), mass = cart_mass + pole_mass;
    float push = ((action ? force : -force) + pole_mass * length * spin * spin * sin) / mass;
    float turn = (gravity * sin - cos * push) / (length * (4.0f / 3 - pole_mass / mass * cos * cos));
    float pull = push - pole_mass * length / mass * turn * cos;
    state = {x + tick * speed, speed + tick * pull, angle + tick * spin, spin + tick * turn};
    return {1, math::abs(state.x) > edge || math::abs(state.angle) > steepest};
  }

  Board observe(const State& state) const { return {state.x, state.speed, state.angle, state.spin}; }
};
