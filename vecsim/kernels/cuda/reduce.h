// The reduction on the GPU: from thread to warp, from warp to the block's rows, from block to the ring.
#pragma once
#include "kernels/cuda/tally.h"

// The frame of every kernel that records `steps` rows; all threads of the grid call it.
// Block 0 keeps the books. The others call `work(tally, block, blocks)`, numbered among
// themselves, and then add what it tallied and flushed to the ring.
// Without `is_kept` it only numbers the blocks.
template <class Tally, bool is_kept = true, class Work>
void with_history(const History& history, u32 steps, Work work) {
  if (blockIdx.x == 0) {
    if (!is_kept) return;
    history.tidy(steps, threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0) history.advance(steps);
    return;
  }
  u32 block = blockIdx.x - 1, blocks = gridDim.x - 1;
  __shared__ Row rows[Tally::max_steps];
  __shared__ u64 now;
  u64 clock = 0;
  if (is_kept) {
    for (u32 t = threadIdx.x; t < steps; t += blockDim.x) rows[t] = {};
    __syncthreads();
    if (threadIdx.x == 0) clock = history.ledger->clocks[block];  // not needed yet, so nothing waits for it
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
  // The next launch may have more blocks, so every clock is wound, each by the one block that could read it.
  for (u32 i = block + threadIdx.x * blocks; i < history.clocks; i += blockDim.x * blocks)
    history.ledger->clocks[i] = now + steps;
}
