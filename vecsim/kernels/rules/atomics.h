// Atomic operations on the device's memory, with no ordering. Two return the value that was there.
#pragma once
#include "games/kit/portable.h"

namespace vecsim::engine {

#ifdef __CUDACC__
inline u64 atomic_add(u64* target, u64 value) { return atomicAdd(target, value); }
inline u64 atomic_max(u64* target, u64 value) { return atomicMax(target, value); }
inline void set_word(u32* word, u32 value) { *static_cast<volatile u32*>(word) = value; }
#else
inline u64 atomic_add(u64* target, u64 value) { return __atomic_fetch_add(target, value, __ATOMIC_RELAXED); }
inline u64 atomic_max(u64* target, u64 value) {
  u64 seen = 0;
  while (seen < value &&
         !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return seen;
}
inline void set_word(u32* word, u32 value) { racing_store(word, value); }
#endif

}  // namespace vecsim::engine
