// A caller's one-dimensional array, read in place.
#pragma once
#include "kernels/rules/traits.h"

enum class NumberKind : u64 { as_unsigned, as_signed, as_float, as_bfloat };

inline float from_half(u32 bits) {
  u32 shifted = (bits & 0x7fff) << 13, special = (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
  u32 size = bits_as<u32>(bits_as<float>(shifted) * 0x1p112f);  // moves the exponent's bias from 15 to 127
  return bits_as<float>(size | special | bits >> 15 << 31);
}

// An unsigned integer from 2^63 up becomes the largest i64.
inline i64 whole_of(u64 bits, u32 width, NumberKind kind) {
  u32 spare = 64 - 8 * width;
  return kind == NumberKind::as_signed ? i64(bits << spare) >> spare : smaller<u64>(bits, ~0ull >> 1);
}

template <class Float>
Float float_of(u64 bits, u32 width, NumberKind kind) {
  if (kind == NumberKind::as_float)
    return width == 4   ? bits_as<float>(u32(bits))
           : width == 2 ? from_half(bits)
                        : Float(bits_as<double>(bits));
  return kind == NumberKind::as_bfloat ? bits_as<float>(u32(bits << 16)) : Float(whole_of(bits, width, kind));
}

struct Integers {
  char* data;
  i64 stride;   // in bytes
  u32 width;    // likewise
  u32 largest;  // of the type's values, or of i32's

  template <class T>
  T& at(u32 i) const {
    return *reinterpret_cast<T*>(data + i * stride);
  }

  // Reading is split in two, so that a GPU thread can start other loads before it waits for this one.
  u64 bits_at(u32 i) const {
    return width == 4 ? at<u32>(i) : width == 8 ? at<u64>(i) : width == 2 ? at<u16>(i) : at<u8>(i);
  }

  // Calls `use` with a zero of an unsigned type as wide as the values, so that a loop asks only once.
  template <class Use>
  void with_width(Use use) const {
    width == 1 ? use(u8{}) : width == 2 ? use(u16{}) : width == 4 ? use(u32{}) : use(u64{});
  }

  u64 most_bits(u64 first, u64 stop) const {
    u64 result = 0;
    with_width([&](auto most) {
      const auto* values = reinterpret_cast<const decltype(most)*>(data);
      if (stride == sizeof most)
        for (u64 i = first; i < stop; ++i) most = larger(most, values[i]);
      else
        for (u64 i = first; i < stop; ++i) most = larger(most, at<decltype(most)>(i));
      result = most;
    });
    return result;
  }

  // Negative and huge values become the largest u32, which is no game's action.
  u32 action_of(u64 bits) const { return bits > largest ? ~0u : u32(bits); }
};
