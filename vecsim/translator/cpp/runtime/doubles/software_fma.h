// A fused multiply-add in integers, for a processor without one, where the builtin would call a library.
#pragma once
#include "translator/cpp/runtime/doubles/bits.h"

namespace vecsim::f64::detail {

// The lowest bit of the result is set if any bit was lost, which is all that rounding needs to know of them.
inline Words shifted_down(Words x, i64 count) {
  if (count >= 128) return {0, (x.high | x.low) != 0};
  if (count >= 64) x = {0, x.high | (x.low != 0)}, count -= 64;
  if (count == 0) return x;
  return {x.high >> count, x.high << (64 - count) | x.low >> count | (x.low << (64 - count) != 0)};
}

inline Words negated(Words x) { return {~x.high + (x.low == 0), -x.low}; }

// The double nearest to x 2^exponent, where x is not zero.
inline double nearest(Words x, i64 exponent) {
  i64 width = x.high ? 128 - __builtin_clzll(x.high) : 64 - __builtin_clzll(x.low);
  if (exponent + width > 1024) return infinity;
  i64 dropped = larger(width - 53, -1074 - exponent);
  u64 quarters = dropped < 2 ? x.low << (2 - dropped) : shifted_down(x, dropped - 2).low;
  return from_bits((u64(exponent + dropped + 1074) << 52) + ((quarters + 1 + (quarters >> 2 & 1)) >> 2));
}

// It is too long to copy into each of its many uses.
__attribute__((noinline, const)) inline double software_fma(double a, double b, double c) {
  if (a == 0 || b == 0 || !isfinite(a) || !isfinite(b)) return a * b + c;
  if (!isfinite(c)) return c;
  if (c == 0) return a * b;
  Factored x = factored(a), y = factored(b), z = factored(c);
  auto word = [](Factored parts) { return u64(i64(parts.significand * 0x1p62)); };
  i64 exponent = larger(x.exponent + y.exponent, z.exponent);
  Words product = shifted_down(full_product(word(x), word(y)), exponent - x.exponent - y.exponent);
  Words addend = shifted_down({word(z) >> 2, 0}, exponent - z.exponent);
  u64 sign = bits(a) ^ bits(b);
  if ((sign ^ bits(c)) & sign_bit) addend = negated(addend);
  u64 low = product.low + addend.low;
  Words total = {product.high + addend.high + (low < addend.low), low};
  if (!(total.high | total.low)) return 0;
  return flipped(nearest(total.high & sign_bit ? negated(total) : total, exponent - 124), sign ^ total.high);
}

}  // namespace vecsim::f64::detail
