// Applies one of compiled Python's functions or draws to arrays. Built with CASES, a list of CASE(number,
// expression).
#include "kernels/entries/parts.h"

using namespace vecsim::f64;

struct Call {
  u64 parts, function, count;
  const double *x, *y, *z;
  const i64* n;
  const u64* keys;
  u64* results;
};

inline u64 word(double value) { return f64::detail::bits(value); }
inline u64 word(i64 value) { return value; }
inline u64 word(u64 value) { return value; }

// Compilers take several times as long over one function that holds all the cases.
#ifdef __CUDACC__
#define APART __noinline__
#else
#define APART __attribute__((noinline, flatten))
#endif

template <class Function>
APART void apply(const Call& call, u32 part, Function function) {
  const double *x = call.x, *y = call.y, *z = call.z;
  const i64* n = call.n;
  const u64* keys = call.keys;
  u64* __restrict__ results = call.results;
  u64 first = call.count * part / call.parts, stop = call.count * (part + 1) / call.parts;
#if defined(__clang__) && defined(__OPTIMIZE__)
#pragma clang loop vectorize(assume_safety) interleave_count(1)
#endif
  for (u64 i = first + worker(); i < stop; i += workers) {
    Random random({u32(keys[i]), u32(keys[i] >> 32)}, 0, Random::for_game);
    results[i] = word(function(x[i], y[i], z[i], n[i], random));
  }
}

#define CASE(number, ...)      \
  if (call.function == number) \
    apply(call, part, [](double x, double y, double z, i64 n, Random& random) { return __VA_ARGS__; });

inline void apply_part(const Call& call, u32 part){CASES}

KERNEL(apply_part, Call)
