// Applies one of the kit's functions or draws to arrays. Built with CASES, a list of CASE(number,
// expression).
#include "games/kit/draws.h"
#include "kernels/entries/parts.h"

using namespace vecsim;

struct Call {
  u64 parts, function, count;
  const float *x, *y, *z;
  u32* results;
};

// The order of four items after a shuffle, as decimal digits.
inline i32 shuffled(Random& random) {
  i32 items[] = {1, 2, 3, 4};
  shuffle(random, items);
  return 1000 * items[0] + 100 * items[1] + 10 * items[2] + items[3];
}

inline i32 chosen(Random& random, float x, float y, float z) {
  float weights[] = {0, x, y, 0, z, 0};
  return choice(random, weights);
}

inline u32 word(i32 value) { return value; }
inline u32 word(float value) { return math::detail::bits(value); }

template <class Function>
void apply(const Call& call, u32 part, Function function) {
  const float *x = call.x, *y = call.y, *z = call.z;
  u32* __restrict__ results = call.results;
  u64 first = call.count * part / call.parts, stop = call.count * (part + 1) / call.parts;
#if defined(__clang__) && defined(__OPTIMIZE__)
#pragma clang loop vectorize(assume_safety) interleave_count(1)
#endif
  for (u64 i = first + worker(); i < stop; i += workers) {
    Random random({u32(i), 2048}, 0, Random::for_game);
    results[i] = word(function(x[i], y[i], z[i], random));
  }
}

#define CASE(number, ...)      \
  if (call.function == number) \
    apply(call, part, [](float x, float y, float z, Random& random) { return __VA_ARGS__; });

inline void apply_part(const Call& call, u32 part){CASES}

KERNEL(apply_part, Call)
