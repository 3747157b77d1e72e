// Plays a uniformly random legal action.
#pragma once
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr bool always_legal = true;

  static u32 choose(const Position& position, Random& random, float*, Memory&) {
    return any_of(position.legal, random);
  }
};
