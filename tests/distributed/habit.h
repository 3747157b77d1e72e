// Plays by its one parameter and by its Memory, and changes both. A negative parameter is only read.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr u64 parameter_count = 1;

  struct Memory {
    u32 moves;
  };

  static u32 choose(const Position& position, Random&, float* parameters, Memory& memory) {
    float habit = racing_load(parameters);
    if (habit >= 0) racing_store(parameters, habit + 1);  // here, since an opponent is not asked to learn
    return position.legal.nth((u32(magnitude(habit)) / 3 + memory.moves / 5) % position.legal.count());
  }

  static void learn(const Position&, Outcome, float*, Memory& memory) { ++memory.moves; }
};
