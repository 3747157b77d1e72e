// Keeps a count of its rewards and of the turns that it was told of, and plays by it.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  struct Memory {
    u32 count;
  };

  static u32 choose(const Position& position, Random&, float*, Memory& memory) {
    return position.legal.nth(memory.count++ % position.legal.count());
  }

  static void learn(const Position& position, Outcome outcome, float*, Memory& memory) {
    memory.count = memory.count * 3 + outcome.reward + 2 * outcome.over + position.turns;
  }
};
