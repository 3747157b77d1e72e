// Integer types, and the few operations that NVRTC and host compilers spell differently.
// NVRTC has no standard library, so no header of ours includes one.
#pragma once

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

constexpr i32 largest_i32 = 0x7fffffff;

template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

// The bits of `a` where `mask` is set, and of `b` elsewhere.
constexpr u32 blend(u32 mask, u32 a, u32 b) { return (a & mask) | (b & ~mask); }

struct alignas(8) FloatPair {
  float first, second;
};

#define VECSIM_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__

// Put before a short loop over an array: with constant indices, the array stays in registers.
#define UNROLL _Pragma("unroll")
#define UNROLL_BY(count) VECSIM_PRAGMA(unroll(count))

inline int popcount(u32 x) { return __popc(x); }
inline int lowest_bit(u32 x) { return __ffs(x) - 1; }
inline int bit_width(u32 x) { return 32 - __clz(x); }
// Bit i, or zero for any i from 32 up.
inline u32 bit_or_none(u32 i) { return __funnelshift_lc(0, 1, i); }
// Shifts `high` up by 1 to 31 bits, and the top of `low` in behind it.
inline u32 shifted_in(u32 high, u32 low, int bits) { return __funnelshift_l(low, high, bits); }
// NVRTC would make two instructions of `blend`, one for the mask and one for its complement.
inline u32 blend_by_constant(u32 mask, u32 a, u32 b) {
  asm("lop3.b32 %0, %1, %0, %2, 0xca;" : "+r"(a) : "r"(mask), "r"(b));
  return a;
}
inline float magnitude(float x) { return fabsf(x); }
inline float square_root(float x) { return __fsqrt_rn(x); }  // correctly rounded, as on a CPU
inline void copy_bytes(void* to, const void* from, u64 size) { memcpy(to, from, size); }

// Bytes a0 b0 a2 b2, and a1 b1 a3 b3, from the least significant.
inline u32 even_bytes(u32 a, u32 b) { return __byte_perm(a, b, 0x6240); }
inline u32 odd_bytes(u32 a, u32 b) { return __byte_perm(a, b, 0x7351); }
// Bytes a0 a1 b0 b1, and a2 a3 b2 b3.
inline u32 low_halves(u32 a, u32 b) { return __byte_perm(a, b, 0x5410); }
inline u32 high_halves(u32 a, u32 b) { return __byte_perm(a, b, 0x7632); }
inline u32 reversed_bytes(u32 x) { return __byte_perm(x, 0, 0x0123); }

// Sets the low seven bits of each byte to its top bit. What the top bit becomes is unspecified.
inline u32 spread_top_bits(u32 x) {
  asm("prmt.b32 %0, %0, 0, 0xba98;" : "+r"(x));
  return x;
}

// For memory that other games write meanwhile. These bypass L1, which is not coherent.
inline float racing_load(const float* from) { return __ldcg(from); }
// This one may be stale, and is faster where many games read the same place.
inline float cached_load(const float* from) { return __ldca(from); }
// Where many games write the same place, exchanges get through L2 much faster than stores.
inline void racing_store(float* to, float value) { atomicExch(to, value); }
inline FloatPair racing_load(const FloatPair* from) {
  float2 pair = __ldcg(reinterpret_cast<const float2*>(from));
  return {pair.x, pair.y};
}
inline void racing_store(FloatPair* to, FloatPair pair) {
  atomicExch(reinterpret_cast<u64*>(to),
             u64(__float_as_uint(pair.second)) << 32 | __float_as_uint(pair.first));
}

#else

// A loop over games is vectorised only if every call in it is inlined. GCC's `flatten` on the loop's
// function does that at any depth; Clang's reaches one level, so there we mark every function.
#if defined(VECSIM_AUDIT) || !defined(__OPTIMIZE__)
#define END_OF_UNIT
#define UNROLL
#define UNROLL_BY(count)
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#define END_OF_UNIT _Pragma("clang attribute pop")
#define UNROLL _Pragma("unroll")
#define UNROLL_BY(count) VECSIM_PRAGMA(clang loop unroll_count(count))
#else
#define END_OF_UNIT
#define UNROLL _Pragma("GCC unroll 64")
#define UNROLL_BY(count) VECSIM_PRAGMA(GCC unroll count)
#endif

inline int popcount(u32 x) { return __builtin_popcount(x); }
inline int lowest_bit(u32 x) { return __builtin_ctz(x); }
inline int bit_width(u32 x) { return x ? 32 - __builtin_clz(x) : 0; }
inline u32 bit_or_none(u32 i) { return i < 32 ? 1u << i : 0; }
inline u32 shifted_in(u32 high, u32 low, int bits) { return high << bits | low >> (32 - bits); }
inline u32 blend_by_constant(u32 mask, u32 a, u32 b) { return blend(mask, a, b); }
inline float magnitude(float x) { return __builtin_fabsf(x); }
inline float square_root(float x) { return __builtin_sqrtf(x); }
inline void copy_bytes(void* to, const void* from, u64 size) { __builtin_memcpy(to, from, size); }

inline u32 even_bytes(u32 a, u32 b) { return blend(0x00ff00ff, a, b << 8); }
inline u32 odd_bytes(u32 a, u32 b) { return blend(0x00ff00ff, a >> 8, b); }
inline u32 low_halves(u32 a, u32 b) { return blend(0xffff, a, b << 16); }
inline u32 high_halves(u32 a, u32 b) { return blend(0xffff, a >> 16, b); }
inline u32 reversed_bytes(u32 x) { return __builtin_bswap32(x); }

inline u32 spread_top_bits(u32 x) {
  u32 top = x & 0x80808080;
  return top - (top >> 7);
}

template <class T>
T racing_load(const T* from) {
  T value;
  __atomic_load(from, &value, __ATOMIC_RELAXED);
  return value;
}
inline float cached_load(const float* from) { return racing_load(from); }
template <class T>
void racing_store(T* to, T value) {
  __atomic_store(to, &value, __ATOMIC_RELAXED);
}

#endif

namespace vecsim {

#ifdef __CUDACC__
inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
#else
inline void prefetch(const void* address) { __builtin_prefetch(address); }
#endif

// Returns the pair as it was. Where that is one request, it spares L2 the load.
inline FloatPair racing_add(FloatPair* to, FloatPair step) {
  FloatPair before;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("atom.global.add.v2.f32 {%0, %1}, [%2], {%3, %4};"
               : "=f"(before.first), "=f"(before.second)
               : "l"(to), "f"(step.first), "f"(step.second));
#else
  before = racing_load(to);
  racing_store(to, {before.first + step.first, before.second + step.second});
#endif
  return before;
}

// Calls `visit(i)` for each i below `count`. It unrolls no more than `most`, since an array that is too long
// for the registers gains only compile time from that.
template <int count, int most = 32, class Visit>
constexpr void each_index(Visit visit) {
#ifdef __clang__
  // Clang inlines before it unrolls, and takes seconds over the thousands of short loops that a game on a
  // large bitboard makes. With two words it is quick anyway, and makes faster code of the loop.
  if constexpr (count == 3 || count == 4) {
    visit(0), visit(1), visit(2);
    if constexpr (count == 4) visit(3);
    return;
  }
#endif
  if constexpr (count <= most) {
    UNROLL
    for (int i = 0; i < count; ++i) visit(i);
  } else {
#ifdef __CUDACC__
    UNROLL_BY(4)
#endif
    for (int i = 0; i < count; ++i) visit(i);
  }
}

}  // namespace vecsim
