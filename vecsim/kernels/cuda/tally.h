// From a warp's reports to the block's rows in shared memory. All lanes make each call.
#pragma once
#include "kernels/cuda/warp.h"
#include "kernels/history.h"

inline void add_atomically(Row& row, u32 which, u64 value) {
  if (value)
    field::is_sum(which) ? atomicAdd(row.fields + which, value) : atomicMax(row.fields + which, value);
}

// Atomics on one row would have to take turns. So the warp combines, and then a lane adds each field.
inline void combine_and_add(Row& target, const Report& report) {
  Row row = Row::of(report);
  u64 mine = 0;
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64 value = row.fields[which];
    bool is_flag = which == field::count || which == field::truncated || which == field::illegal;
    value = is_flag ? warp_sum(value) : field::is_sum(which) ? warp_wide_sum(value) : warp_wide_max(value);
    if (which % warp_size == lane_in_warp()) mine = value;
    if (which % warp_size == warp_size - 1 || which == field::number - 1)
      add_atomically(target, which - which % warp_size + lane_in_warp(), mine), mine = 0;
  }
}

// Larger reports would not leave the boards their share of shared memory.
constexpr bool can_queue = sizeof(Report) <= 32;

// Adds the reports of the lanes that have news to the warp's queue, which `flush` empties when it is full.
template <class Flush>
void enqueue(Report* queue, u32& queued, const Report& report, Flush flush) {
  bool has_news = report.events & (ended | illegal);
  u32 reporters = __ballot_sync(whole_warp, has_news);
  if (queued + __popc(reporters) > warp_size) flush();
  if (has_news) queue[queued + __popc(reporters & ((1u << lane_in_warp()) - 1))] = report;
  queued += __popc(reporters);
}

// A report for each lane: an empty one if too few were queued.
inline Report dequeue(const Report* queue, u32& queued) {
  __syncwarp();
  Report report = lane_in_warp() < queued ? queue[lane_in_warp()] : Report{};
  __syncwarp();
  queued = 0;
  return report;
}

// For a launch of one step. A round often brings one report or none, and combining takes 160 instructions.
// So reports queue up until there is one for nearly every lane.
template <int max_threads>
class OneRowTally {
 public:
  static constexpr int max_steps = 1;

  explicit OneRowTally(Row* row) : row_(row) {}

  void add(u32 /* step */, const Report& report) {
    if constexpr (can_queue)
      enqueue(queue(), queued_, report, [&] { flush(); });
    else
      combine_and_add(*row_, report);
  }

  void flush() {
    if constexpr (can_queue)
      if (queued_) combine_and_add(*row_, dequeue(queue(), queued_));
  }

 private:
  static Report* queue() {
    __shared__ Report queues[max_threads];
    return queues + (threadIdx.x - lane_in_warp());
  }

  Row* row_;
  u32 queued_ = 0;
};
