// Always plays the action in its one parameter, legal or not.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr u64 parameter_count = 1;

  static u32 choose(const Position&, Random&, float* parameters, Memory&) { return u32(parameters[0]); }
};
