// Plays by how many moves it has made in all, which only its Memory knows.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  struct Memory {
    u32 moves;
  };

  static u32 choose(const Position& position, Random&, float*, Memory& memory) {
    return position.legal.nth(++memory.moves / 3 % position.legal.count());
  }
};
