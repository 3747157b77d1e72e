// A game's draws one at a time, for rules that run as plain Python. checker/draws.py calls these.
#include "kernels/cpu/team.h"

static_assert(sizeof(Random) == 8, "the caller keeps a stream in one word");

EXPORTED void start(Random* stream, u32 low, u32 high, u32 turn) {
  *stream = Random({low, high}, turn, Random::for_game);
}

EXPORTED float draw_uniform(Random* stream) { return uniform(*stream); }
EXPORTED float draw_normal(Random* stream) { return normal(*stream); }
EXPORTED float draw_exponential(Random* stream) { return exponential(*stream); }
EXPORTED i32 draw_integer(Random* stream, i32 low, i32 high) { return integer(*stream, low, high); }
EXPORTED i32 draw_poisson(Random* stream, float mean) { return poisson(*stream, mean); }
