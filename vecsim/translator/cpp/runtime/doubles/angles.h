// The trigonometric functions and their inverses.
#pragma once
#include "translator/cpp/runtime/doubles/wide.h"

namespace vecsim::f64 {
namespace detail {

inline Wide half_pi() { return {1.5707963267948966, 6.123233995736766e-17}; }

// An angle as quarter turns, of whose count only the two low bits are meant, and a rest within ±pi / 4.
struct Angle {
  u64 count;
  Wide rest;
};

// Cody and Waite's reduction, with pi / 2 in three parts.
inline Angle near_angle(double x) {
  double shifted = fma(x, 0.6366197723675814, shifter), count = shifted - shifter;
  Wide second = exact_product(count, -half_pi().low);
  Wide rest = quick_sum(fma(count, -half_pi().high, x), second.high);
  return {bits(shifted), {rest.high, fma(count, 1.4973849048591698e-33, rest.low + second.low)}};
}

// Drops the first `count` of the words if `place` has that bit, and keeps those that later calls can reach.
template <int count>
void skip(u64 (&words)[19], u64 place) {
  UNROLL
  for (int i = 0; i < count + 3; ++i) {
    u64 kept = words[i], next = words[i + count];
    words[i] = place & count ? next : kept;
  }
}

// Payne and Hanek's reduction, for a finite x of at least 2. Earlier bits of 1 / (2 pi) than the 192 that it
// takes would add whole turns, and later ones too little to matter. It finds them without an index, since
// vector instructions select much faster than they gather.
inline Angle far_angle(double x) {
  // 2^-51 / (2 pi)
  u64 words[] = {0x0000000000000517, 0xcc1b727220a94fe1, 0x3abe8fa9a6ee06db, 0x14acc9e21c820ff2,
                 0x8b1d5ef5de2b0db9, 0x2371d2126e970032, 0x4977504e8c90e7f0, 0xef58e5894d39f744,
                 0x11afa975da24274c, 0xe38135a2fbf209cc, 0x8eb1cc1a99cfa4e4, 0x22fc5defc941d8ff,
                 0xc4bffef02cc07f79, 0x788c5ad05368fb69, 0xb3f6793e584dba7a, 0x31fb34f2ff516ba9,
                 0x3dd63f5f2f8bd9e8, 0x39cfbc529497535f, 0xdafd88fc6ae842b0};
  u64 place = bits(x) >> 58, shift = bits(x) >> 52 & 63;
  skip<8>(words, place), skip<4>(words, place), skip<2>(words, place), skip<1>(words, place);
  auto word = [&](int i) { return words[i] << shift | words[i + 1] >> 1 >> (63 - shift); };
  // In four parts, these are the quarter turns that one ulp of x makes.
  double first = share_of(4, word(0) >> 12), second = share_of(0x1p-50, word(0) << 40 | word(1) >> 24);
  double third = share_of(0x1p-102, word(1) << 28 | word(2) >> 36),
         fourth = share_of(0x1p-154, word(2) << 16);
  double ulps = from_bits(bits(0x1p52) | (bits(x) & fraction_bits));
  // Each product is cut at a fixed bit, so that the sums are exact, however much of them cancels.
  auto top = [&](double part, double bound) { return fma(ulps, part, bound) - bound; };
  double head = fma(ulps, first, -top(first, 0x1p55)), neck = top(second, 8);
  double shifted = head + neck + shifter;
  Wide upper = quick_sum(head + (neck - (shifted - shifter)), fma(ulps, second, -neck));
  Wide lower = exact_product(ulps, third), sum = quick_sum(upper.high, lower.high);
  return {bits(shifted), Wide{sum.high, upper.low + sum.low + fma(ulps, fourth, lower.low)} * half_pi()};
}

inline bool is_far(double size) { return (size > 0x1p32) & (size < infinity); }

// Gives `function` the angle |x|. Either way, the functions of one angle share most of their work.
#ifdef __CUDACC__
template <class Function>
__noinline__ double of_far_angle(double size, Function function) {
  return function(far_angle(size));
}

// NVRTC would not share what follows a branch.
template <class Function>
double of_angle(double x, Function function) {
  double result = function(near_angle(abs(x)));
  return is_far(abs(x)) ? of_far_angle(abs(x), function) : result;
}
#else
// A vectorised loop takes both sides of a branch, so they are kept short.
template <class Function>
double of_angle(double x, Function function) {
  Angle angle = near_angle(abs(x));
#ifdef __clang__
  if (__builtin_expect(is_far(abs(x)), 0)) angle = far_angle(abs(x));
#else
  Angle distant = far_angle(abs(x));  // GCC's vectorised loop is much slower with the branch
  bool is_distant = is_far(abs(x));
  angle = {is_distant ? distant.count : angle.count, either(is_distant, distant.rest, angle.rest)};
#endif
  return function(angle);
}
#endif

inline Wide small_sin(Wide x) {
  Wide square = x * x;
  double tail = polynomial(square.high, 0.008333333333333333, -0.00019841269841268963, 2.755731922232492e-06,
                           -2.5052107236293988e-08, 1.6058684382640483e-10, -7.595310529849931e-13);
  return x * horner(1, square, horner(Wide{-1.0 / 6, -9.25185853854297e-18}, square, tail));
}

inline Wide small_cos(Wide x) {
  Wide square = x * x;
  double tail = polynomial(square.high, 0.041666666666666664, -0.0013888888888887398, 2.48015872987654e-05,
                           -2.755731727158092e-07, 2.087614623737668e-09, -1.1382630190195515e-11);
  return horner(1, square, horner(-0.5, square, tail));
}

inline double sine(Angle angle) {
  double even = rounded(small_sin(angle.rest)), odd = rounded(small_cos(angle.rest));
  return flipped(angle.count & 1 ? odd : even, angle.count << 62);
}

inline double tangent(Angle angle) {
  Wide rise = small_sin(angle.rest), run = small_cos(angle.rest);
  bool is_odd = angle.count & 1;
  return rounded(either(is_odd, -run, rise) / either(is_odd, rise, run));
}

// The angle of the point (x, y), or of (-x, y) if it `is_left`. Neither is negative.
inline double direction(Wide y, Wide x, bool is_left) {
  bool is_steep = y.high > x.high;
  Wide low = either(is_steep, x, y), high = either(is_steep, y, x);
  // Beyond pi / 8, it is measured from the diagonal.
  bool is_diagonal = low.high > 0.41421356 * high.high;
  Wide slope = either(is_diagonal, low + -high, low) / either(is_diagonal, low + high, high);
  Wide square = slope * slope;
  double tail =
      polynomial(square.high, 0.2, -0.14285714285714105, 0.11111111111060404, -0.09090909085366158,
                 0.07692307378419116, -0.06666656142657648, 0.058821281945826545, -0.052599762812256805,
                 0.04731524254856309, -0.0415248669947229, 0.031726009018947704, -0.01499796897297979);
  Wide rest = slope * horner(1, square, horner(Wide{-1.0 / 3, -1.850371707708594e-17}, square, tail));
  double quarters = is_diagonal ? 0.5 : is_steep ? 1 : 0;
  return rounded(half_pi() * (is_left ? 2 - quarters : quarters) + either(is_steep != is_left, -rest, rest));
}

// The other side of a right triangle whose hypotenuse is 1.
inline Wide other_side(double x) { return root(normalised(exact_product(x, -x) + 1)); }

}  // namespace detail

inline double sin(double x) {
  using namespace detail;
  return flipped(of_angle(x, [](Angle angle) { return sine(angle); }), bits(x));
}

inline double cos(double x) {
  using namespace detail;
  return of_angle(x, [](Angle angle) { return sine({angle.count + 1, angle.rest}); });
}

inline double tan(double x) {
  using namespace detail;
  return flipped(of_angle(x, [](Angle angle) { return tangent(angle); }), bits(x));
}

inline double asin(double x) {
  using namespace detail;
  return with_sign(direction({abs(x), 0}, other_side(x), false), x);
}

inline double acos(double x) {
  using namespace detail;
  return direction(other_side(x), {abs(x), 0}, x < 0);
}

inline double atan2(double y, double x) {
  using namespace detail;
  // Beside an infinity, a finite side counts as 0, and the infinity as 1.
  double size = maximum(abs(x), abs(y)), scale = isinf(size) ? 0 : power_of_two(-excess_exponent(size));
  double rise = isinf(y) ? 1 : abs(y) * scale, run = isinf(x) || size == 0 ? 1 : abs(x) * scale;
  double angle = direction({rise, 0}, {run, 0}, bits(x) & sign_bit), slope = y / x;
  return with_sign(x > 0 && abs(slope) < 0x1p-60 ? slope : angle, y);
}

inline double atan(double x) { return atan2(x, 1); }

}  // namespace vecsim::f64
