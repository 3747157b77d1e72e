// The reduction on the GPU: from thread to warp, from warp to the block's rows, from block to the ring.
#pragma once
#include "kernels/cuda/history/tally.h"

// The work of block 0, beside that of the others.
inline void update_head(const History& history, u32 steps, u32 blocks) {
  u64 now = history.head->steps;
  history.tidy(steps, threadIdx.x, blockDim.x);
  // The next launch may have more blocks, so the clocks that this one leaves alone are wound too.
  for (u32 i = blocks + threadIdx.x; i < history.clocks; i += blockDim.x)
    history.head->clocks[i] = now + steps;
  __syncthreads();
  if (threadIdx.x == 0) history.advance(now, steps);
}

// The frame of every kernel that records `steps` rows; all threads of the grid call it.
// Block 0 updates the head. The others call `work(tally, block, blocks)`, numbered among
// themselves, and then add what it tallied to the ring. A tally of many steps must have been flushed.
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
  if constexpr (Tally::max_steps == 1) {
    // A small step is over so soon that the way through the block's row would be a third of it.
    if (blockDim.x == warp_size && tally.is_all_queued()) {
      tally.flush_to(history.row(clock));
      __syncwarp();
      if (threadIdx.x == 0) history.head->clocks[block] = clock + 1;
      return;
    }
    tally.flush();
  }
  if (threadIdx.x == 0) now = clock;
  __syncthreads();

  // A thread per field: neighbouring atomics travel together.
  for (u32 i = threadIdx.x; i < steps * field::number; i += blockDim.x) {
    u32 t = i / field::number, which = i % field::number;
    if (u64 value = rows[t].fields[which]) add_atomically(history.row(now + t), which, value);
  }
  if (threadIdx.x == 0) history.head->clocks[block] = now + steps;
}
