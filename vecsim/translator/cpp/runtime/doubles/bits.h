// The kinds of doubles, and the ways into and out of their bits.
#pragma once
#include "games/kit/math.h"

namespace vecsim::f64 {

#ifdef __CUDACC__
constexpr double infinity = 1.0 / 0.0, nan = 0.0 / 0.0;

inline double abs(double x) { return ::fabs(x); }
#else
constexpr double infinity = __builtin_inf(), nan = __builtin_nan("");

inline double abs(double x) { return __builtin_fabs(x); }
#endif

inline bool isnan(double x) { return x != x; }
inline bool isinf(double x) { return abs(x) == infinity; }
inline bool isfinite(double x) { return abs(x) < infinity; }

namespace detail {

inline u64 bits(double x) { return math::detail::bit_cast<u64>(x); }
inline double from_bits(u64 x) { return math::detail::bit_cast<double>(x); }

constexpr u64 sign_bit = 1ull << 63, fraction_bits = (1ull << 52) - 1;

// Negates `x` if the top bit of `word` is set.
inline double flipped(double x, u64 word) { return from_bits(bits(x) ^ (word & sign_bit)); }
inline double with_sign(double x, double of) { return flipped(abs(x), bits(of)); }

// Adding this to a number within ±2^51 leaves its nearest integer in the low bits. Most processors have no
// vector instruction that converts between doubles and 64-bit integers.
constexpr double shifter = 0x1.8p52;

inline double small_to_double(i64 x) { return from_bits(bits(shifter) + x) - shifter; }

// The exponent is from -1022 to 1023.
inline double power_of_two(i64 exponent) { return from_bits(u64(exponent + 1023) << 52); }

// The low 52 bits of a word, as a fraction of `whole`, which is a power of two.
inline double share_of(double whole, u64 word) {
  return from_bits(bits(whole) | (word & fraction_bits)) - whole;
}

struct Factored {
  double significand;
  i64 exponent;
};

// Splits |x| so that the significand is from `least`, which is at most 1, up to twice that.
inline Factored factored(double x, double least = 1) {
  bool is_subnormal = abs(x) < 0x1p-1022;
  u64 word = bits(abs(x) * (is_subnormal ? 0x1p52 : 1)) + (bits(1) - bits(least));
  return {from_bits((word & fraction_bits) + bits(least)), i64(word >> 52) - (is_subnormal ? 1075 : 1023)};
}

// An integer of 128 bits.
struct Words {
  u64 high, low;
};

inline Words full_product(u64 a, u64 b) {
  u64 a_low = u32(a), b_low = u32(b), lower = (a >> 32) * b_low + (a_low * b_low >> 32);
  u64 upper = a_low * (b >> 32) + u32(lower);
  return {(a >> 32) * (b >> 32) + (lower >> 32) + (upper >> 32), a * b};
}

}  // namespace detail
}  // namespace vecsim::f64
