// The reduction on the GPU: from thread to warp, from warp to the block's rows, from block to the ring.
#pragma once
#include "engine/kernels/history.h"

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
inline u64 warp_wide_sum(u64 x) { return i64(i32(warp_sum(u32(x >> 16)))) * 0x10000 + warp_sum(u32(x) & 0xffff); }

inline u64 warp_wide_max(u64 x) {
  u32 high = warp_max(u32(x >> 32));
  return u64(high) << 32 | warp_max(x >> 32 == high ? u32(x) : 0);
}

// Adds the reports of a warp to a row in shared memory. All lanes call it.
inline void warp_tally(Row& block_row, const Report& report) {
  if (!STATISTICS) return;
  // Counts stay below 2^31, so the fast 32-bit atomic on their low half will do.
  auto count = [&](int which, u32 event) {
    u32 voters = __ballot_sync(whole_warp, report.events & event);
    if (voters && lane_in_warp() == 0) atomicAdd(reinterpret_cast<u32*>(block_row.fields + which), __popc(voters));
    return voters;
  };
  count(field::illegal, illegal);
  u32 finishers = count(field::count, ended);
  if (!finishers) return;
  count(field::truncated, truncated);

  constexpr int sums[] = {field::sum, field::turns, field::squares_low, field::squares_high};
  constexpr int extremes[] = {field::best, field::worst};
  Row row = Row::of(report);
  if (finishers & (finishers - 1)) {  // in long games a finisher is usually alone, with nothing to combine
    UNROLL
    for (int which : sums) row.fields[which] = warp_wide_sum(row.fields[which]);
    UNROLL
    for (int which : extremes) row.fields[which] = warp_wide_max(row.fields[which]);
  }
  if (lane_in_warp() != lowest_bit(finishers)) return;
  UNROLL
  for (int which : sums)
    if (row.fields[which]) atomicAdd(block_row.fields + which, row.fields[which]);
  UNROLL
  for (int which : extremes) atomicMax(block_row.fields + which, row.fields[which]);
}

// The frame of every kernel that records `steps` rows; all threads of the grid call it.
// Block 0 keeps the books. The others call `work(rows, warp, warps)`, where `warp` counts through those
// blocks, and then add what it tallied to the ring.
template <int max_steps, class Work>
void with_history(const History& history, u32 steps, Work work) {
  if (blockIdx.x == 0) {
    if (!STATISTICS) return;
    history.tidy(steps, threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0) history.advance(steps);
    return;
  }
  u32 block = blockIdx.x - 1, blocks = gridDim.x - 1, block_warps = blockDim.x / warp_size;
  __shared__ Row rows[max_steps];
  __shared__ u64 now;
  if (STATISTICS) {
    for (u32 t = threadIdx.x; t < steps; t += blockDim.x) rows[t] = {};
    __syncthreads();
    if (threadIdx.x == 0) now = history.ledger->clocks[block];
  }
  work(rows, block * block_warps + threadIdx.x / warp_size, blocks * block_warps);
  if (!STATISTICS) return;
  __syncthreads();

  // A thread per field: neighbouring atomics travel together.
  for (u32 i = threadIdx.x; i < steps * field::number; i += blockDim.x) {
    u32 t = i / field::number, which = i % field::number;
    if (u64 value = rows[t].fields[which]) {
      u64* target = history.row(now + t).fields + which;
      which < field::best ? atomicAdd(target, value) : atomicMax(target, value);
    }
  }
  // The next launch may have more blocks, so every clock is wound, each by the one block that could read it.
  for (u32 i = block + threadIdx.x * blocks; i < MAX_BLOCKS; i += blockDim.x * blocks)
    history.ledger->clocks[i] = now + steps;
}
