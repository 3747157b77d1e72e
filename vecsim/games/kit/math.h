// Functions of floats that give the same bits on every device, as they use only operations that IEEE 754
// rounds exactly. Each works out all of its cases and then selects, so that a loop over games vectorises.
// The polynomials are minimax fits of the relative error. docs/mathematics.md has the ranges and errors.
#pragma once
#include "games/kit/portable.h"

namespace vecsim::math {

constexpr float pi = 3.14159265f;
#ifdef __CUDACC__
constexpr float infinity = 1.0f / 0.0f, nan = 0.0f / 0.0f;
#else
constexpr float infinity = __builtin_inff(), nan = __builtin_nanf("");
#endif

namespace detail {

template <class To, class From>
To bit_cast(From from) {
  To to;
  copy_bytes(&to, &from, sizeof to);
  return to;
}

inline u32 bits(float x) { return bit_cast<u32>(x); }
inline float from_bits(u32 x) { return bit_cast<float>(x); }

constexpr u32 sign_bit = 0x80000000;

// Negates `x` if the top bit of `word` is set.
inline float flipped(float x, u32 word) { return from_bits(bits(x) ^ (word & sign_bit)); }
inline float with_sign(float x, float of) { return from_bits(blend(sign_bit, bits(of), bits(x))); }

}  // namespace detail

// Exact operations

// a * b + c, rounded once.
inline float fma(float a, float b, float c) {
#if defined(__CUDACC__)
  return __fmaf_rn(a, b, c);
#elif defined(__FMA__) || defined(__aarch64__)
  return __builtin_fmaf(a, b, c);
#else
  // The builtin would call a library here. The product is exact in a double, and an inexact sum is moved
  // to its odd neighbour, after which rounding a second time does no harm.
  double product = double(a) * b, sum = product + c, part = sum - product;
  double lost = (product - (sum - part)) + (c - part);
  u64 word = detail::bit_cast<u64>(sum), is_inexact = (lost < 0) | (lost > 0);
  u64 went_outward = is_inexact & (word ^ detail::bit_cast<u64>(lost)) >> 63;
  return float(detail::bit_cast<double>((word - went_outward) | is_inexact));
#endif
}

inline float abs(float x) { return magnitude(x); }
inline float sqrt(float x) { return square_root(x); }

inline bool isnan(float x) { return x != x; }
inline bool isinf(float x) { return abs(x) == infinity; }
inline bool isfinite(float x) { return abs(x) < infinity; }

// A NaN counts as positive, since devices disagree on its sign.
inline float copysign(float x, float of) { return detail::with_sign(x, isnan(of) ? 1 : of); }
inline float sign(float x) { return x == 0 ? 0 : isnan(x) ? x : detail::with_sign(1, x); }

// These pass a NaN on, as NumPy's do.
inline float minimum(float a, float b) { return b < a || isnan(b) ? b : a; }
inline float maximum(float a, float b) { return b > a || isnan(b) ? b : a; }
inline float clip(float x, float low, float high) { return minimum(maximum(x, low), high); }

// Halves go to the even neighbour. From 2^23 on, a float has no room for a fraction.
inline float round(float x) {
  float shift = abs(x) < 0x1p23f ? 0x1p23f : 0;
  return detail::with_sign(abs(x) + shift - shift, x);
}
inline float floor(float x) { return round(x) - (round(x) > x ? 1.0f : 0.0f); }
inline float ceil(float x) { return -floor(-x); }
inline float trunc(float x) { return detail::with_sign(floor(abs(x)), x); }

// Rounds towards zero, stops at the ends of the range, and makes 0 of a NaN.
inline i32 to_i32(float x) {
#ifdef __CUDACC__
  return __float2int_rz(x);
#else
  i32 inside = i32(abs(x) < 0x1p31f ? x : 0);
  return x >= 0x1p31f ? largest_i32 : x <= -0x1p31f ? -largest_i32 - 1 : inside;
#endif
}

// Has the sign of `x`. A pass removes 24 bits of the quotient exactly; if two are too few, it gives NaN.
inline float fmod(float x, float y) {
  float size = abs(y), rest = fma(-round(abs(x) / size), size, abs(x));
  if (abs(rest) >= size) rest = fma(-round(rest / size), size, rest);
  rest = abs(rest) < size ? rest + (rest < 0 ? size : 0) : nan;
  return abs(x) < size ? x : detail::with_sign(rest, x);
}

// Has the sign of `y`, as Python's % does.
inline float mod(float x, float y) {
  float rest = fmod(x, y);
  return detail::with_sign(rest + (rest != 0 && (rest < 0) != (y < 0) ? y : 0), y);
}

namespace detail {

constexpr float ln2 = 0.693147181f, log2e = 1.44269504f, half_pi = pi / 2;

// The coefficients start with the constant one.
template <class Real>
Real polynomial(Real, Real constant) {
  return constant;
}
template <class... Rest>
float polynomial(float x, float constant, float next, Rest... rest) {
  return fma(polynomial(x, next, rest...), x, constant);
}
template <class... Rest>
double polynomial(double x, double constant, double next, Rest... rest) {
  return polynomial(x, next, rest...) * x + constant;
}

// x + c0 x^3 + c1 x^5 + ... It may lose the sign of a zero.
template <class... Coefficients>
float odd_series(float x, Coefficients... coefficients) {
  return fma(x * x * polynomial(x * x, coefficients...), x, x);
}

// Adding this leaves a number's nearest integer in the low bits. A GPU's conversions are much slower.
constexpr float shifter = 0x1.8p23f;
constexpr u32 shifter_bits = 0x4b400000;

// A number as `count` steps of some size and a `rest`.
struct Reduced {
  u32 count;
  float rest;
};

// Only the two low bits of the count are meant. An angle too large to tell a direction is taken as zero.
inline Reduced quarter_turns(float x) {
  x *= abs(x) < 0x1p22f ? 1.0f : 0.0f;
  float shifted = fma(x, 0.636619772f, shifter), count = shifted - shifter;
  // pi / 2 in three parts, all of one sign so that -0 stays itself.
  float rest = fma(count, -5.39030253e-15f, fma(count, -7.54978942e-8f, fma(count, -1.57079625f, x)));
  return {bits(shifted), rest};
}

inline float small_sin(float x) {
  return x * polynomial(x * x, 1.0f, -0.16666654f, 0.008332106f, -0.00019507846f);
}
inline float small_cos(float x) { return polynomial(x * x, 1.0f, -0.4999988f, 0.041655526f, -0.001358843f); }

// asin(|x|) up to a half, and above that acos(|x|) / 2.
inline float folded_asin(float x) {
  float root = sqrt(fma(abs(x), -0.5f, 0.5f));
  return odd_series(abs(x) > 0.5f ? root : abs(x), 0.16666752f, 0.0749531f, 0.04546902f, 0.024185503f,
                    0.042157013f);
}

// Steps of ln 2. Past the bounds every result has overflowed or vanished.
inline Reduced doublings(float x) {
  x = clip(x, -105, 90);
  float shifted = fma(x, log2e, shifter), count = shifted - shifter;
  return {bits(shifted) - shifter_bits, fma(count, 1.90465430e-9f, fma(count, -ln2, x))};
}

inline float small_expm1(float x) {
  return fma(x * polynomial(x, 0.49999997f, 0.16666546f, 0.041667435f, 0.008366277f, 0.0013870724f), x, x);
}
inline float power_of_two(u32 exponent) { return from_bits((exponent + 127) << 23); }

// 2^count e^rest. Two factors reach both the denormals and infinity.
inline float exp(Reduced x) {
  u32 half = i32(x.count) >> 1;
  return (1 + small_expm1(x.rest)) * power_of_two(half) * power_of_two(x.count - half);
}

// e^|x| / 2, which is finite for a little longer than e^|x|.
inline float half_exp(float x) {
  Reduced parts = doublings(abs(x));
  return exp({parts.count - 1, parts.rest});
}

// A positive number as 2^exponent (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2).
struct Factored {
  float exponent, excess;
};

inline Factored factored(float x) {
  constexpr u32 root_half = 0x3f3504f3;
  bool is_denormal = x < 0x1p-126f;
  u32 above = bits(x * (is_denormal ? 0x1p23f : 1)) - root_half;
  return {from_bits(shifter_bits + (i32(above) >> 23)) - (is_denormal ? shifter + 23 : shifter),
          from_bits((above & 0x7fffff) + root_half) - 1};
}

inline float small_log1p(float x) {
  return fma(x * polynomial(x, -0.4999999f, 0.3333395f, -0.25001794f, 0.19962054f, -0.16569693f, 0.14917445f,
                            -0.14312837f, 0.087425716f),
             x, x);
}

// `usual` where `x` is positive and finite, and otherwise what any logarithm gives.
template <class Real>
Real logarithm(float x, Real usual) {
  float unusual = x == 0 ? -infinity : x > 0 ? infinity : nan;
  return x > 0 && x < infinity ? usual : unusual;
}

// These two are good to about 34 bits, so that powers and roots that should be whole numbers are.
inline double wide_log2(float x) {
  Factored parts = factored(x);
  double ratio = parts.excess / (2.0 + parts.excess);
  return logarithm(x, parts.exponent + ratio * polynomial(ratio * ratio, 2.88539008179, 0.9617966733696,
                                                          0.5770835829885, 0.4116727433267, 0.3407307295254));
}

inline float wide_exp2(double x) {
  x = smaller(larger(x, -200.0), 200.0);
  double shifted = x + 0x1.8p52, rest = x - (shifted - 0x1.8p52);
  double scale = bit_cast<double>((bit_cast<u64>(shifted) + 1023) << 52);
  return float(scale * polynomial(rest, 1.0, 0.6931471807045, 0.2402265106657, 0.05550410366069,
                                  0.00961803813104, 0.001333393500186, 0.0001546675659001,
                                  1.519616779057e-05));
}

}  // namespace detail

// Angles. The sine and cosine of one angle share all but their last few operations.

inline float sin(float x) {
  using namespace detail;
  Reduced angle = quarter_turns(x);
  float sine = small_sin(angle.rest), cosine = small_cos(angle.rest);
  return flipped(angle.count & 1 ? cosine : sine, angle.count << 30);
}

inline float cos(float x) {
  using namespace detail;
  Reduced angle = quarter_turns(x);
  float sine = small_sin(angle.rest), cosine = small_cos(angle.rest);
  return flipped(angle.count & 1 ? -sine : cosine, angle.count << 30);
}

inline float tan(float x) {
  using namespace detail;
  Reduced angle = quarter_turns(x);
  float square = angle.rest * angle.rest;
  float excess = angle.rest * square *
                 polynomial(square, 0.33333352f, 0.13332577f, 0.05406992f, 0.021229362f, 0.0109756505f,
                            -9.125349e-05f, 0.0044671022f);
  float tangent = angle.rest + excess, lost = excess - (tangent - angle.rest), turned = -1 / tangent;
  turned = fma(fma(turned, lost, fma(turned, tangent, 1)), turned, turned);  // undoes both roundings
  return angle.count & 1 ? turned : tangent;
}

inline float asin(float x) {
  using namespace detail;
  float folded = folded_asin(x), steep = fma(folded, -2, half_pi);
  return with_sign(abs(x) > 0.5f ? steep : folded, x);
}

inline float acos(float x) {
  using namespace detail;
  float folded = with_sign(folded_asin(x), x);
  return fma(folded, abs(x) > 0.5f ? 2 : -1, x > 0.5f ? 0 : x < -0.5f ? pi : half_pi);
}

inline float atan2(float y, float x) {
  using namespace detail;
  bool is_steep = abs(y) > abs(x), is_left = bits(x) & sign_bit;
  float low = is_steep ? abs(x) : abs(y), high = is_steep ? abs(y) : abs(x), slope = low / high;
  slope = low != high ? slope : high == 0 ? 0 : 1;  // two zeros or two infinities
  float angle = odd_series(slope, -0.33333153f, 0.19993769f, -0.14211024f, 0.10665893f, -0.075519934f,
                           0.043209426f, -0.01636652f, 0.0029203598f);
  return with_sign((is_steep ? half_pi : is_left ? pi : 0) + (is_steep != is_left ? -angle : angle), y);
}

inline float atan(float x) { return atan2(x, 1); }

// Exponentials

inline float exp(float x) { return detail::exp(detail::doublings(x)); }

inline float exp2(float x) {
  using namespace detail;
  x = clip(x, -151, 129);
  float shifted = x + shifter;
  return detail::exp({bits(shifted) - shifter_bits, (x - (shifted - shifter)) * ln2});
}

inline float expm1(float x) {
  using namespace detail;
  Reduced parts = doublings(clip(x, -20, 89));
  float small = small_expm1(parts.rest), half = power_of_two(parts.count - 1);  // 2^128 would overflow
  float large = 2 * fma(half, small, half - 0.5f);
  return with_sign(parts.count == 0 ? small : large, x);
}

inline float sinh(float x) {
  using namespace detail;
  float half = half_exp(x), large = half - 0.25f / half,
        small = odd_series(x, 0.16666716f, 0.008330274f, 0.00020372833f);
  return with_sign(abs(x) < 1 ? small : large, x);
}

inline float cosh(float x) {
  float half = detail::half_exp(x);
  return half + 0.25f / half;
}

inline float tanh(float x) {
  using namespace detail;
  float large = 1 - 1 / (half_exp(2 * minimum(abs(x), 10)) + 0.5f);
  float small = odd_series(x, -0.3333328f, 0.13331409f, -0.053736918f, 0.020629836f, -0.005694468f);
  return with_sign(abs(x) < 0.625f ? small : large, x);
}

// Logarithms

inline float log(float x) {
  using namespace detail;
  Factored parts = factored(x);
  return logarithm(x, fma(parts.exponent, ln2, small_log1p(parts.excess)));
}

inline float log2(float x) {
  using namespace detail;
  Factored parts = factored(x);
  return logarithm(x, fma(small_log1p(parts.excess), log2e, parts.exponent));
}

inline float log10(float x) { return float(detail::wide_log2(x) * 0.3010299956639812); }

inline float log1p(float x) {
  float sum = 1 + x, lost = (x - (sum - 1)) / sum;  // what rounding the sum took from its logarithm
  return detail::with_sign(log(sum) + (isfinite(lost) ? lost : 0), x);
}

// Powers

inline float pow(float x, float y) {
  using namespace detail;
  float size = wide_exp2(y * wide_log2(abs(x)));
  size = abs(x) == 1 && isinf(y) ? 1 : size;
  float of_whole = flipped(size, 2 * round(y / 2) != y ? bits(x) : 0);
  float of_fraction = x < 0 && isfinite(x) ? nan : size;
  return y == 0 || x == 1 ? 1 : round(y) == y ? of_whole : of_fraction;
}

inline float cbrt(float x) {
  using namespace detail;
  return with_sign(wide_exp2(wide_log2(abs(x)) * (1.0 / 3)), x);
}

inline float hypot(float x, float y) {
  // Scaled so that the squares neither overflow nor vanish.
  float high = larger(abs(x), abs(y));
  float scale = high > 0x1p50f ? 0x1p-90f : high < 0x1p-50f ? 0x1p90f : 1;
  float a = high * scale, b = (abs(x) < abs(y) ? x : y) * scale;
  float length = sqrt(fma(a, a, b * b)) * detail::from_bits(2 * detail::bits(1) - detail::bits(scale));
  return isinf(x) || isinf(y) ? infinity : length;
}

}  // namespace vecsim::math

// The two come together. An opponent's header has a namespace of its own, where one alone would hide the
// other.
#include "games/kit/draws.h"
