// Plays a uniformly random legal action.
#pragma once
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr bool always_legal = true;

  static u32 choose(const Position& position, Random& random, float*, Memory&) {
    return any_of(position.legal, random);
  }
};

// A suitable batch: the games on a GPU, those on a CPU, and those more for each of its threads.
HINT(batch, 1048576, 4096, 0);
