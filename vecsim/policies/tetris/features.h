// The feature controller, with its nine weights as the parameters.
#pragma once
#include "policies/tetris/kit/controller.h"

struct Policy : Controller {
  static constexpr u64 parameter_count = feature::number;

  static u32 choose(const Position& position, Random&, float* parameters, Memory&) {
    float weights[feature::number];
    UNROLL
    for (int f = 0; f < feature::number; ++f) weights[f] = parameters[f];
    return best_placement(position, weights);
  }
};
