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
inline u64 warp_wide_sum(u64 x) {
  return i64(i32(warp_sum(u32(x >> 16)))) * 0x10000 + warp_sum(u32(x) & 0xffff);
}

inline u64 warp_wide_max(u64 x) {
  u32 high = warp_max(u32(x >> 32));
  return u64(high) << 32 | warp_max(x >> 32 == high ? u32(x) : 0);
}

inline void add_atomically(Row& row, u32 which, u64 value) {
  if (value)
    which < field::best ? atomicAdd(row.fields + which, value) : atomicMax(row.fields + which, value);
}

// Collects a warp's reports and adds them to the block's rows in shared memory. All lanes make each call.
//
// In a long game a report comes from one lane in a few steps, and adding it at once would keep the other 31
// idle for 160 instructions. So reports queue up until there is one for nearly every lane.
class WarpTally {
 public:
  struct alignas(16) Entry {
    u32 step_and_events, game;
    i32 score, turns;
  };

  WarpTally(Row* block_rows, Entry* queue) : rows_(block_rows), queue_(queue) {}

  void add(u32 step, const Report& report) {
    if (!STATISTICS) return;
    bool has_news = report.events & (ended | illegal);
    u32 reporters = __ballot_sync(whole_warp, has_news);
    if (queued_ + __popc(reporters) > warp_size) flush();
    u32 place = queued_ + __popc(reporters & ((1u << lane_in_warp()) - 1));
    if (has_news) queue_[place] = {step << 8 | report.events, report.game, report.score, report.turns};
    queued_ += __popc(reporters);
  }

  void flush() {
    if (queued_ == 0) return;
    __syncwarp();
    bool adds = lane_in_warp() < queued_;
    Entry entry = adds ? queue_[lane_in_warp()] : Entry{};
    __syncwarp();
    u32 step = entry.step_and_events >> 8;
    Row row = Row::of({entry.step_and_events, entry.game, entry.score, entry.turns});
    queued_ = 0;
    u32 first_step = __shfl_sync(whole_warp, step, 0);
    if (__all_sync(whole_warp, !adds || step == first_step)) {
      combine_and_add(rows_[first_step], row);
    } else {
      UNROLL
      for (int which = 0; which < field::number; ++which)
        add_atomically(rows_[step], which, row.fields[which]);
    }
  }

 private:
  // Atomics on one row would have to take turns. So the warp combines, and then a lane adds each field.
  static void combine_and_add(Row& target, const Row& row) {
    u64 mine = 0;
    UNROLL
    for (int which = 0; which < field::number; ++which) {
      u64 value = row.fields[which];
      bool is_flag = which == field::count || which == field::truncated || which == field::illegal;
      value = is_flag ? warp_sum(value) : which < field::best ? warp_wide_sum(value) : warp_wide_max(value);
      if (which == lane_in_warp()) mine = value;
    }
    add_atomically(target, lane_in_warp(), mine);
  }

  Row* rows_;
  Entry* queue_;
  u32 queued_ = 0;
};

// The frame of every kernel that records `steps` rows; all threads of the grid call it.
// Block 0 keeps the books. The others call `work(tally, block, blocks)`, numbered among
// themselves, and then add what it tallied to the ring.
template <int max_steps, int max_threads, class Work>
void with_history(const History& history, u32 steps, Work work) {
  if (blockIdx.x == 0) {
    if (!STATISTICS) return;
    history.tidy(steps, threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0) history.advance(steps);
    return;
  }
  u32 block = blockIdx.x - 1, blocks = gridDim.x - 1;
  __shared__ Row rows[max_steps];
  __shared__ WarpTally::Entry queues[max_threads];
  __shared__ u64 now;
  u64 clock = 0;
  if (STATISTICS) {
    for (u32 t = threadIdx.x; t < steps; t += blockDim.x) rows[t] = {};
    __syncthreads();
    if (threadIdx.x == 0) clock = history.ledger->clocks[block];  // not needed yet, so nothing waits for it
  }
  WarpTally tally(rows, queues + (threadIdx.x - lane_in_warp()));
  work(tally, block, blocks);
  if (!STATISTICS) return;
  tally.flush();
  if (threadIdx.x == 0) now = clock;
  __syncthreads();

  // A thread per field: neighbouring atomics travel together.
  for (u32 i = threadIdx.x; i < steps * field::number; i += blockDim.x) {
    u32 t = i / field::number, which = i % field::number;
    if (u64 value = rows[t].fields[which]) add_atomically(history.row(now + t), which, value);
  }
  // The next launch may have more blocks, so every clock is wound, each by the one block that could read it.
  for (u32 i = block + threadIdx.x * blocks; i < history.clocks; i += blockDim.x * blocks)
    history.ledger->clocks[i] = now + steps;
}
