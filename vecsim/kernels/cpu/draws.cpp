// The draws and functions of compiled rules, one at a time, for rules that run as plain Python.
// checker/draws.py loads them. A draw that depends on `float_type` ends in that type's name.
#include "kernels/cpu/team.h"

static_assert(sizeof(Random) == 8, "the caller keeps a stream in one word");

EXPORTED void start(Random* stream, u32 low, u32 high, u32 turn) {
  *stream = Random({low, high}, turn, Random::for_game);
}

EXPORTED i32 draw_integer(Random* stream, i32 low, i32 high) { return integer(*stream, low, high); }
EXPORTED u64 draw_below(Random* stream, u64 count) { return f64::below(*stream, count); }
EXPORTED i64 draw_binomial(Random* stream, i64 n, double p) { return f64::binomial(*stream, n, p); }
EXPORTED i64 poisson_float32(Random* stream, double mean) { return poisson(*stream, float(mean)); }
EXPORTED i64 poisson_float64(Random* stream, double mean) { return f64::poisson(*stream, mean); }

#define DRAW(name)                                                         \
  EXPORTED double name##_float32(Random* stream) { return name(*stream); } \
  EXPORTED double name##_float64(Random* stream) { return f64::name(*stream); }

#define OF_ONE(name) \
  EXPORTED double double_##name(double x) { return f64::name(x); }

#define OF_TWO(name) \
  EXPORTED double double_##name(double x, double y) { return f64::name(x, y); }

// clang-format off
DRAW(uniform) DRAW(normal) DRAW(exponential)
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan)
OF_ONE(sinh) OF_ONE(cosh) OF_ONE(tanh) OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1)
OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(log1p) OF_ONE(cbrt)
OF_TWO(atan2) OF_TWO(hypot) OF_TWO(pow)
