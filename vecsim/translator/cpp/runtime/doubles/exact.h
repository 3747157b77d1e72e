// The operations on doubles that round at most once.
#pragma once
#include "translator/cpp/runtime/doubles/bits.h"
#if !defined(__CUDACC__) && !defined(__FMA__) && !defined(__aarch64__)
#include "translator/cpp/runtime/doubles/software_fma.h"
#endif

namespace vecsim::f64 {

#ifdef __CUDACC__
inline double sqrt(double x) { return __dsqrt_rn(x); }
#else
inline double sqrt(double x) { return __builtin_sqrt(x); }
#endif

// a * b + c, rounded once.
inline double fma(double a, double b, double c) {
#if defined(__CUDACC__)
  return __fma_rn(a, b, c);
#elif defined(__FMA__) || defined(__aarch64__)
  return __builtin_fma(a, b, c);
#else
  return detail::software_fma(a, b, c);
#endif
}

// A NaN counts as positive, since devices disagree on its sign.
inline double copysign(double x, double of) { return detail::with_sign(x, isnan(of) ? 1 : of); }
inline double sign(double x) { return x == 0 ? 0 : isnan(x) ? x : detail::with_sign(1, x); }

// These pass a NaN on, as NumPy's do.
inline double minimum(double a, double b) { return b < a || isnan(b) ? b : a; }
inline double maximum(double a, double b) { return b > a || isnan(b) ? b : a; }

// Halves go to the even neighbour. From 2^52 on, a double has no room for a fraction.
inline double round(double x) {
  double shift = abs(x) < 0x1p52 ? 0x1p52 : 0;
  return detail::with_sign(abs(x) + shift - shift, x);
}
inline double floor(double x) { return round(x) - (round(x) > x ? 1.0 : 0.0); }
inline double ceil(double x) { return -floor(-x); }
inline double trunc(double x) { return detail::with_sign(floor(abs(x)), x); }

}  // namespace vecsim::f64
