// Python's ints, where their ranges do not show that 64 bits will do. NVRTC has __int128 only on Linux, and
// dividing one would call a library.
#pragma once
#include "translator/cpp/runtime/python.h"

namespace vecsim::py {

// In two's complement, modulo 2^192. An exact int is less than 2^128 in size, so sums cannot wrap unseen.
struct Wide {
  u64 low, middle;
  i64 top;

  Wide() = default;
  constexpr Wide(u64 low, u64 middle, i64 top) : low(low), middle(middle), top(top) {}
  constexpr explicit Wide(i64 x) : low(x), middle(x >> 63), top(x >> 63) {}
  constexpr explicit Wide(u64 x) : low(x), middle(0), top(0) {}
  constexpr explicit Wide(i32 x) : Wide(i64(x)) {}
  constexpr explicit Wide(u32 x) : Wide(u64(x)) {}
};

// An int of the state or of a list, from -2^63 to 2^64 - 1. It is in words, so that it needs no padding.
struct Long {
  u32 low, high;
  i32 sign;  // 0 or -1

  Long() = default;
  constexpr explicit Long(Wide x) : low(x.low), high(x.low >> 32), sign(x.top) {}
  constexpr explicit operator Wide() const { return {u64(high) << 32 | low, u64(i64(sign)), sign}; }
};

inline bool operator==(Wide a, Wide b) { return a.low == b.low && a.middle == b.middle && a.top == b.top; }
inline bool operator<(Wide a, Wide b) {
  return a.top != b.top ? a.top < b.top : a.middle != b.middle ? a.middle < b.middle : a.low < b.low;
}
inline bool operator!=(Wide a, Wide b) { return !(a == b); }
inline bool operator>(Wide a, Wide b) { return b < a; }
inline bool operator<=(Wide a, Wide b) { return !(b < a); }
inline bool operator>=(Wide a, Wide b) { return !(a < b); }

inline Wide operator~(Wide a) { return {~a.low, ~a.middle, ~a.top}; }
inline Wide operator&(Wide a, Wide b) { return {a.low & b.low, a.middle & b.middle, a.top & b.top}; }
inline Wide operator|(Wide a, Wide b) { return {a.low | b.low, a.middle | b.middle, a.top | b.top}; }
inline Wide operator^(Wide a, Wide b) { return {a.low ^ b.low, a.middle ^ b.middle, a.top ^ b.top}; }

inline Wide sum(Wide a, Wide b, u64 carry) {
  u64 part = a.low + b.low, low = part + carry;
  carry = (part < a.low) | (low < part);
  u64 rest = a.middle + b.middle, middle = rest + carry;
  return {low, middle, i64(u64(a.top) + u64(b.top) + ((rest < a.middle) | (middle < rest)))};
}
inline Wide operator+(Wide a, Wide b) { return sum(a, b, 0); }
inline Wide operator-(Wide a, Wide b) { return sum(a, ~b, 1); }

inline u64 high_half(u64 a, u64 b) {
#ifdef __CUDACC__
  return __umul64hi(a, b);
#else
  return u64(static_cast<unsigned __int128>(a) * b >> 64);
#endif
}

inline Wide operator*(Wide a, Wide b) {
  u64 top = a.low * u64(b.top) + a.middle * b.middle + u64(a.top) * b.low;
  return Wide(a.low * b.low, high_half(a.low, b.low), i64(top)) +
         Wide(0, a.low * b.middle, i64(high_half(a.low, b.middle))) +
         Wide(0, a.middle * b.low, i64(high_half(a.middle, b.low)));
}

inline Wide shift_left(Wide a, i32 count) {
  if (count >= 128) a = {0, 0, count >= 192 ? 0 : i64(a.low)};
  if (count / 64 == 1) a = {0, a.low, i64(a.middle)};
  i32 by = count % 64, back = 63 - by;  // in two shifts, since one of 64 is undefined
  return {a.low << by, a.middle << by | a.low >> 1 >> back, i64(u64(a.top) << by | a.middle >> 1 >> back)};
}

inline Wide shift_right(Wide a, i32 count) {
  i64 sign = a.top >> 63;
  if (count >= 128) a = {u64(count >= 192 ? sign : a.top), u64(sign), sign};
  if (count / 64 == 1) a = {a.middle, u64(a.top), sign};
  i32 by = count % 64, back = 63 - by;
  return {a.low >> by | a.middle << 1 << back, a.middle >> by | u64(a.top) << 1 << back, a.top >> by};
}

inline Wide negated_if(bool condition, Wide a) { return condition ? Wide(0) - a : a; }
inline Wide absolute(Wide a) { return negated_if(a.top < 0, a); }

inline i32 bit_count(Wide a) { return bit_count(a.low) + bit_count(a.middle) + bit_count(u64(a.top)); }
inline i32 bit_length(Wide a) {
  return a.top ? 128 + bit_length(u64(a.top)) : a.middle ? 64 + bit_length(a.middle) : bit_length(a.low);
}
inline i32 size_of(Wide a) { return bit_length(absolute(a)); }

// Division

struct Quotient {
  Wide whole, rest;
};

// Neither is negative.
inline Quotient long_division(Wide a, Wide b) {
  if (!(a.middle | b.middle | a.top | b.top)) return {Wide(a.low / b.low), Wide(a.low % b.low)};
  Wide whole(0);
  i32 places = bit_length(a) - bit_length(b);
  b = shift_left(b, larger(places, 0));
  ROLLED(1) for (; places >= 0; --places, b = shift_right(b, 1)) {
    bool goes = a >= b;
    whole = sum(whole, whole, goes);
    if (goes) a = a - b;
  }
  return {whole, a};
}

inline Quotient floored(Wide a, Wide b) {
  Quotient sizes = long_division(absolute(a), absolute(b));
  bool differ = (a.top ^ b.top) < 0;
  Wide whole = negated_if(differ, sizes.whole), rest = negated_if(a.top < 0, sizes.rest);
  return differ && rest != Wide(0) ? Quotient{whole - Wide(1), rest + b} : Quotient{whole, rest};
}
inline Wide floor_divide(Wide a, Wide b) { return floored(a, b).whole; }
inline Wide modulo(Wide a, Wide b) { return floored(a, b).rest; }

// Floats

inline double power_of_two(i32 exponent) { return engine::bits_as<double>(u64(1023 + exponent) << 52); }

// Bits that are cut off leave a trace in the lowest, so that the result is rounded once.
inline double to_double(Wide a) {
  Wide size = absolute(a);
  i32 cut = larger(0, bit_length(size) - 63);
  Wide kept = shift_right(size, cut);
  double result = double(i64(kept.low | (shift_left(kept, cut) != size))) * power_of_two(cut);
  return a.top < 0 ? -result : result;
}

// Python rounds the exact quotient of two ints.
inline double divide(Wide a, Wide b) {
  if (larger(size_of(a), size_of(b)) <= 53) return double(i64(a.low)) / double(i64(b.low));
  i32 up = 60 - (size_of(a) - size_of(b));
  Quotient sizes =
      long_division(shift_left(absolute(a), larger(up, 0)), shift_left(absolute(b), larger(-up, 0)));
  double result = double(i64(sizes.whole.low | (sizes.rest != Wide(0)))) * power_of_two(-up);
  return (a.top ^ b.top) < 0 ? -result : result;
}

// Has the sign of a - b, or is NaN. An int that rounds to b is near enough for the difference to be exact.
inline double order(Wide a, double b) {
  double rounded = to_double(a);
  if (rounded != b || absolute(b) < 0x1p53) return rounded - b;
  i32 cut = i32(engine::bits_as<u64>(b) >> 52 & 0x7ff) - 1075;
  return to_double(a - shift_left(Wide(i64(b * power_of_two(-cut))), cut));
}
inline double order(double a, Wide b) { return -order(b, a); }

// Checks. The first three give a number that `exact` refuses, where the true one would wrap.

inline Wide too_large() { return {0, 0, 1ll << 40}; }

inline Wide product(Wide a, Wide b) { return size_of(a) + size_of(b) > 180 ? too_large() : a * b; }

inline Wide shifted(Wide a, i32 count) {
  return a != Wide(0) && size_of(a) + count > 180 ? too_large() : shift_left(a, count);
}

template <class Count>
Wide raised(Wide base, Count exponent) {
  Wide result(1);
  ROLLED(1)
  for (; exponent != Count(0); exponent = shift_right(exponent, 1), base = product(base, base))
    if ((exponent & Count(1)) != Count(0)) result = product(result, base);
  return result;
}

// After a fault the code runs on with 0, which the translator's ranges allow for, and its result is dropped.
inline Wide kept_if(bool fits, Wide a, const ErrorReporter& reporter, u32 fault) {
  if (!fits) reporter.raise(fault);
  return fits ? a : Wide(0);
}

inline Wide exact(Wide a, const ErrorReporter& reporter, u32 fault) {
  return kept_if(a.top == 0 || (a.top == -1 && (a.low | a.middle)), a, reporter, fault);
}

inline Wide stored(Wide a, const ErrorReporter& reporter, u32 fault) {
  return kept_if(a == Wide(a.low) || a == Wide(i64(a.low)), a, reporter, fault);
}

}  // namespace vecsim::py
