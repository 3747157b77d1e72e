// Sums and maxima over a warp.
#pragma once
#include "games/kit/portable.h"

constexpr u32 warp_size = 32, whole_warp = 0xffffffff;

inline u32 lane_in_warp() { return threadIdx.x % warp_size; }

// All lanes call these, and all get the result.
#if __CUDA_ARCH__ >= 800
inline u32 warp_sum(u32 x) { return __reduce_add_sync(whole_warp, x); }
inline u32 warp_max(u32 x) { return __reduce_max_sync(whole_warp, x); }
#else
inline u32 warp_sum(u32 x) {
  for (int distance = 16; distance > 0; distance /= 2) x += __shfl_xor_sync(whole_warp, x, distance);
  return x;
}
inline u32 warp_max(u32 x) {
  for (int distance = 16; distance > 0; distance /= 2) x = max(x, __shfl_xor_sync(whole_warp, x, distance));
  return x;
}
#endif

// For values of up to 32 bits and a sign. Halves of them cannot overflow the hardware's 32-bit sum.
inline u64 warp_wide_sum(u64 x) {
  return i64(i32(warp_sum(u32(x >> 16)))) * 0x10000 + warp_sum(u32(x) & 0xffff);
}

inline u64 warp_wide_max(u64 x) {
  u32 high = warp_max(u32(x >> 32));
  return u64(high) << 32 | warp_max(x >> 32 == high ? u32(x) : 0);
}
