// The reduction on the GPU: from thread to warp, from warp to the block's rows, from block to the ring.
#pragma once
#include "kernels/cuda/history/tally.h"

// The work of block 0, beside that of the others.
inline void update_head(const History& history, u32 steps, u32 blocks) {
  u64 now = history.head->steps;
  Tributary* full = history.tributaries_of(now - 1);
  Row& last = history.row(now - 1);
  UNROLL_BY(1)
  for (u32 i = threadIdx.x; i < history.tributary_count * field::number; i += blockDim.x)
    if (u64& value = full[i / field::number].fields[i % field::number])
      add_atomically(last, i % field::number, value), value = 0;
  history.tidy(steps, threadIdx.x, blockDim.x);
  // The next launch may have more blocks, so the clocks that this one leaves alone are wound too.
  UNROLL_BY(1)
  for (u32 i = blocks + threadIdx.x; i < history.clocks; i += blockDim.x)
    history.head->clocks[i] = now + steps;
  __syncthreads();
  if (threadIdx.x == 0) history.advance(now, steps);
}

// The frame of every kernel that records `steps` rows; all threads of the grid call it.
// Block 0 updates the head. The others call `work(tally, block, blocks)`, numbered among
// themselves, and then add what it tallied to the ring. The tally must have been flushed.
// Without `is_kept` it only numbers the blocks.
template <class Tally, bool is_kept = true, class Work>
void with_history(const History& history, u32 steps, Work work) {
  u32 block = blockIdx.x - 1, blocks = gridDim.x - 1;
  if (blockIdx.x == 0) return is_kept ? update_head(history, steps, blocks) : void();
  __shared__ Row rows[Tally::max_steps];
  __shared__ u64 now;
  u64 clock = 0;
  if (is_kept) {
    for (u32 t = threadIdx.x; t < steps; t += blockDim.x) rows[t] = {};
    __syncthreads();
    if (threadIdx.x < warp_size) clock = history.head->clocks[block];  // nothing waits for it yet
  }
  Tally tally(rows);
  work(tally, block, blocks);
  if (!is_kept) return;
  if (threadIdx.x == 0) now = clock;
  __syncthreads();

  // A thread per field: neighbouring atomics travel together.
  for (u32 i = threadIdx.x; i < steps * field::number; i += blockDim.x) {
    u32 t = i / field::number, which = i % field::number;
    if (u64 value = rows[t].fields[which]) add_atomically(history.row(now + t), which, value);
  }
  if (threadIdx.x == 0) history.head->clocks[block] = now + steps;
}

// The tally of a warp that mostly has one report or none. All lanes make each call. Only a launch of one step
// has tributaries.
template <bool is_one_step>
struct WarpTally {
  const History& history;
  u64 now;

  void add(u32 step, const Report& report) const {
    bool has_news = report.events & (ended | illegal);
    u32 warp = (blockIdx.x * blockDim.x + threadIdx.x) / warp_size, count = history.tributary_count;
    Row& row = is_one_step && count ? history.tributaries_of(now)[warp & count - 1] : history.row(now + step);
    if (__popc(__ballot_sync(whole_warp, has_news)) > 1)
      combine_and_add(row, report);
    else if (has_news)
      merge_atomically(row, Row::of(report));
  }
};

// This frame is like the other, but has no rows in shared memory. A block of `step` is over so soon that a
// row of its own, and a barrier at its end, would add a fifth to its time.
template <bool is_kept, bool is_one_step, class Work>
void with_warp_history(const History& history, u32 steps, Work work) {
  u32 block = blockIdx.x - 1, blocks = gridDim.x - 1;
  if (blockIdx.x == 0) return is_kept ? update_head(history, steps, blocks) : void();
  const WarpTally<is_one_step> tally{history, is_kept ? history.head->clocks[block] : 0};
  if (is_kept) __syncthreads();  // All have read the clock before one winds it.
  work(tally, block, blocks);
  if (is_kept && threadIdx.x == 0) history.head->clocks[block] = tally.now + steps;
}
