// What a header that was translated from Python builds on: Python's arithmetic, in integers that wrap.
#pragma once
#include "games/kit/bits.h"
#include "games/kit/draws.h"
#include "games/kit/tensor.h"
#include "kernels/rules/errors.h"
#include "kernels/rules/traits.h"

// Put before a loop that is to stay one. NVRTC would write out any of constant length, and take minutes over
// it.
#ifdef __CUDACC__
#define ROLLED(at_a_time) UNROLL_BY(at_a_time)
#else
#define ROLLED(at_a_time)
#endif

namespace vecsim::py {

// Signed overflow is undefined on a GPU, so these go through unsigned integers.
template <class Integer>
using Unsigned = engine::Either<sizeof(Integer) == 8, u64, u32>;

template <class Integer>
Integer add(Integer a, Integer b) {
  return Unsigned<Integer>(a) + b;
}

template <class Integer>
Integer subtract(Integer a, Integer b) {
  return Unsigned<Integer>(a) - b;
}

template <class Integer>
Integer multiply(Integer a, Integer b) {
  return Unsigned<Integer>(a) * b;
}

template <class Integer>
Integer absolute(Integer a) {
  return a < 0 ? subtract<Integer>(0, a) : a;
}

// The divisor is not 0. With -1, the lowest integer would trap on a CPU.
template <class Integer>
Integer modulo(Integer a, Integer b) {
  Integer rest = b < 0 && b == Integer(-1) ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class Integer>
Integer floor_divide(Integer a, Integer b) {
  if (b < 0 && b == Integer(-1)) return subtract<Integer>(0, a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// It agrees with `math::mod`, where the floor of a rounded quotient would not.
inline float floor_divide(float a, float b) {
  return b == 0 ? a / b : math::round((a - math::mod(a, b)) / b);
}

// The count is not negative.
template <class Integer>
Integer shift_left(Integer a, i32 count) {
  return count < 8 * sizeof a ? Unsigned<Integer>(a) << count : 0;
}

template <class Integer>
Integer shift_right(Integer a, i32 count) {
  return count < 8 * sizeof a ? a >> count : -(a < 0);
}

template <class Integer>
Integer power(Integer base, u64 exponent) {
  Integer result = 1;
  for (; exponent; exponent /= 2, base = multiply(base, base))
    if (exponent % 2) result = multiply(result, base);
  return result;
}

inline i32 from_front(i32 index, i32 length) { return index < 0 ? index + length : index; }
inline bool is_outside(i32 place, i32 length) { return u32(place) >= u32(length); }

// The sign of a - b.
inline i32 order(i64 a, u64 b) { return a < 0 ? -1 : (u64(a) > b) - (u64(a) < b); }
inline i32 order(u64 a, i64 b) { return -order(b, a); }

inline i32 bit_count(u32 x) { return popcount(x); }
inline i32 bit_count(u64 x) { return popcount(u32(x)) + popcount(u32(x >> 32)); }
inline i32 bit_length(u32 x) { return bit_width(x); }
inline i32 bit_length(u64 x) { return x >> 32 ? 32 + bit_width(u32(x >> 32)) : bit_width(u32(x)); }

// What is beyond the range gives 0, on every device.
inline i64 to_i64(float x) { return i64(math::abs(x) < 0x1p63f ? x : 0); }

template <int count>
void add_if(Bits<count>& set, i32 member, bool condition) {
  set.words[member / 32] |= u32(condition) << member % 32;
}

// A set that is read and written as an array of bools.
struct Bools {
  u32* words;

  struct Item {
    u32 &word, bit;

    operator bool() const { return word & bit; }
    void operator=(bool value) { word = value ? word | bit : word & ~bit; }
    void operator=(const Item& other) { *this = bool(other); }
  };

  Item operator[](u32 i) const { return {words[i / 32], 1u << i % 32}; }
};

template <int count>
Bools as_bools(Bits<count>& set) {
  return {set.words};
}

inline bool are_bools(const void* bytes, int count) {
  u8 seen = 0;
  for (int i = 0; i < count; ++i) seen |= static_cast<const u8*>(bytes)[i];
  return seen <= 1;
}

// What a function returns after it has raised.
struct Failed {
  template <class Reward>
  operator Result<Reward>() const {
    return {{}, true};
  }
  template <int count>
  operator Tensor<float, count>() const {
    return {};
  }
};

}  // namespace vecsim::py
