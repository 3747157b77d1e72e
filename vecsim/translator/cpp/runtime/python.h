// What a header that was translated from Python builds on. The translator has made sure that no signed
// integer overflows in these, that no divisor is 0, and that no count is negative.
#pragma once
#include "games/kit/bits.h"
#include "games/kit/draws.h"
#include "games/kit/tensor.h"
#include "kernels/rules/errors.h"
#include "kernels/rules/traits.h"
#include "kernels/rules/translated.h"

// Put before a loop that is to stay one. NVRTC would write out any of constant length, and take minutes over
// it.
#ifdef __CUDACC__
#define ROLLED(at_a_time) UNROLL_BY(at_a_time)
#define NOINLINE __noinline__
#else
#define ROLLED(at_a_time)
#define NOINLINE __attribute__((noinline))
#endif

#define ALIGNED __attribute__((aligned(16)))

namespace vecsim::py {

template <class Value>
Value& aligned(void* place) {
  return *static_cast<Value*>(__builtin_assume_aligned(place, alignof(Value)));
}

// Arrays of bytes are filled and copied in pieces, since a GPU's `memcpy` goes byte by byte, and a CPU's is
// the oldest and slowest in a library that is linked with no C library.
template <int size, int alignment = 1>
struct alignas(alignment) Piece {
  u8 bytes[size];
};

// Calls `visit(start, piece)`, with a piece of the size and alignment that it may use there.
template <int count, int alignment, class Visit>
void each_piece(Visit visit) {
#ifdef __CUDACC__
  constexpr int size = larger(4, alignment);
  UNROLL_BY(count <= 1024 ? 256 : 8)
#else
  constexpr int size = 32;
#endif
  for (int start = 0; start + size <= count; start += size) {
    visit(start, Piece<size, alignment>{});
#ifndef __CUDACC__
    asm("" : "+r"(start));  // or the compiler would join the pieces again
#endif
  }
  constexpr int rest = count % size;
  if constexpr (rest > 0) visit(count - rest, Piece<rest, smaller(alignment, rest & -rest)>{});
}

// An alignment of 1 leaves it to the compiler, which sees that of a thread's own arrays.
template <int count, int to_alignment, int from_alignment, class Byte>
void copy(Byte* to, const void* from) {
  each_piece<count, larger(to_alignment, from_alignment)>([&](int start, auto piece) {
    using Part = decltype(piece);
    const u8* source = static_cast<const u8*>(from) + start;
    if constexpr (to_alignment == 1 && from_alignment == 1)
      return copy_bytes(to + start, source, sizeof piece);
    if constexpr (from_alignment >= alignof(Part)) {
      piece = *reinterpret_cast<const Part*>(source);
    } else {
      copy_bytes(&piece, source, sizeof piece);
    }
    if constexpr (to_alignment >= alignof(Part)) {
      *reinterpret_cast<Part*>(to + start) = piece;
    } else {
      copy_bytes(to + start, &piece, sizeof piece);
    }
  });
}

template <int count, int alignment, class Byte>
void fill(Byte* to, i32 value) {
  u32 word = u8(Byte(value)) * 0x01010101u;
#ifdef __CUDACC__
  asm("mov.b32 %0, %0;" : "+r"(word));  // or the compiler would see a `memset`
#endif
  const u32 words[8] = {word, word, word, word, word, word, word, word};
  each_piece<count, alignment>([&](int start, auto piece) {
    if constexpr (alignment == 1) return copy_bytes(to + start, words, sizeof piece);
    copy_bytes(&piece, words, sizeof piece);
    *reinterpret_cast<decltype(piece)*>(to + start) = piece;
  });
}

// A CPU rewrites the whole pixel, since only a loop that does so can be vectorised.
template <int channel, int channels, class Byte>
void set_channel(Byte* picture, i32 pixel, i32 value) {
#ifdef __CUDACC__
  picture[pixel * channels + channel] = value;
#else
  using Pixel = engine::Either<channels == 2, u16, engine::Either<channels == 4, u32, u64> >;
  Pixel all;
  copy_bytes(&all, picture + pixel * channels, channels);
  all = (all & ~(Pixel(255) << 8 * channel)) | Pixel(u8(value)) << 8 * channel;
  copy_bytes(picture + pixel * channels, &all, channels);
#endif
}

template <class Integer>
Integer absolute(Integer a) {
  return a < 0 ? -a : a;
}

template <class Integer>
Integer modulo(Integer a, Integer b) {
  Integer rest = b < 0 && b == Integer(-1) ? 0 : a % b;  // With -1, the lowest integer would trap on a CPU.
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class Integer>
Integer floor_divide(Integer a, Integer b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

template <class Integer>
Integer shift_left(Integer a, i32 count) {
  return count < 8 * sizeof a ? a << count : 0;
}

template <class Integer>
Integer shift_right(Integer a, i32 count) {
  return count < 8 * sizeof a ? a >> count : -(a < 0);
}

// The base is unsigned, and wraps.
template <class Integer, class Count>
Integer power(Integer base, Count exponent) {
  Integer result(1);
  for (; exponent != Count(0); exponent = shift_right(exponent, 1), base = base * base)
    if ((exponent & Count(1)) != Count(0)) result = result * base;
  return result;
}

template <class Integer>
Integer from_front(Integer index, Integer length) {
  return index < 0 ? index + length : index;
}

// NVRTC 13.2 takes `array[8 - 3 * i]`, where it knows that `i` is not negative, to lie at 8 or beyond, and
// drops the stores before that. It does not take an unsigned index apart.
template <class Integer>
auto at(Integer index) {
#ifdef __CUDACC__
  return u32(index);
#else
  return index;
#endif
}

// NVRTC 13.2 makes `x < 0 ? x : 0` a minimum, which gives -0.0 for that, unless it is kept from seeing that
// what is compared is what is chosen. The move is gone from the machine code.
inline float compared(float x) {
#ifdef __CUDACC__
  asm("mov.f32 %0, %0;" : "+f"(x));
#endif
  return x;
}

inline double compared(double x) {
#ifdef __CUDACC__
  asm("mov.f64 %0, %0;" : "+d"(x));
#endif
  return x;
}

// Against a literal zero, the number next to it does the same, and unlike the move it allows speculation.
#ifdef __CUDACC__
inline bool below_zero(float x) { return x <= -0x1p-149f; }
inline bool below_zero(double x) { return x <= -0x1p-1074; }
inline bool up_to_zero(float x) { return x < 0x1p-149f; }
inline bool up_to_zero(double x) { return x < 0x1p-1074; }
#else
inline bool below_zero(float x) { return x < 0; }
inline bool below_zero(double x) { return x < 0; }
inline bool up_to_zero(float x) { return x <= 0; }
inline bool up_to_zero(double x) { return x <= 0; }
#endif

// GCC 12 rewrites `0.0 - double(n)` as `-double(n)`, which is -0.0 for 0, but only where it sees a literal.
template <class Float>
Float unfolded(Float zero) {
  return zero;
}

inline i32 bit_count(u32 x) { return popcount(x); }
inline i32 bit_count(u64 x) { return popcount(u32(x)) + popcount(u32(x >> 32)); }
inline i32 bit_length(u32 x) {
#ifdef __CUDACC__  // Rules mostly take one away again, which the compiler cannot fold into `bit_width`.
  i32 highest;
  asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(x));
  return highest + 1;
#else
  return bit_width(x);
#endif
}
inline i32 bit_length(u64 x) { return x >> 32 ? 32 + bit_width(u32(x >> 32)) : bit_width(u32(x)); }

// Floats

inline float absolute(float x) { return magnitude(x); }
#ifdef __CUDACC__
inline double absolute(double x) { return fabs(x); }
#else
inline double absolute(double x) { return __builtin_fabs(x); }
#endif

template <class Real>
bool isnan(Real x) {
  return x != x;
}
template <class Real>
bool isinf(Real x) {
  return absolute(x) == math::infinity;
}
template <class Real>
bool isfinite(Real x) {
  return absolute(x) < math::infinity;
}

// The value, unless rounding has taken it to the end of a range that leaves its end out.
template <class Real>
Real below_end(Real value, Real end) {
  using Bits = engine::Either<sizeof(Real) == 8, u64, u32>;
  Bits word = engine::bits_as<Bits>(end > 0 ? end : -absolute(end));
  return smaller(value, engine::bits_as<Real>(end > 0 ? word - 1 : word + 1));
}

// A float32 sum rounds up to the divisor far more often than Python's double would.
inline float modulo(float a, float b) {
  float rest = math::mod(a, b);
  return b > 0 ? below_end(rest, b) : -below_end(-rest, -b);
}

// It agrees with `math::mod`, where the floor of a rounded quotient would not.
inline float floor_divide(float a, float b) {
  return b == 0 ? a / b : math::round((a - math::mod(a, b)) / b);
}

// What is beyond the range gives 0, on every device.
template <class Real>
i64 to_i64(Real x) {
  return i64(x >= -0x1p63f && x < 0x1p63f ? x : 0);
}
template <class Real>
u64 to_u64(Real x) {
  return x >= 0x1p63f && x < 0x1p64f ? u64(x) : u64(to_i64(x));
}

// One part of a row of bytes, as an array of its own type.
template <class Value>
struct Part {
  char* bytes;

  struct Item {
    char* bytes;

    operator Value() const {
      return engine::bits_as<Value>(*reinterpret_cast<Tensor<char, sizeof(Value)>*>(bytes));
    }
    void operator=(Value value) {
      copy_bytes(__builtin_assume_aligned(bytes, sizeof value), &value, sizeof value);
    }
  };

  Part(const void* row, u32 start) : bytes(static_cast<char*>(const_cast<void*>(row)) + start) {}
  Item operator[](u32 i) const { return {bytes + i * sizeof(Value)}; }
};

// Sets of actions

// A set whose bits are stored as an array of bools would be. It starts empty, so a store only ever adds.
struct Additions {
  u32* words;

  struct Item {
    u32 &word, place;

    void operator=(bool value) { word |= u32(value) << place; }
  };

  Item operator[](u32 i) const { return {words[i / 32], i % 32}; }
};

// A set that is read and written as an array of bools.
struct Bools {
  u32* words;
  bool is_long;

  struct Item {
    u32 &word, bit;

    operator bool() const { return word & bit; }
    void operator=(bool value) { word = value ? word | bit : word & ~bit; }
    void operator=(const Item& other) { *this = bool(other); }
  };

  Item operator[](u32 i) const { return {words[is_long ? i / 32 : 0], 1u << i % 32}; }
};

// The same for two words, which a computed index would move out of registers.
struct FewBools {
  u32 &low, &high;

  struct Item {
    u32 &low, &high;
    u64 bit;

    operator bool() const { return (u64(high) << 32 | low) & bit; }
    void operator=(bool value) {
      u64 bits = value ? bit : 0;
      low = (low & ~u32(bit)) | u32(bits), high = (high & ~u32(bit >> 32)) | u32(bits >> 32);
    }
    void operator=(const Item& other) { *this = bool(other); }
  };

  Item operator[](u32 i) const { return {low, high, u64(1) << i % 64}; }
};

template <int count>
Additions adding(Bits<count>& set) {
  return {set.words};
}

template <int count>
auto as_bools(Bits<count>& set) {
  if constexpr (Bits<count>::word_count == 2)
    return FewBools{set.words[0], set.words[1]};
  else
    return Bools{set.words, Bits<count>::word_count > 1};
}

inline bool are_bools(const void* bytes, int count) {
  u8 seen = 0;
  for (int i = 0; i < count; ++i) seen |= static_cast<const u8*>(bytes)[i];
  return seen <= 1;
}

}  // namespace vecsim::py
