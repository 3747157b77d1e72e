// Python's remainders, its floored quotients and its rounding to decimal digits.
#pragma once
#include "translator/cpp/runtime/doubles/wide.h"

namespace vecsim::f64 {
namespace detail {

// |x| modulo |y|, for any finite x that is the larger. The two are taken as integers of 53 bits, and the
// power of two between them is found modulo y by squaring. Long division would need a loop, and not
// vectorise.
inline double far_remainder(double x, double y) {
  Factored dividend = factored(x), divisor = factored(y);
  double modulus = divisor.significand * 0x1p52, inverse = 1 / modulus;
  auto lessened = [&](double value) { return fma(shifter - fma(value, inverse, shifter), modulus, value); };
  // Residues are kept within half of the modulus from zero, which makes every step exact.
  auto residue = [&](Wide value) { return lessened(lessened(value.high) + value.low); };
  i64 gap = dividend.exponent - divisor.exponent;
  double power = residue({power_of_two(gap >> 5), 0});
  UNROLL
  for (int i = 0; i < 5; ++i) power = residue(exact_product(power, power));
  double rest =
      residue(exact_product(power, residue({dividend.significand * power_of_two(52 + (gap & 31)), 0})));
  i64 exponent = divisor.exponent - 52, half = exponent >> 1;
  return (rest + (rest < 0 ? modulus : 0)) * power_of_two(half) * power_of_two(exponent - half);
}

// It is one exact double up to 5^22, and finite up to 5^441.
inline Wide power_of_five(i32 exponent) {
  Wide power = {1, 0}, square = {5, 0};
  UNROLL
  for (int bit = 0; bit < 9; ++bit) {
    power = either(exponent >> bit & 1, normalised(power * square), power);
    square = normalised(square * square);
  }
  return power;
}

}  // namespace detail

// Has the sign of `x`.
inline double fmod(double x, double y) {
  using namespace detail;
  double size = abs(y), quotient = abs(x) / size, rest = fma(-round(quotient), size, abs(x));
  rest += rest < 0 ? size : 0;
  if (__builtin_expect(quotient >= 0x1p52 && isfinite(x) && y != 0, 0)) rest = far_remainder(x, y);
  return abs(x) < size ? x : with_sign(rest, x);
}

// Has the sign of `y`, as Python's % does.
inline double mod(double x, double y) {
  double rest = fmod(x, y);
  return detail::with_sign(rest + (rest != 0 && (rest < 0) != (y < 0) ? y : 0), y);
}

// It agrees with `mod`, where the floor of a rounded quotient would not. As in Python, a half goes down.
inline double floor_divide(double x, double y) {
  double rest = fmod(x, y), quotient = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0) ? 1 : 0);
  double below = floor(quotient), whole = below + (quotient - below > 0.5 ? 1 : 0);
  return y == 0 ? x / y : detail::flipped(abs(whole), detail::bits(x) ^ detail::bits(y));
}

// Python's round(x, digits), but a result too large for a double is an infinity.
inline double round_to_digits(double x, i32 digits) {
  using namespace detail;
  digits = smaller(larger(digits, -330), 330);  // beyond these, nothing is left or nothing changes
  Wide fives = power_of_five(digits < 0 ? -digits : digits), size = {abs(x) * power_of_two(digits), 0};
  Wide units = normalised(either(digits < 0, size / fives, fives * size.high));
  // What looks like a tie is none if rounding made it.
  double count = round(units.high), off = units.high - count;
  count += abs(off) == 0.5 && off * units.low > 0 ? 2 * off : 0;
  double result = scaled(either(digits < 0, fives * count, Wide{count, 0} / fives), -digits);
  return units.high < 0x1p53 ? with_sign(result, x) : x;
}

}  // namespace vecsim::f64
