// Exponentials, logarithms, powers and roots.
#pragma once
#include "translator/cpp/runtime/doubles/wide.h"

namespace vecsim::f64 {
namespace detail {

inline Wide ln2() { return {0.6931471805599453, 2.3190468138462996e-17}; }
inline Wide log2e() { return {1.4426950408889634, 2.0355273740931033e-17}; }
inline Wide one_third() { return {1.0 / 3, 1.850371707708594e-17}; }

// A number that may be too large or small for a double: significand 2^exponent.
struct Power {
  Wide significand;
  i64 exponent;
};

inline double rounded(Power x) { return scaled(x.significand, x.exponent); }

inline Power wide_exp(Wide x) {
  // Past the bound every result has overflowed or vanished. A NaN goes on in the low part.
  x = either(abs(x.high) < 800, x, {with_sign(800, x.high), isnan(x.high) ? nan : 0});
  double shifted = fma(x.high, log2e().high, shifter), count = shifted - shifter;
  Wide rest = quick_sum(fma(count, -ln2().high, x.high), fma(count, -ln2().low, x.low));
  double tail = polynomial(rest.high, 0.16666666666666666, 0.04166666666666667, 0.008333333333333333,
                           0.0013888888888883752, 0.00019841269841266418, 2.480158732553378e-05,
                           2.7557319239947792e-06, 2.7557273660822466e-07, 2.5052078014135157e-08,
                           2.0914679595617734e-09, 1.608432296998589e-10);
  return {horner(1, rest, horner(1, rest, horner(0.5, rest, tail))), i64(bits(shifted) - bits(shifter))};
}

// e^|x| + sign e^-|x|, with the exponent of the first.
inline Power exp_pair(double x, double sign) {
  Power rising = wide_exp({abs(x), 0});
  Wide falling = Wide{sign * power_of_two(-2 * smaller<i64>(rising.exponent, 100)), 0} / rising.significand;
  return {normalised(rising.significand + falling), rising.exponent};
}

// Of a finite |x| other than 0, by the series of atanh. It is good to 67 bits, as a power may lose ten.
inline Wide wide_log(double x) {
  Factored parts = factored(x, 0.7071067811865476);
  double excess = parts.significand - 1;
  Wide ratio = Wide{excess, 0} / quick_sum(2, excess), square = normalised(ratio * ratio);
  double tail =
      polynomial(square.high, 0.142857142857143, 0.11111111111070354, 0.09090909113030332,
                 0.07692303196156057, 0.06667100906151753, 0.0586090993140738, 0.057831315591695145);
  Wide series = horner(1, square,
                       horner(one_third(), square, horner(Wide{0.2, -1.1102230246251566e-17}, square, tail)));
  return ln2() * small_to_double(parts.exponent) + Wide{2 * ratio.high, 2 * ratio.low} * series;
}

// `usual` where `x` is positive and finite, and otherwise what any logarithm gives.
inline double logarithm(double x, double usual) {
  double unusual = x == 0 ? -infinity : x > 0 ? infinity : nan;
  return x > 0 && x < infinity ? usual : unusual;
}

// Below this, e^x - 1 and log(1 + x) are their series' first two terms, and odd functions are the first.
constexpr double tiny = 0x1p-35;

}  // namespace detail

inline double exp(double x) { return rounded(detail::wide_exp({x, 0})); }

inline double exp2(double x) {
  using namespace detail;
  return rounded(wide_exp(ln2() * x));
}

inline double expm1(double x) {
  using namespace detail;
  Power power = wide_exp({maximum(x, -50), 0});
  double usual =
      scaled(power.significand + -power_of_two(-smaller<i64>(power.exponent, 200)), power.exponent);
  return with_sign(abs(x) < tiny ? fma(0.5 * x, x, x) : usual, x);
}

inline double sinh(double x) {
  using namespace detail;
  Power twice = exp_pair(x, -1);
  double usual = scaled(twice.significand, twice.exponent - 1);
  return abs(x) < tiny ? x : with_sign(usual, x);
}

inline double cosh(double x) {
  using namespace detail;
  Power twice = exp_pair(x, 1);
  return scaled(twice.significand, twice.exponent - 1);
}

inline double tanh(double x) {
  using namespace detail;
  double usual = rounded(exp_pair(x, -1).significand / exp_pair(x, 1).significand);
  return abs(x) < tiny ? x : with_sign(usual, x);
}

inline double log(double x) {
  using namespace detail;
  return logarithm(x, rounded(wide_log(x)));
}

inline double log2(double x) {
  using namespace detail;
  return logarithm(x, rounded(wide_log(x) * log2e()));
}

inline double log10(double x) {
  using namespace detail;
  return logarithm(x, rounded(wide_log(x) * Wide{0.4342944819032518, 1.098319650216765e-17}));
}

inline double log1p(double x) {
  using namespace detail;
  Wide sum = exact_sum(1, x);
  double usual = logarithm(sum.high, rounded(wide_log(sum.high) + sum.low / sum.high));
  return abs(x) < tiny ? fma(-0.5 * x, x, x) : usual;
}

inline double pow(double x, double y) {
  using namespace detail;
  Wide of_base = wide_log(x);
  double size = rounded(wide_exp(Wide{logarithm(abs(x), of_base.high), of_base.low} * y));
  size = abs(x) == 1 && isinf(y) ? 1 : size;
  double of_whole = flipped(size, 2 * round(y / 2) != y ? bits(x) : 0);
  double of_fraction = x < 0 && isfinite(x) ? nan : size;
  double usual = round(y) == y ? of_whole : of_fraction;
  return y == 0 || x == 1 ? 1 : usual;
}

inline double cbrt(double x) {
  using namespace detail;
  double size = rounded(wide_exp(wide_log(x) * one_third()));
  return x != 0 && isfinite(x) ? with_sign(size, x) : x;
}

inline double hypot(double x, double y) {
  using namespace detail;
  i64 exponent = excess_exponent(larger(abs(x), abs(y)));
  double a = x * power_of_two(-exponent), b = y * power_of_two(-exponent);
  double length = scaled(root(exact_product(a, a) + exact_product(b, b)), exponent);
  return isinf(x) || isinf(y) ? infinity : length;
}

}  // namespace vecsim::f64
