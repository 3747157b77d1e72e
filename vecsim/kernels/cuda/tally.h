// From a warp's reports to the block's rows in shared memory. All lanes make each call.
#pragma once
#include "kernels/cuda/warp.h"
#include "kernels/history.h"

inline void add_atomically(Row& row, u32 which, u64 value) {
  if (value)
    which < field::best ? atomicAdd(row.fields + which, value) : atomicMax(row.fields + which, value);
}

// Atomics on one row would have to take turns. So the warp combines, and then a lane adds each field.
inline void combine_and_add(Row& target, const Report& report) {
  Row row = Row::of(report);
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

// For a launch of one step. A round often brings one report or none, and combining takes 160 instructions.
// So reports queue up until there is one for nearly every lane.
template <int max_threads>
class OneRowTally {
 public:
  static constexpr int max_steps = 1;

  explicit OneRowTally(Row* row) : row_(row) {}

  void add(u32 /* step */, const Report& report) {
    bool has_news = report.events & (ended | illegal);
    u32 reporters = __ballot_sync(whole_warp, has_news);
    if (queued_ + __popc(reporters) > warp_size) flush();
    if (has_news) queue()[queued_ + __popc(reporters & ((1u << lane_in_warp()) - 1))] = report;
    queued_ += __popc(reporters);
  }

  void flush() {
    if (queued_ == 0) return;
    __syncwarp();
    Report report = lane_in_warp() < queued_ ? queue()[lane_in_warp()] : Report{};
    __syncwarp();
    queued_ = 0;
    combine_and_add(*row_, report);
  }

 private:
  static Report* queue() {
    __shared__ Report queues[max_threads];
    return queues + (threadIdx.x - lane_in_warp());
  }

  Row* row_;
  u32 queued_ = 0;
};
