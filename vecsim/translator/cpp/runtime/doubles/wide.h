// Double-double arithmetic, which keeps what rounding loses. A function that works in it rounds only its
// result.
#pragma once
#include "translator/cpp/runtime/doubles/exact.h"

namespace vecsim::f64::detail {

// The sum of the two. Operations leave `low` at a few ulp of `high`, unless their operands cancel.
struct Wide {
  double high, low;
};

inline double rounded(Wide x) { return x.high + x.low; }

inline Wide exact_product(double a, double b) { return {a * b, fma(a, b, -(a * b))}; }

inline Wide exact_sum(double a, double b) {
  double sum = a + b, part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

// Exact if `a` is a multiple of b's ulp, as it is when it is the larger.
inline Wide quick_sum(double a, double b) { return {a + b, b - (a + b - a)}; }

inline Wide normalised(Wide x) { return quick_sum(x.high, x.low); }

// GCC vectorises a choice between doubles, but not always one between structs.
inline Wide either(bool condition, Wide a, Wide b) {
  return {condition ? a.high : b.high, condition ? a.low : b.low};
}

inline Wide operator-(Wide x) { return {-x.high, -x.low}; }

inline Wide operator+(Wide a, double b) {
  Wide sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

inline Wide operator+(Wide a, Wide b) {
  Wide sum = a + b.high;
  return {sum.high, sum.low + b.low};
}

inline Wide operator*(Wide a, double b) {
  Wide product = exact_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

inline Wide operator*(Wide a, Wide b) {
  Wide product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

inline Wide operator/(Wide a, Wide b) {
  double quotient = a.high / b.high;
  return {quotient, fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low) / b.high};
}

inline Wide root(Wide x) {
  double high = sqrt(x.high);
  return {high, (fma(-high, high, x.high) + x.low) / (high == 0 ? 1 : 2 * high)};
}

// Steps of Horner's rule: constant + x * inner, which must be within a factor of two of the constant.
inline Wide horner(double constant, Wide x, double inner) {
  double high = fma(x.high, inner, constant);
  return {high, fma(x.low, inner, fma(x.high, inner, constant - high))};
}

inline Wide horner(double constant, Wide x, Wide inner) {
  Wide sum = horner(constant, x, inner.high);
  return {sum.high, fma(x.high, inner.low, sum.low)};
}

template <class Inner>
Wide horner(Wide constant, Wide x, Inner inner) {
  Wide sum = horner(constant.high, x, inner);
  return {sum.high, sum.low + constant.low};
}

// Horner's rule on two terms at a time, which halves the chain of operations that wait for each other.
inline double in_pairs(double, double constant) { return constant; }
inline double in_pairs(double x, double constant, double next) { return fma(x, next, constant); }
template <class... Rest>
double in_pairs(double x, double constant, double next, Rest... rest) {
  return fma(x * x, in_pairs(x, rest...), in_pairs(x, constant, next));
}

// For the tail of a series, whose terms are too small to need the wide steps. The constant comes first, and
// is added last.
template <class... Rest>
double polynomial(double x, double constant, Rest... rest) {
  return fma(x, in_pairs(x, rest...), constant);
}

// x 2^exponent, for an exponent within ±2000. Where that is a positive subnormal, the least normal number is
// added meanwhile, so that the one rounding falls on the right bit.
inline double scaled(Wide x, i64 exponent) {
  double least = power_of_two(-1022 - smaller<i64>(exponent, 0)), bias = abs(rounded(x)) < least ? least : 0;
  Wide sum = quick_sum(bias, x.high);
  i64 half = exponent >> 1;
  return (sum.high + (sum.low + x.low) - bias) * power_of_two(half) * power_of_two(exponent - half);
}

// The power of two to divide by, after which this size can be squared without overflow or underflow.
inline i64 excess_exponent(double size) { return size > 0x1p400 ? 700 : size < 0x1p-400 ? -700 : 0; }

}  // namespace vecsim::f64::detail
