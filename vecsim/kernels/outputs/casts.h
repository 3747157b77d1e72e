// The type in which the arrays show a board's values, and the casts to it.
#pragma once
#include "kernels/turn/slot.h"

struct Float16 {
  u16 bits;
};

struct Bfloat16 {
  u16 bits;
};

using Shown = SHOWN_TYPE;

// Types of one byte agree on every value that both can hold.
constexpr bool needs_cast =
    !is_same<Shown, BoardShape::Value> && sizeof(Shown) * sizeof(BoardShape::Value) > 1;

inline u32 bits_of_float(float value) {
  u32 bits;
  copy_bytes(&bits, &value, 4);
  return bits;
}

// Drops the lowest bits. A tie goes to the even number.
template <int dropped>
u32 rounded_off(u32 bits) {
  return (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

constexpr u16 short_nan = 0x7fff;  // of both types, as a GPU makes it

inline Bfloat16 to_bfloat16(float value) {
  return {value == value ? u16(rounded_off<16>(bits_of_float(value))) : short_nan};
}

inline Float16 to_float16(float value) {
#ifdef __CUDACC__
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return {bits};
#else
  float size = magnitude(value);
  u32 normal = smaller(rounded_off<13>(bits_of_float(size) - ((127 - 15) << 23)), 0x7c00u);
  // Floats next to a half lie as far apart as subnormal results do, so the sum does the rounding.
  u32 subnormal = bits_of_float(size + 0.5f) - bits_of_float(0.5f);
  u32 sign = bits_of_float(value) >> 31 << 15;
  return {value == value ? u16(sign | (size < 0x1p-14f ? subnormal : normal)) : short_nan};
#endif
}

template <class To = Shown, class From>
To cast(From value) {
  if constexpr (is_same<To, Float16>)
    return to_float16(value);
  else if constexpr (is_same<To, Bfloat16> && sizeof(From) == 1)  // which is exact
    return {u16(bits_of_float(value) >> 16)};
  else if constexpr (is_same<To, Bfloat16>)
    return to_bfloat16(value);
  else
    return To(value);
}

// As many values as the widest store takes.
constexpr u32 unit_values = 16 / sizeof(Shown);
using ShownUnit = Tensor<u32, 4>;

// A byte for each of the lowest four bits.
inline u32 as_bytes(u32 bits) { return (bits & 15) * 0x00204081 & 0x01010101; }

// A 0 or a 1 for each of the lowest bits.
inline ShownUnit as_values(u32 bits) {
  constexpr u32 one = is_same<Shown, float>      ? 0x3f800000
                      : is_same<Shown, Bfloat16> ? 0x3f80
                      : is_same<Shown, Float16>  ? 0x3c00
                                                 : 1;
  u32 pairs = (bits & 255) * 0x8001;  // bits 2w and 2w + 1 now stand 16 apart
  ShownUnit unit;
  each_index<4>([&](int w) {
    if (sizeof(Shown) == 1)
      unit.values[w] = as_bytes(bits >> 4 * w);
    else if (sizeof(Shown) == 4)
      unit.values[w] = (bits >> w & 1) * one;
    else if (one == 1)
      unit.values[w] = pairs >> 2 * w & 0x10001;
    else  // a float's lowest bits are zeros, which saves the shift
      unit.values[w] = (pairs & 0x10001 << 2 * w) * (one >> 2 * w);
  });
  return unit;
}
